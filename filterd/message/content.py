"""Decide which of a message's parts, and which of their text, a person reads."""

import re
from itertools import islice

from msgspec import Struct

from filterd.message.decoding import decode_text, decode_transfer
from filterd.message.html import Link, read_html
from filterd.message.limits import MAX_LINKS, MAX_TEXT_CHARACTERS, Budget
from filterd.message.mime import HTML, PLAIN, Part
from filterd.message.visible import readable

# It starts at the colon, since a search skips ahead only to letters of one case.
_URL = re.compile(r"://(?:(?<=((?i:https))://)|(?<=((?i:http))://))[^\s<>\"']+")
# Not after a signature's dashes. The next line repeats the marks of a quotation.
_SOFT_BREAK = re.compile(r" (?<!\n-- )\r?\n>*+ ?")
_WORD = re.compile(r"\w")
# A message that says less than this to everyone says the rest to some clients only.
# Less than this for some clients, beside more for all, is a preview or a button.
_LITTLE_TEXT = 100


class Content(Struct):
    text: str = ""
    links: list[Link] = []
    has_html: bool = False
    images: int = 0
    disguises: int = 0

    def add(self, shown: tuple[str, int]) -> None:
        text, disguises = shown
        self.text = f"{self.text} {text}".strip()[:MAX_TEXT_CHARACTERS]
        self.disguises += disguises


def read_content(parts: list[Part]) -> Content:
    """Nobody sends a message that shows nothing. If we find one, all that it holds is read."""
    inline = [part for part in parts if part.is_text and not part.is_attachment]
    content, hidden = _read_parts(inline)
    if not (_WORD.search(content.text) or content.images) and all(part.is_text for part in parts):
        content.add(readable(hidden, MAX_TEXT_CHARACTERS))
        if not content.text and len(inline) < len(parts):
            return _read_parts(parts)[0]
    return content


def _read_parts(parts: list[Part]) -> tuple[Content, str]:
    """Also return the hidden text."""
    content, budget = Content(), Budget()
    disputed, swallowed, hidden = [], [], []
    later_bytes = sum([len(part.body) for part in parts])
    for part in parts:
        later_bytes -= len(part.body)
        # A long part in front leaves room for those behind it.
        room = MAX_TEXT_CHARACTERS - len(content.text)
        room -= min(room // 2, 2 * later_bytes)
        text = _decoded(part)
        if part.media_type == HTML:
            page = read_html(text, budget)
            content.add(readable(page.seen, room))
            content.links += page.links
            content.has_html = True
            content.images += page.images
            disputed.append(page.disputed)
            swallowed.append(page.swallowed)
            hidden.append(page.hidden)
        else:
            content.add(readable(text, room))
            urls = islice(_URL.finditer(text), budget.links)
            content.links += [Link((url[1] or url[2]) + url[0], "") for url in urls]
        budget.links = MAX_LINKS - len(content.links)
    says_little = len(content.text) < _LITTLE_TEXT
    if doubted := " ".join(disputed + swallowed if says_little else disputed).strip():
        shown = readable(doubted, MAX_TEXT_CHARACTERS)
        if says_little or len(shown[0]) >= _LITTLE_TEXT:
            content.add(shown)
    return content, " ".join(hidden)


def _decoded(part: Part) -> str:
    data = decode_transfer(part.body, part.headers.keyword(b"content-transfer-encoding"))
    text = decode_text(data, part.headers.parameter(b"content-type", b"charset"))
    return _SOFT_BREAK.sub("", text) if _has_added_spaces(part) else text


def _has_added_spaces(part: Part) -> bool:
    """Flowed text may be broken inside a word or a link, by a space and a line end (RFC 3676)."""
    is_flowed = part.media_type == PLAIN and b"flowed" in part.headers.get(b"content-type").lower()
    return is_flowed and part.headers.parameter(b"content-type", b"delsp").lower() == b"yes"
