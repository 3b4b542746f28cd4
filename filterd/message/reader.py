"""Turn any bytes into a Message. Malformed mail is read as far as it goes, and never refused."""

import re
from dataclasses import dataclass

from filterd.message.decoding import decode_field, decode_text, decode_transfer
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
    """`body` is as it was sent. `text` is what a person reads, with single spaces."""

    headers: Headers
    body: bytes
    subject: str
    text: str
    links: list[Link]
    attachments: list[Attachment]
    has_html: bool
    images: int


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
    # White space goes first, or a run of it could push the words past the limit.
    text = " ".join(" ".join([page.text for page in pages]).split())
    return Message(
        headers=headers,
        body=body,
        subject=_FILTER_TAG.sub("", headers.text(b"subject")),
        text=text[:MAX_TEXT_CHARACTERS],
        links=[link for page in pages for link in page.links][:MAX_LINKS],
        attachments=attachments,
        has_html=has_html,
        images=sum(page.images for page in pages),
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
    return Attachment(decode_field(name), part.media_type.decode(errors="replace"))
