"""Turn any bytes into a Message. Malformed mail is read as far as it goes, and never refused."""

import re
from collections.abc import Iterable
from itertools import starmap

from msgspec import Struct

from filterd.message.content import Content, read_content
from filterd.message.decoding import decode_field
from filterd.message.folding import RIGHT_TO_LEFT, fold
from filterd.message.headers import Headers, read_header
from filterd.message.html import Link
from filterd.message.limits import MAX_FIELD_BYTES
from filterd.message.mime import HTML, PLAIN, Part, shown_parts
from filterd.message.visible import readable

_NAME_CHARACTERS = 255
# Such tags exist only in stored mail, where they give the label away.
_FILTER_TAG = re.compile(
    r"(?:\*{1,5}|[\[{(])[!?]{0,2} ?(?:(?:likely|possible|probable|suspected) )?"
    r"(?:spam(?:-?verdacht| detected)?|junk|bulk|ind[eé]sirable|спам)"
    r"[ ?:(]{0,3}[\d./]{0,12}\)? ?(?:\*{1,5}|[\]})]) ?|\A(?-i:SPAM):? ",
    re.IGNORECASE,
)


class Attachment(Struct, frozen=True):
    name: str
    media_type: str


class Message(Struct, frozen=True):
    """`body` is as it was sent. `text` is what a person reads, with single spaces.

    `disguises` and `subject_disguises` count the places where folding undid a trick: words of
    mixed alphabets, fancy letters, invisible characters inside words.
    """

    headers: Headers
    body: bytes
    subject: str
    text: str
    links: list[Link]
    attachments: list[Attachment]
    has_html: bool
    images: int
    disguises: int = 0
    subject_disguises: int = 0


def read_message(raw: bytes) -> Message:
    return read_all([raw])[0]


def read_all(raws: Iterable[bytes]) -> list[Message]:
    """One step for all before the next, while its code is in the processor's cache."""
    halves = list(map(read_header, raws))
    parts = list(starmap(shown_parts, halves))
    contents = list(map(read_content, parts))
    return list(map(_message, halves, parts, contents, strict=True))


def _message(halves: tuple[Headers, bytes], parts: list[Part], content: Content) -> Message:
    headers, body = halves
    subject, subject_disguises = readable(headers.text(b"subject"), MAX_FIELD_BYTES)
    return Message(
        headers=headers,
        body=body,
        subject=_FILTER_TAG.sub("", subject),
        text=content.text,
        links=content.links,
        attachments=[
            _attachment(part)
            for part in parts
            if part.is_attachment or part.media_type not in (PLAIN, HTML)
        ],
        has_html=content.has_html,
        images=content.images,
        disguises=content.disguises,
        subject_disguises=subject_disguises,
    )


def text_as_message(text: str) -> bytes:
    """A bare text, such as a table's row, as a message with no header."""
    return b"\n" + text.encode(errors="replace")


def _attachment(part: Part) -> Attachment:
    name = part.headers.parameter(b"content-disposition", b"filename")
    name = name or part.headers.parameter(b"content-type", b"name")
    # An override in a name is there to hide its true ending, which is what counts.
    shown = fold(decode_field(name).replace(RIGHT_TO_LEFT, "")[-_NAME_CHARACTERS:])
    return Attachment(shown, part.media_type.decode(errors="replace"))
