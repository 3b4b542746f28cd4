"""SMTP replies (RFC 5321, 4.2). No I/O happens here."""

import re
from dataclasses import dataclass

MAX_REPLY_BYTES = 64 * 1024

_LINE = re.compile(rb"([2-5]\d\d)(?:([ -])[^\r\n]*)?\r?\n")


@dataclass(frozen=True, slots=True)
class Reply:
    """`lines` are as they were sent, less their line ends."""

    code: int
    lines: list[bytes]

    @property
    def is_positive(self) -> bool:
        return self.code < 300

    def __bytes__(self) -> bytes:
        return b"\r\n".join(self.lines)

    def __str__(self) -> str:
        return self.lines[-1].decode(errors="replace")


def parse_reply(data: bytes) -> tuple[Reply, bytes] | None:
    """Return the first reply and what follows it, or None while it is unfinished."""
    lines, position = [], 0
    while line := _LINE.match(data, position):
        if not data.startswith(line[1]):
            raise ValueError("a reply with two codes")
        lines.append(line[0].rstrip(b"\r\n"))
        position = line.end()
        if line[2] != b"-":
            return Reply(int(line[1]), lines), data[position:]
    if b"\n" in data[position:] or len(data) > MAX_REPLY_BYTES:
        raise ValueError("something that is not an SMTP reply")
    return None
