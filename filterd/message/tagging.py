"""Put a tag before the subject. The subject's own bytes stay, however it is encoded."""

import re
from email.header import Header

from filterd.message.lines import first_empty_line

# The tag goes in front, so the end of an endlessly folded subject need not be found.
_SUBJECT = re.compile(
    rb"^(subject[ \t]*+:)(.*+(?:\n[ \t].*+){0,100})", re.IGNORECASE | re.MULTILINE
)
_LONGEST_LINE = 998


def tagged_subject(value: bytes, tag: str) -> bytes:
    """A Subject field's value, with no white space before it. It is never tagged twice."""
    value = value.lstrip()
    plain = spaced = tag.encode()
    if not tag.isascii():
        plain, spaced = _encoded(tag), _encoded(tag + " ")
    if value.startswith((plain, spaced)):
        return value
    # White space between two encoded words is not shown (RFC 2047, 6.2).
    prefix = spaced if value.startswith(b"=?") else plain
    is_long = len(b"Subject: ") + len(prefix) + len(value.partition(b"\n")[0]) > _LONGEST_LINE
    return prefix + (b"\r\n " if is_long else b" ") + value if value else prefix


def with_tag(raw: bytes, tag: str) -> bytes:
    """A CRLF message with its first Subject tagged. One that has none gets one."""
    found = _SUBJECT.search(raw, 0, first_empty_line(raw))
    if not found:
        gap = b"\r\n" if raw.startswith((b" ", b"\t")) else b""
        return b"Subject: %s\r\n%s%s" % (tagged_subject(b"", tag), gap, raw)
    value = found[2].removesuffix(b"\r")
    whole, end = memoryview(raw), found.start(2) + len(value)
    return b"".join((whole[: found.start(2)], b" ", tagged_subject(value, tag), whole[end:]))


def _encoded(text: str) -> bytes:
    return Header(text, "utf-8").encode(maxlinelen=_LONGEST_LINE).encode()
