"""The views of a message that blocks of features are cut from. Model files name them."""

import re
from collections.abc import Callable

from filterd.message.reader import Message
from filterd.model.details import details
from filterd.model.hashing import PUNCTUATION_AS_LETTER
from filterd.model.recipe import Recipe, Source

# These run from the start of the message to its end, so each has an opening.
RUNNING_TEXT = frozenset({"text", "spaced", "shape"})

# Only what the sender wrote, and no date. Whatever delivery, a mail client or another filter
# adds is in stored mail but not on the wire, so a model must never see it.
_SENDER_FIELDS = (
    b"from to cc reply-to sender message-id content-type content-transfer-encoding mime-version"
    b" x-mailer user-agent x-mimeole x-priority x-msmail-priority importance organization"
    b" precedence list-id list-unsubscribe errors-to in-reply-to"
).split()
_FIELD_BYTES = 200
_DIGITS_AS_ZERO = bytes.maketrans(b"123456789", b"000000000")
# Thai, Lao, Tibetan, Burmese, Khmer, and Chinese and Japanese with their punctuation.
_UNSPACED_LETTER = r"[\u0e00-\u109f\u1780-\u17ff\u3000-\u30ff\u3400-\u9fff\U00020000-\U0003ffff]"
# A search skips ahead only if its pattern does not start with a repeat.
_UNSPACED = re.compile(f"{_UNSPACED_LETTER}{_UNSPACED_LETTER}*")


def read_source(message: Message, recipe: Recipe, source: Source, length: int) -> bytes:
    if source == "details":
        found = " ".join(details(message, recipe.trusted_authserv_id))
        return found.encode(errors="replace")[:length].translate(PUNCTUATION_AS_LETTER)
    return _SOURCES[source](message, length)[:length]


def _opening(message: Message, length: int) -> str:
    return f"{message.subject} {message.text[:length]}".strip()


def _text(message: Message, length: int) -> bytes:
    """The subject and the visible text, in lower case."""
    return _opening(message, length).lower().encode(errors="replace")


def _spaced(message: Message, length: int) -> bytes:
    """The same, where each character of a script without spaces is a word."""
    text = _opening(message, length).lower()
    if not text.isascii():
        text = _UNSPACED.sub(lambda run: f" {' '.join(run[0])} ", text)
    return text.encode(errors="replace")


def _shape(message: Message, length: int) -> bytes:
    """The subject and the visible text in their own case, with digits as 0."""
    return _opening(message, length).encode(errors="replace").translate(_DIGITS_AS_ZERO)


def _headers(message: Message, _length: int) -> bytes:
    """A line for each field that the sender wrote, with digits as 0."""
    first = message.headers.first
    unread = b"message-id" if _has_servers_id(message) else b""
    # Without white space, since servers and mail clients fold fields again.
    fields = [
        name + b":" + first[name].translate(_DIGITS_AS_ZERO, b" \t\n")[:_FIELD_BYTES]
        for name in _SENDER_FIELDS
        if name in first and name != unread
    ]
    return b"\n".join(fields)


def _has_servers_id(message: Message) -> bool:
    """A server that finds no Message-ID adds one in its own name, maybe after filterd has run."""
    host = message.headers.get(b"message-id").rpartition(b"@")[2].rstrip(b"> \t\n")
    by_host = b"by " + host + b" "
    received = [value for name, value in message.headers.fields if name == b"received"]
    return bool(host) and by_host in b"\r".join(received).replace(b"\n", b" ")


_SOURCES: dict[Source, Callable[[Message, int], bytes]] = {
    "text": _text,
    "spaced": _spaced,
    "shape": _shape,
    "headers": _headers,
}
