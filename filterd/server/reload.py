"""Follow a model file. A broken or missing one is refused, and the model in use stays."""

import logging
from pathlib import Path

from filterd.errors import FilterdError
from filterd.model.file import load_model
from filterd.model.scoring import STARTER_LEARNER, Model
from filterd.state import State

log = logging.getLogger(__name__)


class ModelWatch:
    """Every process polls its own copy, so open connections move to the new model too."""

    def __init__(self, named: Path | None, state: State) -> None:
        self._path = named or state.active_model
        self._seen = self._signature()
        self.model = _warmed_up(load_model(named or state.model_in_force()))

    def refresh(self, quietly: bool = True) -> None:
        signature = self._signature()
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

    def announce(self) -> None:
        if self.model.learner == STARTER_LEARNER:
            log.warning(
                "running on the starter model %s, which misses much spam."
                " Train your own: filterd-train fit --ham PATH --spam PATH",
                self.model.id,
            )
        else:
            log.info("using model %s (%s) from %s", self.model.id, self.model.learner, self._path)

    def _signature(self) -> tuple[int, int, int] | None:
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_ctime_ns


def _warmed_up(model: Model) -> Model:
    """What scoring imports on first use must not count against a message's scan_timeout."""
    model.score("Content-Type: text/html\n\n<a href=http://example.org>Grüße</a>".encode())
    return model
