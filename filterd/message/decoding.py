"""Transfer encodings, charsets and encoded words, read as forgivingly as a mail client does."""

import binascii
import re
import string
from functools import lru_cache

import webencodings

_BASE64_ALPHABET = (string.ascii_letters + string.digits + "+/=").encode()
_NOT_BASE64 = bytes(set(range(256)) - set(_BASE64_ALPHABET))
_FOOTER_START = re.compile(rb"=\s|\n(?=[-_*~\n])")
_FOOTER_BYTES = 2048
_NOT_IN_BASE64_LINES = re.compile(rb"[^A-Za-z0-9+/=\n]")
_LETTER = rb"(?:[ -~\s]|[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2})"
_TEXT = re.compile(rb"%s{16}|\A%s*\Z" % (_LETTER, _LETTER))
_ENCODED_WORD = re.compile(
    rb"=\?([^?\s*]{1,40})[^?\s]{0,20}\?([bq])\?([^?]*)\?=(?:\s+(?==\?))?", re.IGNORECASE
)
# Senders label GB18030 as GBK. "replacement" would turn a whole text into one U+FFFD.
_READ_AS = {"gbk": "gb18030", "replacement": "utf-8"}
_NOT_LIKE_ASCII = ("utf-16le", "utf-16be", "iso-2022-jp")
_LONGEST_LABEL = 100


def decode_text(data: bytes, label: bytes = b"") -> str:
    if label.lower().endswith(b"utf-7"):
        # The web has dropped it, but mail clients have not. It can spell half a character.
        return data.decode("utf-7", "replace").encode(errors="replace").decode()
    encoding = _encoding(label[:_LONGEST_LABEL])
    if data.isascii() and encoding.name not in _NOT_LIKE_ASCII:
        return data.decode()
    text: str = webencodings.decode(data, encoding, "replace")[0]
    return text


def load_charsets() -> None:
    """Python imports each one when it is first used, which takes milliseconds."""
    for label in {*webencodings.LABELS.values(), "utf-7"}:
        decode_text(b"\xff", label.encode())


@lru_cache(64)
def _encoding(label: bytes) -> webencodings.Encoding:
    """Only the web's charsets are honoured: some of Python's codecs take seconds on little text."""
    encoding = webencodings.lookup(label.decode("latin-1")) or webencodings.UTF8
    return webencodings.lookup(_READ_AS.get(encoding.name, encoding.name))


def decode_transfer(data: bytes, encoding: bytes) -> bytes:
    if encoding.startswith(b"base64"):
        return _decode_base64(_without_footer(data))
    if encoding.startswith(b"quoted-printable"):
        return binascii.a2b_qp(data)
    return data


def decode_field(value: bytes) -> str:
    """A header's value as shown to a person (RFC 2047), on one line."""
    pieces = []
    position = 0
    for word in _ENCODED_WORD.finditer(value):
        label, method, data = word.groups()
        data = _decode_base64(data) if method in b"bB" else binascii.a2b_qp(data, header=True)
        pieces += [decode_text(value[position : word.start()]), decode_text(data, label)]
        position = word.end()
    pieces.append(value[position:].decode(errors="replace"))
    return " ".join("".join(pieces).split())


def _without_footer(data: bytes) -> bytes:
    """A list may add plain lines to a base64 body. What decodes to text is never taken for them."""
    start = _FOOTER_START.search(data, max(len(data) - _FOOTER_BYTES, 0))
    if not start or not _NOT_IN_BASE64_LINES.search(data, start.start()):
        return data
    body, rest = data[: start.end()], data[start.end() :]
    if len(body.rpartition(b"=")[2].translate(None, _NOT_BASE64)) % 4:
        return data
    return data if _TEXT.search(_decode_base64(rest)) else body


def _decode_base64(data: bytes) -> bytes:
    # Padding may stand in the middle, and a lone last character holds no whole byte.
    runs = data.translate(None, _NOT_BASE64).split(b"=")
    decode = binascii.a2b_base64
    return b"".join(
        [decode((run[:-1] if len(run) % 4 == 1 else run) + b"==") for run in runs if run]
    )
