"""Transfer encodings, charsets and encoded words, read as forgivingly as a mail client does."""

import binascii
import codecs
import re
import string
from functools import lru_cache

import webencodings
from stringzilla import find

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
_PADDED_BREAK = re.compile(rb"=[ \t]++\n")
_NOT_IN_NAMES = string.punctuation.encode() + string.whitespace.encode()
# The web's labels and those that only mail programs write, without their punctuation.
_CHARSETS = {
    label.encode().translate(None, _NOT_IN_NAMES): name
    for label, name in {
        **webencodings.LABELS,
        **dict.fromkeys(["cp874", "ms874"], "windows-874"),
        **dict.fromkeys(["cp932", "windows-932"], "shift_jis"),
        **dict.fromkeys(["cp936", "ms936", "windows-936", "euc-cn"], "gbk"),
        **dict.fromkeys(["cp949", "ms949"], "euc-kr"),
        **dict.fromkeys(["cp950", "ms950", "windows-950"], "big5"),
        **dict.fromkeys(["cp50220", "cp50221", "iso-2022-jp-1", "iso-2022-jp-2"], "iso-2022-jp"),
    }.items()
}
# Senders overstep the first two. "replacement" would turn a whole text into one U+FFFD.
_READ_AS = {"gbk": "gb18030", "iso-2022-jp": "iso2022_jp_ext", "replacement": "utf-8"}
_NOT_LIKE_ASCII = ("utf-16le", "utf-16be", "iso-2022-jp")
_LONGEST_LABEL = 100


def decode_text(data: bytes, label: bytes = b"") -> str:
    if _is_utf7(label):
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


def _is_utf7(label: bytes) -> bool:
    return label.lower().endswith(b"utf-7")


@lru_cache(64)
def _encoding(label: bytes) -> webencodings.Encoding:
    """No label goes to `codecs`: some of Python's take seconds on little text."""
    name = _CHARSETS.get(label.lower().translate(None, _NOT_IN_NAMES), "utf-8")
    if name in _READ_AS:
        return webencodings.Encoding(name, codecs.lookup(_READ_AS[name]))
    return webencodings.lookup(name)


def decode_transfer(data: bytes, encoding: bytes) -> bytes:
    if encoding.startswith(b"base64"):
        return _decode_base64(_without_footer(data))
    if encoding.startswith(b"quoted-printable"):
        # White space may follow a soft break (RFC 2045, 6.7). The pattern alone stops at each "=".
        is_padded = find(data, b"= ") >= 0 or find(data, b"=\t") >= 0
        return binascii.a2b_qp(_PADDED_BREAK.sub(b"", data) if is_padded else data)
    return data


def decode_field(value: bytes) -> str:
    """A header's value as shown to a person (RFC 2047), on one line."""
    runs: list[tuple[list[bytes], bytes]] = []
    position = 0
    for word in _ENCODED_WORD.finditer(value):
        label, method, data = word.groups()
        data = _decode_base64(data) if method in b"bB" else binascii.a2b_qp(data, header=True)
        # Some programs end a word in the middle of a character. In UTF-7 each starts afresh.
        if runs and word.start() == position and label == runs[-1][1] and not _is_utf7(label):
            runs[-1][0].append(data)
        else:
            runs += [([value[position : word.start()]], b""), ([data], label)]
        position = word.end()
    pieces = [decode_text(b"".join(run), label) for run, label in runs]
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
