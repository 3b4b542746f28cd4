"""The command lines of `retrain`, `models` and `rollback`."""

from typing import Any

from filterd.commands.flags import add_settings
from filterd_training.sources.flags import SOURCE_SETTINGS, add_scheduler


def add_retraining_commands(commands: Any) -> None:
    retrain = commands.add_parser("retrain", help="learn the new labels, unless that does harm")
    retrain.add_argument("--force", action="store_true", help="promote it without the tests")
    retrain.add_argument("--resume", action="store_true", help="use what a rollback set aside")
    add_scheduler(retrain)
    add_settings(retrain, "state", *SOURCE_SETTINGS)

    models = commands.add_parser("models", help="list the kept models, with their figures")
    models.add_argument("--json", action="store_true", help="print a line of JSON for each")
    add_settings(models, "state")

    rollback = commands.add_parser("rollback", help="make an earlier model the active one")
    meaning = "the start of its id, or starter (default: the one before the active one)"
    target = rollback.add_mutually_exclusive_group()
    target.add_argument("version", nargs="?", metavar="MODEL", help=meaning)
    target.add_argument("--to", metavar="MODEL", help="the same")
    add_settings(rollback, "state")
