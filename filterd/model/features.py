"""The one feature extractor. Training and serving both come through `extract`."""

from collections.abc import Callable
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from filterd.message.reader import Message
from filterd.model.hashing import Hashes, buckets, hash_grams, hash_pairs, hash_tokens
from filterd.model.recipe import Recipe, Source
from filterd.model.signals import fired_signals

Features = NDArray[np.uint32]

# Only what the sender wrote, and no date. Whatever delivery, a mail client or another filter
# adds is in stored mail but not on the wire, so a model must never see it.
_SENDER_FIELDS = (
    b"from to cc reply-to sender message-id content-type content-transfer-encoding mime-version"
    b" x-mailer user-agent x-mimeole x-priority x-msmail-priority importance organization"
    b" precedence list-id list-unsubscribe errors-to in-reply-to"
).split()
_FIELD_BYTES = 200
_NFKC_CHARACTERS = 1024
_DIGITS_AS_ZERO = bytes.maketrans(b"123456789", b"000000000")


def extract(message: Message, recipe: Recipe) -> Features:
    """The rows of the model that this message switches on, sorted and each once."""
    starts = recipe.starts
    rows = [
        buckets(hashes, block.bits) + start
        for hashes, block, start in zip(
            _hashes(message, recipe), recipe.blocks, starts, strict=False
        )
    ]
    if recipe.signals:
        fired = fired_signals(message)
        found = [row for row, name in enumerate(recipe.signals, starts[-1]) if name in fired]
        rows.append(np.array(found, np.uint64))
    features = np.concatenate(rows, dtype=np.uint32, casting="unsafe")
    features.sort()
    is_new = np.ones(len(features), bool)
    np.not_equal(features[1:], features[:-1], out=is_new[1:])
    return features.compress(is_new)


def _hashes(message: Message, recipe: Recipe) -> list[Hashes]:
    hashes = []
    tokens: dict[tuple[Source, int], Hashes] = {}
    for block in recipe.blocks:
        span = block.source, block.first_bytes
        if block.unit == "grams":
            hashes.append(hash_grams(_read(message, *span), *block.gram_lengths))
            continue
        if span not in tokens:
            tokens[span] = hash_tokens(_read(message, *span))
        hashes.append(tokens[span] if block.unit == "words" else hash_pairs(tokens[span]))
    return hashes


def _read(message: Message, source: Source, length: int) -> bytes:
    return _SOURCES[source](message, length)[:length]


def _opening(message: Message, length: int) -> str:
    text = f"{message.subject} {message.text[:length]}".strip()
    # In pieces, since NFKC sorts a run of combining marks in quadratic time.
    starts = range(0, len(text), _NFKC_CHARACTERS)
    return "".join([normalize("NFKC", text[at : at + _NFKC_CHARACTERS]) for at in starts])


def _text(message: Message, length: int) -> bytes:
    return _opening(message, length).lower().encode(errors="replace")


def _shape(message: Message, length: int) -> bytes:
    return _opening(message, length).encode(errors="replace").translate(_DIGITS_AS_ZERO)


def _headers(message: Message, _length: int) -> bytes:
    first = message.headers.first
    # Without white space, since servers and mail clients fold fields again.
    fields = [
        name + b":" + first[name].translate(_DIGITS_AS_ZERO, b" \t\n")[:_FIELD_BYTES]
        for name in _SENDER_FIELDS
        if name in first
    ]
    return b"\n".join(fields)


_SOURCES: dict[Source, Callable[[Message, int], bytes]] = {
    "text": _text,
    "shape": _shape,
    "headers": _headers,
}
