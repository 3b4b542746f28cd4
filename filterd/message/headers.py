"""The header of a message or a MIME part. Line ends are LF."""

import re
from collections.abc import Iterator
from operator import itemgetter
from urllib.parse import unquote_to_bytes

from msgspec import Struct

from filterd.message.decoding import decode_field, decode_text
from filterd.message.limits import MAX_FIELD_BYTES, MAX_HEADER_BYTES, MAX_SCANNED_BYTES
from filterd.message.lines import first_empty_line, with_lf
from filterd.message.stamping import without_spam_fields

_NAME = rb"[!-9;-~]++"
NAME_AND_COLON = rb"%s[ \t]*+:" % _NAME
_COLON_AND_VALUE = rb"[ \t]*+:[ \t]*+(.*+(?:\n[ \t].*+)*+)"
# A line starts with a field's name, or else the header ends there.
_NAME_OR_REST = re.compile(rb"\n(?![ \t])(?:(%s)[ \t]*+:[ \t]*+|((?s:.*)))" % _NAME)
_FIELD_START = re.compile(NAME_AND_COLON)
_FIELD_END = re.compile(rb"\n(?![ \t])")
_HEADER_END = re.compile(rb"\n(?![ \t]|%s)" % NAME_AND_COLON)
# No padding of the header may hide these: they decide what a person sees.
_VITAL_FIELDS = {
    name: re.compile(rb"\n%s%s" % (name, _COLON_AND_VALUE), re.IGNORECASE)
    for name in (b"from", b"subject", b"content-type", b"content-transfer-encoding")
}
# Senders leave out semicolons, and the quotes round a file's name that has spaces.
_PARAMETER = re.compile(
    rb"[;,)\s]([\w-]++)(?:\*(\d{1,3}))?(\*)?\s*+=\s*+"
    rb'(?:"((?:[^"\\]++|\\.)*)"?|((?<=(?i:name)=)[^;\n]*+|[^;\s(]*+))'
)
_QUOTED_PAIR = re.compile(rb"\\(.)")
_KEYWORD = re.compile(rb'\s*+(?:\([^)]*+\)\s*+)*"?([^\s;,("]{0,200})')
_BYTES_A_CHARACTER = 16


class Headers(Struct, frozen=True):
    """Fields from top to bottom, with lower-case names and values as they were sent."""

    fields: list[tuple[bytes, bytes]]
    first: dict[bytes, bytes]

    def __contains__(self, name: bytes) -> bool:
        return name in self.first

    def get(self, name: bytes) -> bytes:
        return self.first.get(name, b"")[:MAX_FIELD_BYTES]

    def get_all(self, name: bytes) -> list[bytes]:
        if name not in self.first:
            return []
        return [value[:MAX_FIELD_BYTES] for found, value in self.fields if found == name]

    def text(self, name: bytes) -> str:
        """More of it than `get` gives, since most of its bytes may show nothing."""
        return decode_field(self.first.get(name, b"")[: _BYTES_A_CHARACTER * MAX_FIELD_BYTES])

    def keyword(self, name: bytes) -> bytes:
        """A MIME field's first word, in lower case, without comments or quotes."""
        found = name in self.first and _KEYWORD.match(self.first[name])
        return found[1].lower() if found else b""

    def parameter(self, field: bytes, name: bytes) -> bytes:
        """A MIME parameter, joined from its sections if it has any (RFC 2231)."""
        written = self.first.get(field, b"")
        if len(written) > MAX_FIELD_BYTES:
            # Other parameters in front must not push this one past the limit.
            start = re.search(rb"(?i)(?<![\w-])%s[\s*=]" % name, written)
            written = b";" + written[start.start() :][:MAX_FIELD_BYTES] if start else b""
        plain: list[bytes] = []
        sections: dict[int, tuple[bytes, bytes]] = {}
        for found, section, extended, quoted, bare in _PARAMETER.findall(written):
            if found.lower() == name:
                piece = _QUOTED_PAIR.sub(itemgetter(1), quoted).replace(b"\n", b"") or bare.rstrip()
                if section or extended:
                    sections.setdefault(int(section or 0), (extended, piece))
                else:
                    plain.append(piece)
        return _joined(sections) if sections else plain[0] if plain else b""


def _joined(sections: dict[int, tuple[bytes, bytes]]) -> bytes:
    value = charset = b""
    for _number, (is_extended, piece) in sorted(sections.items()):
        if is_extended and not value and piece.count(b"'") > 1:
            charset, _language, piece = piece.split(b"'", 2)
        value += unquote_to_bytes(piece) if is_extended else piece
    return decode_text(value, charset).encode() if charset else value


def split_header(data: bytes) -> tuple[Headers, bytes]:
    """Return the header and the body. As in Postfix, any line that is no field starts the body."""
    end = _end_of(_FIELD_END, data, MAX_HEADER_BYTES) if starts_with_field(data) else 0
    if (last := data.find(b"\n\n", 0, end)) > 0:
        end = last + 2  # The body need not be copied.
    pieces = _NAME_OR_REST.split(b"\n" + data[:end])
    rest = pieces[-2]
    fields = list(zip(map(bytes.lower, filter(None, pieces[1::3])), pieces[3::3], strict=False))
    if rest:
        end -= len(rest)
    elif 0 < end < len(data):
        cut, end = end, _end_of(_HEADER_END, data, end - 1)
        fields += _vital_fields(data[cut - 1 : end])
    body = data[end + 1 :] if data.startswith(b"\n", end) else data[end:]
    return Headers(fields, dict(reversed(fields))), body


def read_header(raw: bytes) -> tuple[Headers, bytes]:
    """The header and the scanned part of the body, alike on the wire and in a mailbox."""
    if len(raw) > 2 * MAX_SCANNED_BYTES:
        # Count from the body, or padding in the header, which nobody sees, would hide it.
        raw = raw[: first_empty_line(raw) + 2 * (MAX_SCANNED_BYTES + 1)]
    headers, body = split_header(without_mbox_line(without_spam_fields(with_lf(raw))))
    return headers, body[:MAX_SCANNED_BYTES]


def header_as_stored(raw: bytes) -> Headers:
    """With the X-Spam fields, which `read_header` leaves out."""
    return split_header(without_mbox_line(with_lf(raw[:MAX_HEADER_BYTES])))[0]


def starts_with_field(data: bytes) -> bool:
    return _FIELD_START.match(data) is not None


def is_mbox_line(data: bytes) -> bool:
    """Whether this starts with the `From sender date` line of mbox files and procmail."""
    return data.startswith(b"From ") and not starts_with_field(data)


def without_mbox_line(data: bytes) -> bytes:
    return data.partition(b"\n")[2] if is_mbox_line(data) else data


def _vital_fields(header: bytes) -> Iterator[tuple[bytes, bytes]]:
    lower = header.lower()
    for name, field in _VITAL_FIELDS.items():
        # The pattern alone would stop at every line on its way there.
        if (start := lower.find(name)) > 0 and (found := field.search(header, start - 1)):
            yield name, found[1]


def _end_of(pattern: re.Pattern[bytes], data: bytes, start: int) -> int:
    found = pattern.search(data, start)
    return found.end() if found else len(data)
