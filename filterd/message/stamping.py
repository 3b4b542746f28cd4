"""Take X-Spam fields out of a message and put ours on top. No other byte changes."""

import re
from collections.abc import Iterable

from filterd.message.lines import first_empty_line

Field = tuple[str, str]

# In shadow mode our fields have these names, so that no rule for another filter sees them.
SHADOW_NAMES = {
    "X-Spam-Status": "X-Filterd-Status",
    "X-Spam-Score": "X-Filterd-Score",
    "X-Spam-Level": "X-Filterd-Level",
    "X-Spam-Flag": "X-Filterd-Flag",
    "X-Spam": "X-Filterd-Spam",
    "X-Spam-Filterd": "X-Filterd-Stamp",
}

# The colon may follow white space or a fold: lenient readers still take that for the field.
_FIELD = rb"\n%s(?:-[^:\n]*+)?[ \t\r]*+(?:\n[ \t][ \t\r]*+)*+:.*+(?:\n[ \t].*+)*+"
_STEMS = b"x-spam", b"x-filterd"
_SPAM_FIELD, _SHADOW_FIELD = (re.compile(_FIELD % stem, re.IGNORECASE) for stem in _STEMS)


def is_replaced(name: bytes, shadow: bool = False) -> bool:
    """Whether `stamp` would take out a field of this name."""
    return (_SHADOW_FIELD if shadow else _SPAM_FIELD).match(b"\n%s:" % name) is not None


def most_replaced(header: bytes) -> int:
    """At most so many fields would be taken out, in either mode. It is quick to count."""
    return sum(map(header.lower().count, _STEMS))


def without_spam_fields(raw: bytes, shadow: bool = False) -> bytes:
    """Everything above the first empty line is searched: a malformed line must hide nothing."""
    end = first_empty_line(raw)
    header, removed = (_SHADOW_FIELD if shadow else _SPAM_FIELD).subn(b"", b"\n" + raw[:end])
    return header[1:] + memoryview(raw)[end:] if removed else raw


def stamp(raw: bytes, fields: Iterable[Field], shadow: bool = False) -> bytes:
    """Return a CRLF message with `fields` on top, in place of any that it came with."""
    ours = "".join([f"{name}: {value}\r\n" for name, value in fields]).encode("ascii")
    rest = without_spam_fields(raw, shadow)
    if rest.startswith((b" ", b"\t")):
        # It would continue our last field. Postfix, too, starts the body at such a line.
        ours += b"\r\n"
    return ours + rest
