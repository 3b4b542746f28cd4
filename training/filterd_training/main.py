"""The `filterd-train` command line. Libraries are imported only once the flags are known good."""

import gc
import os
from argparse import ArgumentParser
from importlib import import_module
from pathlib import Path

from filterd.commands import failures
from filterd.commands.flags import add_labelled_paths, add_path_list, add_settings, add_version
from filterd_training.audit.flags import add_audit_flags
from filterd_training.lab import flags as lab
from filterd_training.learners import LEARNERS
from filterd_training.retraining.flags import add_retraining_commands
from filterd_training.sources.flags import SOURCE_SETTINGS, add_mailbox_flags, add_scheduler
from filterd_training.table_flags import add_table_flags

# Where each command's run_NAME is.
_MODULES = {
    "fit": "commands",
    "eval": "commands",
    "retrain": "retraining.commands",
    "models": "retraining.commands",
    "rollback": "retraining.commands",
    "audit": "audit.command",
    "compare": "lab.compare",
    "export": "lab.export",
}


def main() -> None:
    # The products here are too small to share, and BLAS's idle threads would spin between them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # What is read stays to the end, so the collector's searches would find nothing.
    gc.set_threshold(50_000)
    failures.run("filterd-train", _dispatch)


def _dispatch() -> None:
    arguments = _parser().parse_args()
    module = import_module(f"filterd_training.{_MODULES[arguments.command]}")
    getattr(module, f"run_{arguments.command}")(arguments)


def _parser() -> ArgumentParser:
    parser = failures.Parser(prog="filterd-train", description="Train and test filterd's models.")
    add_version(parser)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    fit = commands.add_parser("fit", help="train a model, and make it the active one")
    _add_mail(fit)
    add_mailbox_flags(fit)
    fit.add_argument(
        "--learner",
        type=lab.servable_learner,
        choices=LEARNERS,
        default="svm",
        help="(default: svm)",
    )
    lab.add_recipe(fit)
    add_scheduler(fit)
    fit.add_argument("--out", type=Path, metavar="FILE", help="write it here, not into the state")
    add_settings(fit, "max_false_positive_rate", "trusted_authserv_id", "state", *SOURCE_SETTINGS)

    evaluate = commands.add_parser("eval", help="count a model's mistakes on labelled mail")
    _add_mail(evaluate)
    evaluate.add_argument("--json", action="store_true", help="print the figures as JSON")
    add_settings(evaluate, "model", "state")

    add_retraining_commands(commands)
    audit = commands.add_parser("audit", help="set filterd beside a mailbox's present filter")
    _add_mail(audit)
    add_audit_flags(audit)

    compare = commands.add_parser("compare", help="rank the classic classifiers on your mail")
    _add_mail(compare)
    lab.add_compare_flags(compare)
    export = commands.add_parser("export", help="write a classifier as joblib, ONNX or C")
    _add_mail(export)
    lab.add_export_flags(export)
    return parser


def _add_mail(parser: ArgumentParser) -> None:
    add_labelled_paths(parser)
    add_path_list(parser, "--data", "a folder with ham/ and spam/, or a table of label and text")
    add_table_flags(parser)
