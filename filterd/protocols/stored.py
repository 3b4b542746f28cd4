"""Stamp a message that is not on the wire: its lines may end in LF, below an mbox line."""

from filterd.message.headers import without_mbox_line
from filterd.message.lines import first_empty_line
from filterd.message.stamping import without_spam_fields
from filterd.protocols.filtering import Filtered


def stamped_pieces(raw: bytes, filtered: Filtered) -> list[bytes | memoryview]:
    """What we add has the message's own line ends, and the mbox line stays on top."""
    top = raw[: first_empty_line(raw) + 2]
    message = without_mbox_line(top) if b"\n" in top else top
    mbox_line = top[: len(top) - len(message)]
    stamped = filtered.applied_to(message)
    if not message[: message.find(b"\n") + 1].endswith(b"\r\n"):
        # Our lines are the first. A stray CRLF of the message's own stays.
        own = without_spam_fields(message, filtered.shadow).count(b"\r\n")
        stamped = stamped.replace(b"\r\n", b"\n", stamped.count(b"\r\n") - own)
    return [mbox_line + stamped, memoryview(raw)[len(top) :]]
