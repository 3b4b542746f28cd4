"""Split a file into its messages, a block at a time: several if it is an mbox, else one."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain
from typing import IO

from filterd.mailboxes.compression import read_blocks
from filterd.mailboxes.stored import MAX_STORED_BYTES, Stored
from filterd.mailboxes.times import time_in_maildir_name, time_in_mbox_line
from filterd.message.headers import is_mbox_line

# A bare "From " is not enough: some writers leave it unquoted in the body. Mail that has been
# through two mboxes starts with the first one's separator, quoted.
_SEPARATOR = re.compile(
    rb"From (?<=[\r\n]From )"
    rb"(?:[^\r\n]{0,400}?\d:\d\d[^\r\n]{0,400}+|(?:-|MAILER-DAEMON|[^\s@]{0,400}+@\S{1,400}+)?"
    rb"[ \t]{0,400}+)(?:\r\n?|\n)(?=[!-9;-~]{1,400}+[ \t]{0,400}+:|>From )"
)
_LONGEST_SEPARATOR = 4096
_LINE = re.compile(rb"[^\r\n]*+(?:\r\n?|\n)?")
_QUOTED_FROM = re.compile(rb">(?<![^\r\n]>)(?=>*+From )")
_GAP_AT_END = re.compile(rb"(?:(?<=\n)\r?\n|(?<=\r)\r)\Z")
_HEADER_END = re.compile(rb"\n\r?\n")
_CONTENT_LENGTH = re.compile(rb"\ncontent-length: *(\d{1,8})\s", re.IGNORECASE)
_LONGEST_HEADER = 64 * 1024
# Apple Mail's .emlx: the length, the message, then a property list.
_APPLE_LENGTH = re.compile(rb"(\d{1,10}) *\n")
# What Windows makes of CRLF in a file that is written as text.
_DOUBLED_LINE_END = re.compile(rb"(?:[^\r\n]{1,1000}+\r\r\n){2}")


class _Window:
    """The part of a file that has been read and not yet handed on."""

    def __init__(self, file: IO[bytes]) -> None:
        self._blocks = _as_utf8(read_blocks(file))
        self.data = bytearray()

    def fill(self, size: int) -> bool:
        """Whether the file holds that much more."""
        while len(self.data) < size:
            if (block := next(self._blocks, None)) is None:
                return False
            self.data += block
        return True

    def take(self, size: int) -> bytes:
        self.fill(size)
        taken = bytes(memoryview(self.data)[:size])
        del self.data[:size]
        return taken


def _as_utf8(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Windows programs save text with a byte-order mark, and some as UTF-16."""
    first = next(blocks, b"")
    blocks = chain([first.removeprefix(codecs.BOM_UTF8)], blocks)
    if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        blocks = map(str.encode, codecs.iterdecode(blocks, "utf-16", "replace"))
    yield from blocks


def read_messages(file: IO[bytes], origin: str) -> Iterator[Stored]:
    window = _Window(file)
    window.fill(_LONGEST_HEADER)
    if window.data.startswith(b">From "):  # It was saved out of an mbox.
        del window.data[0]
    if not starts_as_mbox(bytes(window.data[:_LONGEST_HEADER])):
        raw = window.take(MAX_STORED_BYTES)
        if origin.lower().endswith(".emlx") and (length := _APPLE_LENGTH.match(raw)):
            raw = raw[length.end() :][: int(length[1])]
        elif _DOUBLED_LINE_END.match(raw):
            raw = raw.replace(b"\r\r\n", b"\r\n")
        yield Stored(origin, raw, time_in_maildir_name(origin.rpartition("/")[2]))
        return
    window.data = window.data.lstrip()
    messages = _split(window)
    first, second = next(messages), next(messages, None)
    if second is None:
        yield Stored(origin, *first)
        return
    for number, message in enumerate(chain([first, second], messages), 1):
        yield Stored(f"{origin}:{number}", *message, among_others=True)


def starts_as_mbox(head: bytes) -> bool:
    return is_mbox_line(head.removeprefix(codecs.BOM_UTF8).lstrip())


def _split(window: _Window) -> Iterator[tuple[bytes, int | None]]:
    while window.fill(1):
        window.fill(_LONGEST_HEADER)
        line = _LINE.match(window.data)
        separator = window.take(line.end() if line else 0)
        raw = window.take(_declared_end(window) or _next_separator(window))
        if gap := _GAP_AT_END.search(raw, max(len(raw) - 2, 0)):
            raw = raw[: gap.start()]
        yield _QUOTED_FROM.sub(b"", raw), time_in_mbox_line(separator)


def _declared_end(window: _Window) -> int | None:
    """Some writers quote nothing and give the length. It counts if a message does end there."""
    body = _HEADER_END.search(window.data, 0, _LONGEST_HEADER)
    length = body and _CONTENT_LENGTH.search(window.data, 0, body.end())
    if not body or not length:
        return None
    end = body.end() + int(length[1])
    window.fill(end + _LONGEST_SEPARATOR)
    after = window.data[end : end + 4]
    gap = len(after) - len(after.lstrip(b"\r\n"))
    return (
        end + gap
        if end + gap == len(window.data) or _SEPARATOR.match(window.data, end + gap)
        else None
    )


def _next_separator(window: _Window) -> int:
    start = 0
    while not (found := _SEPARATOR.search(window.data, start)):
        del window.data[MAX_STORED_BYTES:-_LONGEST_SEPARATOR]
        start = max(len(window.data) - _LONGEST_SEPARATOR, 0)
        if not window.fill(len(window.data) + 1):
            return len(window.data)
    return found.start()
