"""Go back to an earlier model, and keep the next retraining from simply undoing that."""

from dataclasses import dataclass
from pathlib import Path

from filterd.errors import FilterdError
from filterd.model.file import load_model
from filterd.model.scoring import STARTER_LEARNER
from filterd_models import STARTER_PATH
from filterd_training.retraining.lessons import labels_in
from filterd_training.retraining.versions import Versions


@dataclass(frozen=True)
class Rollback:
    left: str
    restored: str
    set_aside: int


def roll_back(versions: Versions, wanted: str | None) -> Rollback:
    """`wanted` is the start of a model's id, or "starter". By default it is the one before."""
    with versions.changing():
        # By the link's name, since a damaged model is a good reason to go back.
        path = versions.state.model_in_force()
        left = path.resolve().stem if path.is_symlink() else load_model(path).id
        path = _named(versions, wanted) if wanted else _previous(versions, left)
        restored = load_model(path).id
        if restored == left:
            raise FilterdError(f"{restored} is active already. See filterd-train models.")
        undone, kept = versions.record(left), versions.record(restored)
        known = labels_in(kept.lessons) if kept else set()
        # What a fit learnt comes from its own folders, which are left behind with it.
        taken_back = (
            labels_in(undone.lessons) - known if undone and undone.made_by == "retrain" else set()
        )
        versions.save_set_aside((versions.set_aside() | taken_back) - known)
        versions.state.activate(restored, path.read_bytes())
        if kept:
            versions.share_choices(kept)
    return Rollback(left, restored, len(taken_back))


def _previous(versions: Versions, active: str) -> Path:
    record, files = versions.record(active), versions.files()
    if record and record.replaced in files:
        return files[record.replaced]
    if record and record.made_by == "retrain" and record.replaced == load_model().id:
        return STARTER_PATH
    raise FilterdError(
        f"{versions.state.root} has no model from before {active}."
        f" Name one that filterd-train models lists, or {STARTER_LEARNER}."
    )


def _named(versions: Versions, wanted: str) -> Path:
    if wanted == STARTER_LEARNER:
        return STARTER_PATH
    found = [path for name, path in versions.files().items() if name.startswith(wanted.lower())]
    if len(found) != 1:
        count = len(found) or "no"
        raise FilterdError(
            f"{count} models match {wanted}. Name one that filterd-train models lists."
        )
    return found[0]
