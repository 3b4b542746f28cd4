"""Fuzz the reader: `python -m tests.fuzz.reader [CORPUS] -max_total_time=600`, as in libFuzzer."""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["filterd.message"]):
    import filterd.message.respelling  # noqa: F401
    from filterd.message.limits import MAX_LINKS, MAX_TEXT_CHARACTERS
    from filterd.message.reader import read_message

# The first byte picks one, so that HTML and CSS are reached without a header being guessed.
OPENINGS = [
    b"",
    b"\n",
    b"Content-Type: text/html\n\n",
    b"Content-Type: text/html\n\na<p style='",
    b"Content-Type: text/html\n\n<p class=a id=b>a</p><style>",
    b"Content-Type: multipart/mixed; boundary=b\n\n--b\n",
    b"Content-Transfer-Encoding: base64\n\n",
    b"Subject: =?",
]


def seeds():
    from tests.message import test_folding, test_hidden, test_reader

    styles = test_hidden.HIDING_STYLES + test_hidden.HARMLESS_STYLES
    return [
        *[b"\0" + piece for piece in test_reader.PIECES],
        *[f"\1{text}".encode() for text in [*test_folding.DISGUISED, *test_folding.HONEST]],
        *[f"\2{markup}".encode() for markup in test_hidden.HIDDEN + test_hidden.SHOWN],
        *[f"\4.a{{{style}}}</style>".encode() for style in styles],
    ]


def fuzz_one(data):
    raw = OPENINGS[data[0] % len(OPENINGS)] + data[1:] if data else b""
    message = read_message(raw)
    assert len(message.text) <= MAX_TEXT_CHARACTERS
    assert len(message.links) <= MAX_LINKS
    assert message.text == " ".join(message.text.split())
    texts = [message.subject, message.text, *[file.name for file in message.attachments]]
    texts += [link.target + link.text for link in message.links]
    "".join(texts).encode()  # Half a character would raise here, and later in a log.
    unix = raw.replace(b"\r", b"")
    assert read_message(unix) == read_message(unix.replace(b"\n", b"\r\n"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for number, seed in enumerate(seeds()):
            Path(folder, str(number)).write_bytes(seed)
        atheris.Setup([*sys.argv, folder], fuzz_one)
        atheris.Fuzz()
