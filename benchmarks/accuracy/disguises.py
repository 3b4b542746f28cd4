"""What a spammer might do to a message, given words from the owner's good mail."""

import email
import html
import random
import re
from collections.abc import Callable, Sequence
from email.message import Message
from email.mime.text import MIMEText

from filterd.message.decoding import decode_text

Disguise = Callable[[bytes, Sequence[str]], bytes]

_LOOK_ALIKES = str.maketrans(
    "aceiopxyABCEHKMOPTX",
    "\u0430\u0441\u0435\u0456\u043e\u0440\u0445\u0443"
    "\u0410\u0412\u0421\u0415\u041d\u041a\u041c\u041e\u0420\u0422\u0425",
)
_MARKUP_OR_WORD = re.compile(
    r"<(style|script)\b.*?</\1>|<[^>]*>|&#?\w+;|https?://\S+|([A-Za-z]{4,})", re.I | re.S
)


def good_words(texts: Sequence[str], chance: random.Random, count: int = 300) -> list[str]:
    words: list[str] = []
    while len(words) < count:
        words += chance.choice(texts).split()
    return words[:count]


def hidden_text(raw: bytes, words: Sequence[str]) -> bytes:
    hidden = f'<div style="display:none">{html.escape(" ".join(words))}</div>'
    return _rewritten(raw, lambda text, is_html: (hidden + _as_html(text, is_html), True))


def plain_alternative(raw: bytes, words: Sequence[str]) -> bytes:
    message = email.message_from_bytes(raw)
    for part in _text_parts(message):
        markup = _as_html(_text(part), part.get_content_subtype() == "html")
        _retype(part, "multipart/alternative")
        plain = MIMEText(" ".join(words), "plain", "utf-8")
        part.set_payload([plain, MIMEText(markup, "html", "utf-8")])
        part.set_boundary("=_alternative")
    return _as_bytes(message)


def zero_width(raw: bytes, _words: Sequence[str]) -> bytes:
    return _respelt(raw, "\u200b".join)


def look_alikes(raw: bytes, _words: Sequence[str]) -> bytes:
    return _respelt(raw, lambda word: word.translate(_LOOK_ALIKES))


def visible_text(raw: bytes, words: Sequence[str]) -> bytes:
    def append(text: str, is_html: bool) -> tuple[str, bool]:
        more = " ".join(words[:150])
        return f"{text}\n<p>{html.escape(more)}" if is_html else f"{text}\n{more}", is_html

    return _rewritten(raw, append)


DISGUISES: dict[str, Disguise] = {
    "300 hidden words": hidden_text,
    "an innocent plain alternative": plain_alternative,
    "zero-width characters": zero_width,
    "look-alike letters": look_alikes,
    "150 visible words appended": visible_text,
}


def _respelt(raw: bytes, spell: Callable[[str], str]) -> bytes:
    def respell(text: str, is_html: bool) -> tuple[str, bool]:
        return _MARKUP_OR_WORD.sub(lambda at: spell(at[2]) if at[2] else at[0], text), is_html

    return _rewritten(raw, respell)


def _rewritten(raw: bytes, change: Callable[[str, bool], tuple[str, bool]]) -> bytes:
    message = email.message_from_bytes(raw)
    for part in _text_parts(message):
        text, is_html = change(_text(part), part.get_content_subtype() == "html")
        _retype(part, "text/html" if is_html else "text/plain")
        part.set_payload(text, "utf-8")
    return _as_bytes(message)


def _text_parts(message: Message) -> list[Message]:
    return [part for part in message.walk() if part.get_content_maintype() == "text"]


def _text(part: Message) -> str:
    return decode_text(part.get_payload(decode=True), (part.get_content_charset() or "").encode())


def _as_html(text: str, is_html: bool) -> str:
    return text if is_html else f"<pre>{html.escape(text)}</pre>"


def _retype(part: Message, media_type: str) -> None:
    del part["Content-Type"], part["Content-Transfer-Encoding"]
    part["Content-Type"] = media_type


def _as_bytes(message: Message) -> bytes:
    return message.as_bytes(policy=message.policy.clone(max_line_length=0))
