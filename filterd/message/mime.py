"""Find the parts of a message that a mail client shows, and leave their text undecoded."""

import heapq
import re

from msgspec import Struct
from msgspec.structs import replace

from filterd.message.decoding import decode_transfer
from filterd.message.headers import Headers, split_header, starts_with_field
from filterd.message.limits import MAX_MIME_DEPTH, MAX_MIME_PARTS, MAX_SCANNED_BYTES
from filterd.message.lines import with_lf

PLAIN, HTML = b"text/plain", b"text/html"
_MESSAGES = b"message/rfc822", b"message/global"

_LIKELY_DELIMITER = re.compile(rb"(\n--[^\n]{0,200}?\S)[ \t]*+\n(?i:content-)")

# Nesting must not multiply the work. A delimiter line costs as much as this many bytes.
_MOST_BYTES_WALKED = 24 * MAX_SCANNED_BYTES
_LINE_COST = 80


class Part(Struct, frozen=True):
    """`is_attachment` holds for all the parts of an attached message too."""

    media_type: bytes
    headers: Headers
    body: bytes
    is_attachment: bool

    @property
    def is_text(self) -> bool:
        """Clients show an unknown kind of text as plain text (RFC 2046, 4.1.4)."""
        is_inline_text = self.media_type.startswith(b"text/") and not self.is_attachment
        return is_inline_text or self.media_type in (PLAIN, HTML)


def shown_parts(headers: Headers, body: bytes) -> list[Part]:
    return _Walk().leaves(headers, body, depth=0, is_attachment=False)


class _Walk:
    """One pass over one message, with a budget of parts for the whole of it."""

    def __init__(self) -> None:
        self._parts_left = MAX_MIME_PARTS
        self._bytes_left = _MOST_BYTES_WALKED

    def leaves(
        self, headers: Headers, body: bytes, depth: int, is_attachment: bool, usual: bytes = PLAIN
    ) -> list[Part]:
        """`usual` is the type of a part that names none."""
        media_type = headers.keyword(b"content-type")
        if b"/" not in media_type:
            media_type = usual
        is_multipart = media_type.startswith(b"multipart/")
        if not is_multipart:
            is_attachment |= headers.keyword(b"content-disposition") == b"attachment"
            if media_type not in _MESSAGES:
                return [Part(media_type, headers, body, is_attachment)]
        children: list[list[Part]] = []
        self._bytes_left -= len(body)
        if depth < MAX_MIME_DEPTH and self._bytes_left > 0 and self._parts_left > 0:
            sections = self._sections(headers, body) if is_multipart else [_enclosed(headers, body)]
            self._parts_left -= len(sections)
            halves = list(map(split_header, sections))
            if media_type == b"multipart/related":
                _put_root_first(halves, headers)
            usual = _MESSAGES[0] if media_type == b"multipart/digest" else PLAIN
            children = [self.leaves(*half, depth + 1, is_attachment, usual) for half in halves]
        if not children:
            # A broken or bottomless structure must not hide its text.
            return [Part(PLAIN, headers, body, is_attachment)]
        if media_type == b"multipart/alternative":
            return max(reversed(children), key=_richness)
        if media_type == b"multipart/related" and _richness(children[0])[0]:
            children[1:] = [list(map(_as_resource, child)) for child in children[1:]]
        return [part for child in children for part in child]

    def _sections(self, headers: Headers, body: bytes) -> list[bytes]:
        """Of too many the largest are kept, and half of the budget is left for those inside."""
        boundary = headers.parameter(b"content-type", b"boundary").rstrip()
        body = b"\n" + body
        sections = self._split(body, b"\n--" + boundary) if boundary else []
        if not sections and (found := _LIKELY_DELIMITER.search(body)):
            # The boundary is misspelt or missing. Some clients then show what stands above, too.
            sections = [body[: found.start()], *self._split(body[found.start() :], found[1])]
        most = self._parts_left // 2 + 1
        if len(sections) > most:
            sizes = list(map(len, sections))
            largest = heapq.nlargest(most, range(len(sizes)), key=sizes.__getitem__)
            sections = [sections[index] for index in sorted(largest)]
        return sections

    def _split(self, body: bytes, delimiter: bytes) -> list[bytes]:
        pieces = body.split(delimiter, max(self._bytes_left // _LINE_COST, 0))
        self._bytes_left -= _LINE_COST * len(pieces)
        return _between_delimiters(pieces, delimiter)


def _between_delimiters(pieces: list[bytes], delimiter: bytes) -> list[bytes]:
    """What stands between the delimiter lines (RFC 2046, 5.1.1), the preamble left out."""
    sections = []
    section: list[bytes] = []
    for piece in pieces[1:]:
        rest, _, content = piece.partition(b"\n")
        rest = rest.rstrip()
        if rest == b"--":
            break
        if not rest:
            sections.append(delimiter.join(section))
            section = [content]
        elif section:
            section.append(piece)  # Another boundary begins with this one.
    return [*sections, delimiter.join(section)][1:]


def _enclosed(headers: Headers, body: bytes) -> bytes:
    """RFC 2046 forbids base64 here. Some programs use it, and others only say that they do."""
    encoding = headers.keyword(b"content-transfer-encoding")
    is_encoded = encoding == b"base64" and not starts_with_field(body)
    return with_lf(decode_transfer(body, encoding)) if is_encoded else body


def _put_root_first(halves: list[tuple[Headers, bytes]], related: Headers) -> None:
    """It is the part that `start` names, or else the first (RFC 2387)."""
    if start := related.parameter(b"content-type", b"start").strip(b"<> "):
        halves.sort(key=lambda half: half[0].get(b"content-id").strip(b"<> \t\n") != start)


def _as_resource(part: Part) -> Part:
    """Text beside a page, such as its style sheet, is not shown. Another page may be."""
    return replace(part, is_attachment=True) if part.is_text and part.media_type != HTML else part


def _richness(parts: list[Part]) -> tuple[bool, bool]:
    """Of several alternatives a client shows the HTML, and failing that the plain text."""
    inline = [part for part in parts if not part.is_attachment]
    types = {part.media_type for part in inline if part.body and not part.body.isspace()}
    return HTML in types, PLAIN in types
