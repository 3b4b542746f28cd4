"""The models in a state directory, each with a record of what it was made from."""

import fcntl
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from filterd.errors import FilterdError
from filterd.files import give_to_folder_owner, write_atomically
from filterd.mailboxes.choices import save_choices
from filterd.model.file import load_model
from filterd.model.scoring import Model
from filterd.state import State
from filterd_training.retraining.lessons import Lessons, labels_in
from filterd_training.retraining.reuse import Standing
from filterd_training.sources.named import Sources


class Record(Struct, frozen=True):
    """`replaced` is the model that was in force before this one."""

    made_by: Literal["fit", "retrain"]
    sources: Sources
    lessons: Lessons
    standing: Standing | None = None
    replaced: str | None = None
    made_at: float = msgspec.field(default_factory=time.time)


class Versions:
    def __init__(self, state: State) -> None:
        self.state = state
        self._folder = state.root / "models"
        self._aside = self._folder / "set-aside"

    def in_force(self) -> Model:
        return load_model(self.state.model_in_force())

    def files(self) -> dict[str, Path]:
        return {path.stem: path for path in self._folder.glob("*.model")}

    def record(self, model_id: str) -> Record | None:
        """The starter has none, nor has a model that was put there by hand."""
        return _load(self._folder / f"{model_id}.record", Record)

    def set_aside(self) -> set[tuple[str, bool]]:
        """The labels that a rollback took back, each as a digest and whether it said spam."""
        return _load(self._aside, set[tuple[str, bool]]) or set()

    def save_set_aside(self, labels: set[tuple[str, bool]]) -> None:
        _save(self._aside, sorted(labels))

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Held for the moment that it takes to change the active model."""
        with locked(self._folder / "lock", wait=True):
            yield
            for path in self._folder.iterdir():
                is_orphan = path.suffix == ".record" and not path.with_suffix(".model").exists()
                if is_orphan or path.name.startswith("."):  # A killed run's unfinished file.
                    path.unlink()

    def install(self, model_id: str, content: bytes, record: Record) -> None:
        """Within `changing`. The record goes first, so that no active model lacks one."""
        try:
            replaced: str | None = self.in_force().id
            if replaced == model_id and (earlier := self.record(model_id)):
                replaced = earlier.replaced
        except FilterdError:
            replaced = None  # A new model is the cure for a damaged one.
        # Unlike msgspec's, this slower encoder takes a file's name that is not UTF-8.
        sources = msgspec.Raw(json.dumps(msgspec.to_builtins(record.sources, enc_hook=str)))
        fields = msgspec.structs.asdict(record) | {"sources": sources, "replaced": replaced}
        _save(self._folder / f"{model_id}.record", fields)
        self.state.activate(model_id, content)
        if aside := self.set_aside():
            self.save_set_aside(aside - labels_in(record.lessons))

    def share_choices(self, record: Record) -> None:
        """Have the sweep take folders as this model's fit did."""
        if record.sources.mailboxes:
            save_choices(self.state.folder_choices, record.sources.overrides)


def activate_fitted(state: State, model_id: str, content: bytes, record: Record) -> None:
    versions = Versions(state)
    with versions.changing():
        versions.install(model_id, content, record)
        versions.share_choices(record)


@contextmanager
def locked(path: Path, wait: bool) -> Iterator[None]:
    """The system frees the lock when its holder ends, however it ends."""
    with os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)) as file:
        give_to_folder_owner(path)
        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield


def _save(path: Path, value: object) -> None:
    write_atomically(path, msgspec.json.encode(value), mode=0o600)


def _load[Kept](path: Path, kind: type[Kept]) -> Kept | None:
    try:
        return msgspec.convert(json.loads(path.read_bytes()), kind, dec_hook=_as_path)
    except FileNotFoundError:
        return None
    except ValueError:
        raise FilterdError(f"{path} is damaged. Remove it, and run filterd-train fit.") from None


def _as_path(_kind: type, value: Any) -> Path:
    return Path(value)
