"""CPU that scoring and stamping take on mail built to be costly, at two sizes."""

import argparse
import base64
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.model import fitted_model
from filterd import Model, load_model
from filterd.feedback.keys import Keyring
from filterd.message.lines import with_crlf
from filterd.message.stamping import stamp
from filterd.protocols.filtering import filter_message

SIZES_MB = (1, 10)

_KEYRING = Keyring({"00000000": bytes(32)})
_HTML = b"Content-Type: text/html\n\n"
_MULTIPART = b"Content-Type: multipart/mixed; boundary=b\n\n"
_BASE64 = b"Content-Transfer-Encoding: base64\n\n"
_LEVEL = b"Content-Type: multipart/mixed; boundary=b%d\n\n--b%d\n"
_NESTED = b"".join(_LEVEL % (level, level) for level in range(30))
_OPEN_FORMATTING = b"".join(b"<b id=%d>" % number for number in range(500))
_MANY_ATTRIBUTES = b" ".join(b"a%d" % number for number in range(100_000))
_PDF = _MULTIPART + b"--b\n\nHello\n--b\nContent-Type: application/pdf\n" + _BASE64

# An opening, and what is repeated after it. Each %d in that becomes a running number.
SHAPES: dict[str, tuple[bytes, bytes]] = {
    "an ordinary attachment": (_PDF, base64.encodebytes(bytes(57))),
    "fields": (b"", b"a: b\n"),
    "X-Spam fields": (b"", b"X-Spam-A: b\n"),
    "one long field": (b"Subject: ", b"a"),
    "folds": (b"Subject: a", b"\n a"),
    "folds before a colon": (b"X-Spam", b"\n "),
    "encoded words": (b"Subject: ", b"=?utf-8?q?a?= "),
    "parts": (_MULTIPART, b"--b\n"),
    "parts with long headers": (_MULTIPART, b"--b\n" + b"a:\n" * 2000),
    "parameters": (_MULTIPART, b"--b\nContent-Type: a/b" + b";a=b" * 1000 + b"\n"),
    "near-boundaries, nested": (_NESTED, b"--b1x\n"),
    "nested messages": (b"", b"Content-Type: message/rfc822\n\n"),
    "open tags": (_HTML, b"<b>"),
    "stray end tags": (_HTML + b"<b>" * 250, b"</i>"),
    "links": (_HTML, b'<a href="http://a.example/">a</a>'),
    "styled tags": (_HTML, b'<p style="color:#fff;margin-left:%dpx">a'),
    "misnested tags": (_HTML + b"<b hidden>" * 9000, b"<i id=a><p>a</i><li></b>"),
    "formatting left open": (_HTML + b"<p>" + _OPEN_FORMATTING, b"<p>a"),
    "long attributes left open": (
        _HTML
        + b"<style>a{top:0}</style><p><a class=%s href=%s>" % (b"a" * 400_000, b"a" * 400_000),
        b"<p>a",
    ),
    "many attributes left open": (_HTML + b"<p><b %s>" % _MANY_ATTRIBUTES, b"<p>a"),
    "sheets in sheets": (_HTML + b"<svg>" + b"<style>" * 500, b"a"),
    "attributes": (_HTML + b"<p hidden ", b"a=b "),
    "link attributes": (_HTML + b"a<a ", b"a "),
    "declarations": (_HTML, b'<p style="color:#fff;top:%d;' + b"top:1;" * 99 + b'">a'),
    "style rules": (_HTML, b"<style>p,.a%d{color:#fff}</style><p class=a%d>a"),
    "nested style rules": (_HTML + b"a<style>", b"a{"),
    "rules for every tag": (_HTML + b"<style>" + b"*{color:#fff}" * 9000 + b"</style>", b"<a%d>a"),
    "selectors": (
        _HTML + b"a<style>" + b"a," * 60_000 + b"a{" + b"c:d;" * 1000 + b"}</style>",
        b"<a>",
    ),
    "classes": (_HTML + b"<style>.a{opacity:0}</style><p class='", b"a%d "),
    "raw text in SVG": (_HTML + b"<svg>", b"<title>a</title>"),
    "hidden words": (_HTML + b"a<p hidden>", "p\u0430y&amp; ".encode()),
    "parts of disguised text": (_MULTIPART, "--b\n\n\u200bp\u0430y\u0316\u1d00\n".encode()),
    "parts with odd names": (
        _MULTIPART,
        b"--b\nContent-Type: a/b; name=" + b"=?a?q?=FF?=" * 90 + b"\n",
    ),
    "messages with long headers": (b"", b"a:\n" * 60_000 + b"Content-Type: message/rfc822\n\n"),
    "comments": (_HTML, b"<!---->"),
    "an open comment": (_HTML + b"<!--", b"- "),
    "an open script": (_HTML + b"<svg><script>", b"<a"),
    "character references": (_HTML, b"&#9&#32"),
    "unknown character references": (_HTML, b"&a%d"),
    "references in a link": (_HTML + b"<a hidden href=", b"&#%d"),
    "HTML parts": (_MULTIPART, b"--b\n" + _HTML + "<p style=color:red>\u0430b%d\n".encode()),
    "base64 parts": (_MULTIPART, b"--b\n" + _BASE64 + b"YQ=\n*" * 400 + b"\n"),
    "a wrong charset": (b"Content-Type: text/plain; charset=iso-2022-jp\n\n", b"\x1b(B\x1b$B"),
    "invisible characters": (b"\n", "\u200b\u202e\u0316 ".encode()),
    "every character": (b"\n", "".join(map(chr, range(0xE000, 0x40000))).encode()),
    "base64 padding": (_BASE64, b"ab="),
    "ligatures": (b"\n", "\ufdfa".encode()),
    "combining marks": (b"\na", "\u0316\u0301".encode()),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.hostile", description=__doc__)
    parser.add_argument("train", type=Path, help="a folder with ham/ and spam/, to learn from")
    parser.add_argument("--passes", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        model = load_model(fitted_model(arguments.train, Path(folder)))
    print("| CPU s |", *[f"{size} MB |" for size in SIZES_MB])
    print("|---" * (1 + len(SIZES_MB)) + "|")
    for name, (opening, piece) in SHAPES.items():
        cells = []
        for size in SIZES_MB:
            raw = with_crlf(filled(opening, piece, size * 10**6))
            passes = [_cpu_seconds(raw, model) for _ in range(arguments.passes)]
            cells.append(f"{statistics.median(passes):.3f} |")
        print(f"| {name} |", *cells)


def filled(opening: bytes, piece: bytes, size: int) -> bytes:
    count = size // len(piece) + 1
    if b"%d" not in piece:
        return (opening + piece * count)[:size]
    numbered = [piece.replace(b"%d", b"%d" % number) for number in range(count)]
    return b"".join([opening, *numbered])[:size]


def _cpu_seconds(raw: bytes, model: Model) -> float:
    started = time.process_time()
    filtered = filter_message(raw, model, _KEYRING)
    stamp(raw, filtered.fields)
    if not filtered.verdict:
        raise SystemExit("A message went unscored.")
    return time.process_time() - started


if __name__ == "__main__":
    main()
