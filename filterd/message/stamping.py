"""Take X-Spam fields out of a message and put ours on top. No other byte changes."""

import re
from collections.abc import Iterable

from filterd.message.lines import first_empty_line

Field = tuple[str, str]

# The colon may follow white space or a fold: lenient readers still take that for the field.
_SPAM_FIELD = re.compile(
    rb"\nx-spam(?:-[^:\n]*+)?[ \t\r]*+(?:\n[ \t][ \t\r]*+)*+:.*+(?:\n[ \t].*+)*+",
    re.IGNORECASE,
)


def without_spam_fields(raw: bytes) -> bytes:
    """Everything above the first empty line is searched: a malformed line must hide nothing."""
    end = first_empty_line(raw)
    header, removed = _SPAM_FIELD.subn(b"", b"\n" + raw[:end])
    return header[1:] + raw[end:] if removed else raw


def stamp(raw: bytes, fields: Iterable[Field]) -> bytes:
    """Return a CRLF message with `fields` on top, in place of any that it came with."""
    ours = "".join([f"{name}: {value}\r\n" for name, value in fields]).encode("ascii")
    rest = without_spam_fields(raw)
    if rest.startswith((b" ", b"\t")):
        # It would continue our last field. Postfix, too, starts the body at such a line.
        ours += b"\r\n"
    return ours + rest
