"""What the settings make of the daemon. On SIGHUP each process works it out again."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, fields

from filterd.errors import FilterdError
from filterd.protocols.session import Limits
from filterd.server.listeners import Listener, listeners
from filterd.server.logs import start_logging
from filterd.server.policy import Policy
from filterd.server.settings import Settings

log = logging.getLogger(__name__)

_LEARN = [name for name in Settings.__struct_fields__ if name.startswith("learn_")]
_NEED_A_RESTART = ("metrics", "model", "state", "workers", "user", "retention_days", *_LEARN)


@dataclass(frozen=True)
class Setup:
    settings: Settings
    listeners: dict[str, Listener]
    limits: Limits
    policy: Policy


class LiveSetup:
    def __init__(self, load: Callable[[], Settings]) -> None:
        self._load = load
        self.current = _set_up(load())
        start_logging(self.current.settings.log_format)

    def reload(self, quietly: bool = True) -> bool:
        """Settings that cannot be used are refused as a whole, and the old ones stay."""
        try:
            new = _set_up(self._load())
            _refuse_what_needs_a_restart(self.current, new)
        except (FilterdError, OSError) as error:
            if not quietly:
                log.error("refused the new settings, and kept the old: %s", error)
            return False
        self.current = new
        start_logging(new.settings.log_format)
        if not quietly:
            log.info("reloaded the settings")
        return True


def _set_up(settings: Settings) -> Setup:
    if settings.max_memory_bytes < settings.max_message_bytes:
        raise FilterdError(
            "the largest message would never fit in memory."
            " Raise max_memory_bytes, or lower max_message_bytes."
        )
    limits = Limits(**{field.name: getattr(settings, field.name) for field in fields(Limits)})
    return Setup(settings, listeners(settings), limits, Policy(settings))


def _refuse_what_needs_a_restart(old: Setup, new: Setup) -> None:
    for name in (*_NEED_A_RESTART, *old.listeners, *new.listeners):
        is_toggled = (name in old.listeners) != (name in new.listeners)
        if is_toggled or getattr(old.settings, name) != getattr(new.settings, name):
            raise FilterdError(f"a change of {name} needs a restart.")
