"""Follow a model file and the overlay. A broken one is refused, and the one in use stays."""

import logging
from pathlib import Path

from filterd.errors import FilterdError
from filterd.feedback.overlay import NO_OVERLAY, load_overlay
from filterd.model.file import load_model
from filterd.model.scoring import STARTER_LEARNER, Model
from filterd.state import State

log = logging.getLogger(__name__)

_WARM_UP = "Content-Type: text/html\n\n<a href=http://example.org>Grüße, p\u0430\u200by</a>"


class ModelWatch:
    """Every process polls its own copy, so open connections move to the new model too."""

    def __init__(self, named: Path | None, state: State) -> None:
        self._path = named or state.active_model
        self._seen = _signature(self._path)
        self.model = _warmed_up(load_model(named or state.model_in_force()))
        self.overlay, self._overlay_path = NO_OVERLAY, state.overlay_with(named)
        self._overlay_seen: object = None
        self._refresh_overlay(quietly=False)

    def refresh(self, quietly: bool = True) -> None:
        self._refresh_overlay(quietly)
        signature = _signature(self._path)
        if signature == self._seen:
            return
        self._seen = signature
        try:
            self.model = _warmed_up(load_model(self._path))
        except FilterdError as error:
            if not quietly:
                log.error("refused a new model, and kept %s: %s", self.model.id, error)
            return
        if not quietly:
            self.announce()

    @property
    def written_at(self) -> float:
        """When the model's file was written, or 0 for the starter."""
        return self._path.stat().st_mtime if self._path.exists() else 0

    def announce(self) -> None:
        if self.model.learner == STARTER_LEARNER:
            log.warning(
                "running on the starter model %s, which misses much spam."
                " Train your own: filterd-train fit --ham PATH --spam PATH",
                self.model.id,
            )
        else:
            log.info("using model %s (%s) from %s", self.model.id, self.model.learner, self._path)

    def _refresh_overlay(self, quietly: bool) -> None:
        if self._overlay_path and (now := _signature(self._overlay_path)) != self._overlay_seen:
            self._overlay_seen = now
            try:
                self.overlay = load_overlay(self._overlay_path)
            except FilterdError as error:
                if not quietly:
                    log.error("kept the overlay as it was: %s", error)


def _signature(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns


def _warmed_up(model: Model) -> Model:
    """What scoring imports on first use, as for disguised letters, must not hold up a message."""
    try:
        model.score(_WARM_UP.encode())
    except Exception as error:
        raise FilterdError(f"the model {model.id} cannot score: {error!r}.") from None
    return model
