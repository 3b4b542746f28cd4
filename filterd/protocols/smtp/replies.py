"""SMTP replies (RFC 5321, 4.2). No I/O happens here."""

import re
from functools import lru_cache

from msgspec import Struct

MAX_REPLY_BYTES = 64 * 1024

# All lines have the first one's code. The second group is the last line, if it has come.
_REPLY = re.compile(rb"(?=([2-5]\d\d))(?:\1-[^\r\n]*\r?\n)*(\1(?: [^\r\n]*)?\r?\n)?")


class Reply(Struct, frozen=True):
    """`text` is as it was sent, with CRLF between its lines and none after them."""

    code: int
    text: bytes

    @property
    def is_positive(self) -> bool:
        return self.code < 300

    def __str__(self) -> str:
        return self.text.rpartition(b"\n")[2].decode(errors="replace")


@lru_cache(16)  # A server says the same few things to most commands.
def parse_reply(data: bytes) -> tuple[Reply, bytes] | None:
    """Return the first reply and what follows it, or None while it is unfinished."""
    found = _REPLY.match(data)
    if found and found[2]:
        return Reply(int(found[1]), b"\r\n".join(found[0].splitlines())), data[found.end() :]
    if b"\n" in data[found.end() if found else 0 :] or len(data) > MAX_REPLY_BYTES:
        raise ValueError("sent something that is not an SMTP reply")
    return None
