"""What training needs of a message, at a fraction of its size."""

import hashlib
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from filterd.feedback.stamp import content_digest
from filterd.feedback.unwrapping import unwrap
from filterd.mailboxes.stored import Stored
from filterd.mailboxes.times import time_in_header
from filterd.message.limits import MAX_HEADER_BYTES
from filterd.message.reader import Message, read_all, read_message
from filterd.model.features import extract_all
from filterd.model.recipe import Recipe
from filterd.model.scoring import is_gtube

OPENING_CHARACTERS = 60
_OUR_VERDICT = re.compile(rb"^X-Spam-Filterd:[^:]{0,200}?\br=(ham|spam);", re.I | re.M)


class Unparsed(NamedTuple):
    """SpamAssassin's report wrapper is taken off, unless `as_it_is`: it is never on the wire."""

    stored: Stored
    as_it_is: bool = False
    unread: bool = False


class Gist(Struct, frozen=True, array_like=True, gc=False):
    """`digest` is alike for every stored copy, and `content` for duplicates too.

    `our_verdict` is what filterd said at delivery, of mail that nobody has opened since.
    """

    digest: str
    content: bytes
    received: int | None
    opening: str
    has_sender: bool
    is_gtube: bool
    our_verdict: str | None
    features: memoryview = memoryview(b"")


def parse(mail: Unparsed) -> tuple[Gist, Message]:
    """The gist has no features yet."""
    return _with_gist(mail, read_message(mail.stored.raw))


def _with_gist(mail: Unparsed, message: Message) -> tuple[Gist, Message]:
    """The message that comes back is the one to learn: it may have been unwrapped."""
    raw = mail.stored.raw
    digest = content_digest(message.headers, message.body)
    received = time_in_header(message.headers) or mail.stored.received
    is_wrapped = not mail.as_it_is and b"x-spam-type=original" in message.body
    if is_wrapped and len(inner := unwrap(raw)) == 1:
        message = read_message(inner[0])
    if message.text:
        message = replace(message, body=b"")  # Attachments would fill the memory.
    content = hashlib.sha256(ascii((message.subject, message.attachments)).encode())
    content.update(message.text.encode(errors="replace") or message.body)
    opening = (message.subject or message.text)[:OPENING_CHARACTERS]
    ours = _OUR_VERDICT.search(raw, 0, MAX_HEADER_BYTES) if mail.unread else None
    gist = Gist(
        digest,
        content.digest()[:16],
        received,
        opening.encode(errors="replace").decode(),
        has_sender=b"from" in message.headers,
        is_gtube=is_gtube(message),
        our_verdict=ours[1].decode().lower() if ours else None,
    )
    return gist, message


def gists_of(batch: Sequence[Unparsed], recipe: Recipe) -> list[Gist]:
    messages = read_all([mail.stored.raw for mail in batch])
    parsed = list(map(_with_gist, batch, messages, strict=True))
    extracted = extract_all([message for _gist, message in parsed], recipe)
    return [
        replace(gist, features=features.view(np.uint8).data)
        for (gist, _message), features in zip(parsed, extracted, strict=True)
    ]
