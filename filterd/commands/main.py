"""The `filterd` command line. Only the chosen subcommand's module is imported."""

import gc
import os
from argparse import ArgumentParser
from importlib import import_module
from pathlib import Path

from filterd.commands import failures
from filterd.commands.flags import add_labelled_paths, add_settings, add_version
from filterd.commands.label_flags import add_label_commands
from filterd.server.settings import Settings

_POLICY = ("threshold", "allow", "block", "domains", "trusted_authserv_id")


def main() -> None:
    # Nothing here uses BLAS. Its threads cost start-up time, and do not survive a fork.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    failures.run("filterd", _dispatch)


def _dispatch() -> None:
    # What imports make lives to the end. The collector need not search it now, later or at exit.
    gc.disable()
    arguments = _parser().parse_args()
    command = import_module(f"filterd.commands.{arguments.command}")
    gc.freeze()
    gc.enable()
    command.run(arguments)


def _parser() -> ArgumentParser:
    parser = failures.Parser(
        prog="filterd", description="A spam filter for mail servers. Train it with filterd-train."
    )
    add_version(parser)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    serve = commands.add_parser("serve", help="run the SMTP proxy, the milter or spamd")
    add_settings(serve, *Settings.__struct_fields__)

    doctor = commands.add_parser("doctor", help="check the set-up that serve would have")
    doctor.add_argument("--recipient", metavar="ADDRESS", help="try this one on the next server")
    add_settings(doctor, *Settings.__struct_fields__)

    check = commands.add_parser("check", help="score messages")
    explain = commands.add_parser("explain", help="show the words and headers behind a score")
    explain.add_argument("--top", type=int, default=15, metavar="N", help="(default: 15 reasons)")
    for judge in (check, explain):
        add_settings(judge, "model", "state", *_POLICY)
        judge.add_argument("--json", action="store_true", help="print a JSON line for each message")
        judge.add_argument("--text", help="score this text")
        _add_paths(judge)

    pipe = commands.add_parser("pipe", help="stamp the message on standard input, for procmail")
    add_settings(pipe, "model", "state", "tag_subject", "shadow", *_POLICY)
    for scorer in (check, explain, pipe):
        scorer.add_argument(
            "--recipient", action="append", default=[], metavar="ADDRESS", help="use its policy"
        )

    add_label_commands(commands.add_parser, _add_paths)

    demo = commands.add_parser("demo", help="train, filter and count on a sample mailbox")
    add_labelled_paths(demo)
    demo.add_argument("--keep", action="store_true", help="stay up until Ctrl-C")
    return parser


def _add_paths(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="*",
        type=Path,
        metavar="PATH",
        help="a message, folder, Maildir or mbox (default: standard input)",
    )
