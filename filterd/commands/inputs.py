"""The messages that a command was given."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from filterd.errors import FilterdError
from filterd.files import exists
from filterd.mailboxes.mbox import read_messages
from filterd.mailboxes.paths import read_path
from filterd.mailboxes.stored import Skipped, Stored
from filterd.text import printable

STANDARD_INPUT = Path("-")

Screen = Callable[[Stored | Skipped], Stored | Skipped]


def read_inputs(paths: Sequence[Path], screen: Screen | None = None) -> Iterator[Stored]:
    """A path without mail is an error only if no other has any: Junk is often empty."""
    for path in paths:
        if path != STANDARD_INPUT and not exists(path):
            raise FilterdError(f"{path} does not exist. Pass a message, folder, Maildir or mbox.")
    is_closed = not sys.stdin and (not paths or STANDARD_INPUT in paths)
    if is_closed or (not paths and sys.stdin.isatty()):
        raise FilterdError("no message was given. Name a file or folder, or pipe a message in.")
    # Junk often lies inside another folder that is named.
    has_mail, folders = False, {path.resolve() for path in paths if path.is_dir()}
    for path in paths or [STANDARD_INPUT]:
        is_piped = path == STANDARD_INPUT
        mail = read_messages(sys.stdin.buffer, "-") if is_piped else read_path(path, folders)
        for found in map(screen, mail) if screen else mail:
            if isinstance(found, Skipped):
                note(f"skipped {found.origin}: {found.reason}")
            else:
                has_mail = True
                yield found
    if not has_mail:
        raise FilterdError(f"no mail in {', '.join(map(str, paths))}. Pass a path that holds some.")


def note(text: str) -> None:
    """A standard error that is closed or full must neither stop the work nor join its output."""
    if sys.stderr:
        with suppress(OSError):
            os.write(2, f"filterd: {printable(text)}\n".encode(errors="backslashreplace"))
