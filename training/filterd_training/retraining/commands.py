"""What `retrain`, `models` and `rollback` do."""

import json
import sys
from argparse import Namespace

from filterd.errors import FilterdError
from filterd.server.settings import Settings, load_settings
from filterd.state import State
from filterd.text import printable
from filterd_training.outputs import show
from filterd_training.retraining.listing import describe_models, list_models
from filterd_training.retraining.rollback import roll_back
from filterd_training.retraining.versions import Versions

REFUSED = 3


def run_retrain(arguments: Namespace) -> None:
    from filterd_training.retraining.job import retrain

    settings = load_settings(vars(arguments))
    _existing_state(settings)
    outcome = retrain(settings, show, arguments.force, arguments.resume, arguments.scheduler)
    if outcome.kind == "refused":
        show("Refused. The active model stays.")
        print(f"filterd-train: refused: {printable(outcome.reason)}.", file=sys.stderr)
        sys.exit(REFUSED)
    if outcome.kind == "promoted":
        show(f"Model {outcome.model} is promoted, and now active: {outcome.reason}.")
    else:
        show(f"Unchanged: {outcome.reason}.")
    _mention_pinned(settings.model)


def run_models(arguments: Namespace) -> None:
    state = State(load_settings(vars(arguments)).state)
    rows = list_models(Versions(state))
    if arguments.json:
        for row in rows:
            print(json.dumps(row))
    elif rows:
        show(*describe_models(rows))
    else:
        show(f"{state.root} holds no model, so the starter is in use. Run filterd-train fit.")


def run_rollback(arguments: Namespace) -> None:
    settings = load_settings(vars(arguments))
    done = roll_back(Versions(_existing_state(settings)), arguments.version or arguments.to)
    show(f"Model {done.restored} is active again, in place of {done.left}.")
    if done.set_aside:
        show(
            f"The {done.set_aside:,} labels that {done.left} added are set aside: retraining"
            " leaves them out until you run filterd-train retrain --resume."
        )
    _mention_pinned(settings.model)


def _existing_state(settings: Settings) -> State:
    """One made at a mistyped path would later pass for the daemon's, and take its labels."""
    state = State(settings.state)
    if state.is_stray():
        raise FilterdError(
            f"{state.root} is not a state directory. Pass the daemon's with --state,"
            " or run filterd-train fit --mailbox PATH first."
        )
    state.prepare()
    return state


def _mention_pinned(model: object) -> None:
    if model:
        show(f"The setting `model` names {model}: a daemon that has it ignores the active model.")
