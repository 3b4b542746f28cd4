"""The command lines of the commands that use the label store."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path

from filterd.commands.flags import add_settings
from filterd.commands.folder_flags import add_folder_flags
from filterd.errors import FilterdError
from filterd.server.settings import Settings
from filterd.state import State
from filterd.text import printable


def add_label_commands(
    add_parser: Callable[..., ArgumentParser], add_paths: Callable[[ArgumentParser], None]
) -> None:
    learn = add_parser("learn", help="record what delivered messages really were")
    _describe_learn(learn)
    add_paths(learn)
    _describe_sweep(add_parser("sweep", help="label the mail that people have read and kept"))

    status = add_parser("status", help="show the model, its errors, and how much is labelled")
    status.add_argument("--json", action="store_true", help="print one JSON object")
    add_settings(status, "state")
    status.add_argument("--metrics", metavar="HOST:PORT", help="a daemon to ask about its traffic")

    labels = add_parser("labels", help="list or export the labelled messages")
    _add_whose(labels, "only those that {} labelled")
    labels.add_argument("--json", action="store_true", help="print a JSON line for each")
    labels.add_argument("--export", type=Path, metavar="DIR", help="write them to a new folder")
    add_settings(labels, "state")

    forget = add_parser("forget", help="remove messages, or one reporter's labels, from the store")
    _add_whose(forget, "remove only what {} said")
    forget.add_argument(
        "--id",
        type=printable,
        action="extend",
        nargs="+",
        default=[],
        help="messages, as filterd labels lists them",
    )
    add_settings(forget, "state")
    forget.add_argument(
        "paths", nargs="*", type=Path, metavar="PATH", help="messages, or - for standard input"
    )


def owned_state(settings: Settings) -> State:
    """The state with the label store. A mistyped path must not pass for an empty one."""
    state = State(settings.state)
    if settings.learn_server:
        raise FilterdError(f"{settings.learn_server} owns the label store. Run this on its host.")
    if state.is_stray():
        raise FilterdError(
            f"{state.root} is not a state directory. Pass the daemon's with --state."
        )
    state.prepare()
    return state


def named_reporter(arguments: Namespace) -> str | None:
    """An unset variable in a script must not pass for the operator."""
    from filterd.feedback.labels import OPERATOR, reporter_name

    if arguments.reporter is not None and not arguments.reporter.strip():
        raise FilterdError("--reporter is empty. Give a name, or leave it out.")
    if arguments.operator:
        return OPERATOR
    return reporter_name(arguments.reporter) if arguments.reporter else None


def _add_whose(parser: ArgumentParser, meaning: str) -> None:
    whose = parser.add_mutually_exclusive_group()
    whose.add_argument("--reporter", metavar="NAME", help=meaning.format("NAME"))
    whose.add_argument("--operator", action="store_true", help=meaning.format("the operator"))


def _describe_learn(learn: ArgumentParser) -> None:
    task = learn.add_mutually_exclusive_group(required=True)
    for flag, actual, meaning in (
        ("--spam", "spam", "they are spam"),
        ("--ham", "ham", "they are good mail"),
        ("--withdraw", "forget", "take back this reporter's label, and leave it to the sweep"),
    ):
        task.add_argument(flag, dest="actual", action="store_const", const=actual, help=meaning)
    task.add_argument("--drain", action="store_true", help="only send what waits in the spool")
    learn.add_argument("--reporter", metavar="NAME", help="who says so (default: the operator)")
    learn.set_defaults(operator=False)
    learn.add_argument(
        "--unwrap", action="store_true", help="learn the messages that are attached to them"
    )
    learn.add_argument(
        "--server",
        "--learn-server",
        dest="learn_server",
        metavar="ADDRESS",
        help="report to a daemon's --learn-listen: a Unix socket's full path, or HOST:PORT for TLS",
    )
    add_settings(learn, "learn_token_file", "learn_ca", "learn_spool", "state")


def _describe_sweep(sweep: ArgumentParser) -> None:
    sweep.add_argument(
        "mailboxes", nargs="+", metavar="MAILBOX", help="a mailbox, a tree of them, or an IMAP URL"
    )
    for flag, default, meaning in (
        ("--days", 30, "look this far back"),
        ("--min-age-hours", 24, "give people this long to move a message"),
    ):
        sweep.add_argument(
            flag, type=float, default=default, metavar="N", help=f"{meaning} (default: {default})"
        )
    add_folder_flags(sweep)
    add_settings(sweep, "state", "imap_password_file", "imap_ca_file")
