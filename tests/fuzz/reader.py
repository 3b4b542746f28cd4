"""Fuzz the reader: `python -m tests.fuzz.reader [CORPUS] -max_total_time=600`, as in libFuzzer."""

import sys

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


def read(data):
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
    atheris.Setup(sys.argv, read)
    atheris.Fuzz()
