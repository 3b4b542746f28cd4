"""Small messages, and reading what the proxy made of them."""

import re
from email.parser import BytesHeaderParser

from filterd.model.scoring import GTUBE

_OUR_FIELDS = re.compile(
    rb"X-Spam-Status: .*\r\nX-Spam-Score: .*\r\nX-Spam-Level: \**\r\n"
    rb"(?:X-Spam-Flag: YES\r\nX-Spam: Yes\r\n)?X-Spam-Filterd: .*\r\n(?:\t.*\r\n){3}"
)


def message(body="The proofs are ready, shall we meet on Friday?", subject="Proofs", extra=""):
    header = f"From: desk@example.net\nTo: office@example.org\nSubject: {subject}\n{extra}"
    return f"{header}\n{body}\n".replace("\n", "\r\n").encode()


HAM = message()
SPAM = message(GTUBE, "Test")


def below_our_fields(raw):
    return raw[_OUR_FIELDS.match(raw).end() :]


def fields(raw):
    return BytesHeaderParser().parsebytes(raw)


def as_sent(raw):
    """A stored message as an SMTP client sends it."""
    return b"".join(line + b"\r\n" for line in raw.splitlines())
