"""The flags that settle how a `--data` table is read."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace

from filterd.errors import FilterdError
from filterd.mailboxes.tables import Layout


def add_table_flags(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("tables", "needed only where a table is ambiguous")
    for name in ("label", "text"):
        group.add_argument(f"--{name}-column", metavar="COLUMN", help="a name, or a number from 1")
    for name in ("spam", "ham"):
        meaning = f"a label that means {name}; may be repeated"
        group.add_argument(
            f"--{name}-label", action="append", default=[], metavar="LABEL", help=meaning
        )
    group.add_argument("--separator", type=_separator, metavar="CHARACTER", help="or: tab")
    group.add_argument("--encoding", metavar="NAME", help="such as cp1251")


def layout_from(arguments: Namespace) -> Layout:
    if both := set(arguments.spam_label) & set(arguments.ham_label):
        raise FilterdError(f"{min(both)!r} cannot be both a --spam-label and a --ham-label.")
    return Layout(
        arguments.label_column,
        arguments.text_column,
        tuple(arguments.spam_label),
        tuple(arguments.ham_label),
        arguments.separator,
        arguments.encoding,
    )


def _separator(text: str) -> str:
    character = "\t" if text in ("tab", r"\t") else text
    if len(character) != 1 or character in '"\r\n':
        raise ArgumentTypeError("expected one character other than a quote, or tab")
    return character
