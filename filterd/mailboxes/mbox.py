"""Split a file into its messages, a line at a time: several if it is an mbox, else one."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import BinaryIO

from filterd.mailboxes.stored import Stored
from filterd.mailboxes.times import time_in_maildir_name, time_in_mbox_line
from filterd.message.headers import is_mbox_line, starts_with_field

# A bare "From " is not enough: some writers leave it unquoted in the body.
_SEPARATOR = re.compile(rb"From (?:.{0,400}\d:\d\d|(?:-|MAILER-DAEMON|[^\s@]*@\S+)?\s*$)")
_QUOTED_FROM = re.compile(rb">+From ")


def read_messages(file: BinaryIO, origin: str) -> Iterator[Stored]:
    opening = [file.readline().removeprefix(codecs.BOM_UTF8)]
    while opening[-1].isspace():
        opening.append(file.readline())
    if not is_mbox_line(opening[-1]):
        named = time_in_maildir_name(origin.rpartition("/")[2])
        yield Stored(origin, b"".join(opening) + file.read(), named)
        return
    # If lines end in a bare CR, the one that was read is the whole file.
    messages = _split(chain(opening[-1].splitlines(keepends=True), file))
    first, second = next(messages), next(messages, None)
    if second is None:
        yield Stored(origin, *first)
        return
    for number, message in enumerate(chain([first, second], messages), 1):
        yield Stored(f"{origin}:{number}", *message)


def _split(lines: Iterator[bytes]) -> Iterator[tuple[bytes, int | None]]:
    separator = next(lines)
    message: list[bytes] = []
    for line, following in pairwise(chain(lines, [b""])):
        if _SEPARATOR.match(line) and _starts_message(following):
            yield _joined(message), time_in_mbox_line(separator)
            message, separator = [], line
        else:
            message.append(line[1:] if _QUOTED_FROM.match(line) else line)
    yield _joined(message), time_in_mbox_line(separator)


def _starts_message(line: bytes) -> bool:
    # Mail that has been through two mboxes starts with the first one's separator, quoted.
    return starts_with_field(line) or line.startswith(b">From ")


def _joined(lines: list[bytes]) -> bytes:
    ends_with_gap = lines[-1:] in ([b"\n"], [b"\r\n"], [b"\r"])
    return b"".join(lines[:-1] if ends_with_gap else lines)
