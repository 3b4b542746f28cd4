"""The messages that a command was given."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from filterd.errors import FilterdError
from filterd.mailboxes.paths import read_path
from filterd.mailboxes.stored import Skipped, Stored
from filterd.text import printable

STANDARD_INPUT = Path("-")


def read_inputs(paths: Sequence[Path]) -> Iterator[Stored]:
    for path in paths:
        if path != STANDARD_INPUT and not path.exists():
            raise FilterdError(f"{path} does not exist. Pass a message, folder, Maildir or mbox.")
    if not paths and sys.stdin.isatty():
        raise FilterdError("no message was given. Name a file or folder, or pipe a message in.")
    for path in paths or [STANDARD_INPUT]:
        if path == STANDARD_INPUT:
            yield Stored(str(path), sys.stdin.buffer.read())
            continue
        count = 0
        for found in read_path(path):
            if isinstance(found, Skipped):
                note(f"skipped {found.origin}: {found.reason}")
            else:
                count += 1
                yield found
        if not count:
            note(f"no mail in {path}")


def note(text: str) -> None:
    print(f"filterd: {printable(text)}", file=sys.stderr)
