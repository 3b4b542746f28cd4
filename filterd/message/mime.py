"""Find the parts of a message that a mail client shows, without decoding any of them."""

from collections.abc import Iterator
from dataclasses import dataclass

from filterd.message.headers import Headers, split_header
from filterd.message.limits import MAX_MIME_DEPTH, MAX_MIME_PARTS, MAX_SCANNED_BYTES

PLAIN, HTML = b"text/plain", b"text/html"


@dataclass(frozen=True, slots=True)
class Part:
    media_type: bytes
    headers: Headers
    body: bytes

    @property
    def is_attachment(self) -> bool:
        return self.headers.keyword(b"content-disposition") == b"attachment"

    @property
    def is_text(self) -> bool:
        """Clients show an unknown kind of text as plain text (RFC 2046, 4.1.4)."""
        is_inline_text = self.media_type.startswith(b"text/") and not self.is_attachment
        return is_inline_text or self.media_type in (PLAIN, HTML)


def shown_parts(headers: Headers, body: bytes) -> list[Part]:
    return _Walk().leaves(headers, body, depth=0)


class _Walk:
    """One pass over one message, with a budget of parts for the whole of it."""

    def __init__(self) -> None:
        self._parts_left = MAX_MIME_PARTS
        # As many as the scanned size can hold. Nesting must not multiply that work.
        self._lines_left = MAX_SCANNED_BYTES // len(b"\n--b")

    def leaves(self, headers: Headers, body: bytes, depth: int) -> list[Part]:
        media_type = _media_type(headers)
        is_multipart = media_type.startswith(b"multipart/")
        if not is_multipart and media_type != b"message/rfc822":
            return [Part(media_type, headers, body)]
        children: list[list[Part]] = []
        if depth < MAX_MIME_DEPTH:
            boundary = headers.parameter(b"content-type", b"boundary").rstrip()
            sections = self._sections(body, boundary) if is_multipart else [body]
            parts = [split_header(section) for section in sections]
            children = [self.leaves(*part, depth + 1) for part in parts]
        if not children:
            # A broken or bottomless structure must not hide its text.
            return [Part(PLAIN, headers, body)]
        if media_type == b"multipart/alternative":
            return max(reversed(children), key=_richness)
        return [part for child in children for part in child]

    def _sections(self, body: bytes, boundary: bytes) -> Iterator[bytes]:
        """What stands between the delimiter lines (RFC 2046, 5.1.1)."""
        if not boundary:
            return
        body, delimiter = b"\n" + body, b"\n--" + boundary
        start = position = 0
        while self._parts_left and self._lines_left:
            if (found := body.find(delimiter, position)) < 0:
                break
            self._lines_left -= 1
            position = body.find(b"\n", found + len(delimiter))
            if position < 0:
                position = len(body)
            rest = body[found + len(delimiter) : position].rstrip()
            if rest not in (b"", b"--"):
                continue  # Another boundary begins with this one.
            self._parts_left -= 1
            if start:
                yield body[start:found]
            if rest:
                return
            start = position + 1
        if start:
            yield body[start:]


def _media_type(headers: Headers) -> bytes:
    media_type = headers.keyword(b"content-type")
    return media_type if b"/" in media_type else PLAIN


def _richness(parts: list[Part]) -> tuple[bool, bool]:
    """Of several alternatives a client shows the HTML, and failing that the plain text."""
    types = {part.media_type for part in parts if part.body and not part.body.isspace()}
    return HTML in types, PLAIN in types
