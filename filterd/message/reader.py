"""Turn any bytes into a Message. Malformed mail is read as far as it goes, and never refused."""

import re
from dataclasses import dataclass

from filterd.message.decoding import decode_field, decode_text, decode_transfer
from filterd.message.folding import RIGHT_TO_LEFT, fold, unmask
from filterd.message.headers import Headers, split_header, without_mbox_line
from filterd.message.html import Link, Page, read_html
from filterd.message.limits import (
    MAX_DECODED_BYTES,
    MAX_LINKS,
    MAX_SCANNED_BYTES,
    MAX_TEXT_CHARACTERS,
)
from filterd.message.lines import first_empty_line, with_lf
from filterd.message.mime import HTML, PLAIN, Part, shown_parts
from filterd.message.stamping import without_spam_fields

_NO_MARK = re.compile(r"[\w\s]|\Z")
_LONGEST_CLUSTER = 32
_URL = re.compile(r"https?://[^\s<>\"']+")
# Such tags exist only in stored mail, where they give the label away.
_FILTER_TAG = re.compile(
    r"(?:\*{1,5}|[\[{(]) ?(?:(?:possible|probable|suspected) )?(?:spam|junk)"
    r"[ ?:(]{0,3}[\d.]{0,6}\)? ?(?:\*{1,5}|[\]})]) ?",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Attachment:
    name: str
    media_type: str


@dataclass(frozen=True, slots=True)
class Message:
    """`body` is as it was sent. `text` is what a person reads, with single spaces.

    `disguises` and `subject_disguises` count the places where folding undid a trick: words of
    mixed alphabets, fancy letters, invisible characters inside words. `hidden` counts the
    characters of text that the HTML hides.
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
    hidden: int = 0


def read_message(raw: bytes) -> Message:
    headers, body = read_header(raw)
    pages, attachments, has_html = [], [], False
    budget = MAX_DECODED_BYTES
    for part in shown_parts(headers, body):
        if part.is_attachment or part.media_type not in (PLAIN, HTML):
            attachments.append(_attachment(part))
        if part.is_text and budget > 0:
            pages.append(_page(part, budget))
            budget -= len(part.body)
            has_html |= part.media_type == HTML
    text, disguises = _readable("\n".join([page.text for page in pages]))
    subject, subject_disguises = _readable(headers.text(b"subject"))
    links = [link for page in pages for link in page.links][:MAX_LINKS]
    return Message(
        headers=headers,
        body=body,
        subject=_FILTER_TAG.sub("", subject),
        text=text,
        links=[Link(link.target, fold(link.text[:200])) for link in links],
        attachments=attachments,
        has_html=has_html,
        images=sum(page.images for page in pages),
        disguises=disguises,
        subject_disguises=subject_disguises,
    )


def read_header(raw: bytes) -> tuple[Headers, bytes]:
    """The header and the scanned part of the body, alike on the wire and in a mailbox."""
    if len(raw) > 2 * MAX_SCANNED_BYTES:
        # Count from the body, or padding in the header, which nobody sees, would hide it.
        raw = raw[: first_empty_line(raw) + 2 * (MAX_SCANNED_BYTES + 1)]
    headers, body = split_header(without_mbox_line(without_spam_fields(with_lf(raw))))
    return headers, body[:MAX_SCANNED_BYTES]


def text_as_message(text: str) -> bytes:
    """A bare text, such as a table's row, as a message with no header."""
    return b"\n" + text.encode(errors="replace")


def _readable(text: str) -> tuple[str, int]:
    """Fold only as much as fills the limit. What folding drops does not count towards it."""
    shown = gap = ""
    start = disguises = 0
    while start < len(text) and len(shown) < MAX_TEXT_CHARACTERS:
        end = start + MAX_TEXT_CHARACTERS
        cut = _NO_MARK.search(text, end, end + _LONGEST_CLUSTER)
        end = cut.start() if cut else end
        folded, found = unmask(text[start:end])
        joined = f"{shown}{gap}{folded}"
        shown, gap = " ".join(joined.split()), " " * joined[-1:].isspace()
        start, disguises = end, disguises + found
    return shown[:MAX_TEXT_CHARACTERS], disguises


def _page(part: Part, budget: int) -> Page:
    encoding = part.headers.keyword(b"content-transfer-encoding")
    data = decode_transfer(part.body[:budget], encoding)
    text = decode_text(data, part.headers.parameter(b"content-type", b"charset"))
    if part.media_type == HTML:
        return read_html(text)
    return Page(text, [Link(url, "") for url in _URL.findall(text)[:MAX_LINKS]])


def _attachment(part: Part) -> Attachment:
    name = part.headers.parameter(b"content-disposition", b"filename")
    name = name or part.headers.parameter(b"content-type", b"name")
    # An override in a name is there to hide its true ending, which is what counts.
    shown = fold(decode_field(name).replace(RIGHT_TO_LEFT, ""))
    return Attachment(shown, part.media_type.decode(errors="replace"))
