"""What every `filterd-train` command does with its flags, its files and the terminal."""

import os
from argparse import Namespace
from itertools import islice
from pathlib import Path

from filterd.errors import FilterdError
from filterd.mailboxes.paths import read_mail_file
from filterd.mailboxes.stored import Stored
from filterd.mailboxes.tree import OnDisk
from filterd.text import printable
from filterd_training.corpus import Corpus, gather, in_time_order, without_duplicates
from filterd_training.table_flags import layout_from


def read_mail(arguments: Namespace, in_order: bool = True, distinct: bool = True) -> Corpus:
    corpus = gather(arguments.ham, arguments.spam, arguments.data, layout_from(arguments))
    corpus = in_time_order(corpus) if in_order else corpus
    return without_duplicates(corpus) if distinct else corpus


def require_writable(path: Path, flag: str, arguments: Namespace) -> None:
    if path.exists() and not path.is_file():
        raise FilterdError(f"{path} is not a regular file. Pass a file's name with {flag}.")
    inputs = [*arguments.ham, *arguments.spam, *arguments.data]
    if path.exists() and (
        _holds_mail(path) or any(map(path.samefile, filter(Path.exists, inputs)))
    ):
        raise FilterdError(f"{path} holds mail, which would be overwritten. Pass another {flag}.")
    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise FilterdError(f"cannot write in the folder {path.parent}. Pass another {flag}.")


def _holds_mail(path: Path) -> bool:
    found = islice(read_mail_file(OnDisk.at(path)), 2)  # An mbox may start with a placeholder.
    return any(isinstance(each, Stored) for each in found)


def show(*lines: str) -> None:
    print(*map(printable, lines), sep="\n")
