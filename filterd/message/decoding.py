"""Transfer encodings, charsets and encoded words, read as forgivingly as a mail client does."""

import binascii
import re
import string

import webencodings

_BASE64_ALPHABET = (string.ascii_letters + string.digits + "+/=").encode()
_NOT_BASE64 = bytes(set(range(256)) - set(_BASE64_ALPHABET))
_BASE64_RUN = re.compile(rb"[^=]+")
_ENCODED_WORD = re.compile(
    rb"=\?([^?\s*]{1,40})[^?\s]{0,20}\?([bq])\?([^?]*)\?=(?:\s+(?==\?))?", re.IGNORECASE
)
# Senders label GB18030 as GBK. "replacement" would turn a whole text into one U+FFFD.
_READ_AS = {"gbk": "gb18030", "replacement": "utf-8"}


def decode_text(data: bytes, label: bytes = b"") -> str:
    """Only the web's charsets are honoured: some of Python's codecs take seconds on little text."""
    encoding = webencodings.lookup(label.decode("latin-1")) or webencodings.UTF8
    text: str = webencodings.decode(data, _READ_AS.get(encoding.name, encoding), "replace")[0]
    return text


def decode_transfer(data: bytes, encoding: bytes) -> bytes:
    if encoding.startswith(b"base64"):
        return _decode_base64(data)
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


def _decode_base64(data: bytes) -> bytes:
    # Padding may stand in the middle, and a lone last character holds no whole byte.
    runs = _BASE64_RUN.findall(data.translate(None, _NOT_BASE64))
    return b"".join(
        binascii.a2b_base64((run[:-1] if len(run) % 4 == 1 else run) + b"==") for run in runs
    )
