"""The table of what the workers serve. It is built again whenever the settings are reloaded."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from filterd.protocols.addresses import Address
from filterd.protocols.milter.session import MilterSession
from filterd.protocols.session import Session, Site
from filterd.protocols.spamd.session import SpamdSession
from filterd.server.proxy import proxy_sessions
from filterd.server.settings import Settings
from filterd.state import State


@dataclass(frozen=True)
class Listener:
    address: Address
    session: Callable[[Site], Session]


def listeners(settings: Settings) -> dict[str, Listener]:
    """By the name of the setting that holds the address. Raise FilterdError for a bad set-up."""
    table = {}
    if settings.listen:
        table["listen"] = Listener(settings.listen, proxy_sessions(settings))
    if settings.milter:
        table["milter"] = Listener(settings.milter, partial(MilterSession, settings.shadow))
    if settings.spamd:
        spool = State(settings.state).spool if settings.allow_tell else None
        table["spamd"] = Listener(settings.spamd, partial(SpamdSession, spool))
    return table
