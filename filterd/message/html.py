"""The text, links and images that an HTML part shows."""

import re
from functools import cached_property
from itertools import islice

from msgspec import Struct

from filterd.message import tags
from filterd.message.css import Sheet, is_for_every_screen
from filterd.message.elements import OpenElements
from filterd.message.folding import END_OF_OVERRIDE, RIGHT_TO_LEFT, fold
from filterd.message.limits import MAX_HTML_TAGS, MAX_LINKS, MAX_STYLE_CHARACTERS
from filterd.message.looks import (
    BLANK,
    DISPUTED,
    GONE,
    HIDING_TAGS,
    PLAIN,
    SEEN,
    UNKNOWN,
    Look,
    look_of,
)
from filterd.message.screen import might_hide
from filterd.message.tags import BLOCKS, read_attributes, unescape

_BREAK = "\n"
_LINE_BREAKS = frozenset({"br", "hr", "img", "/br"})
_IGNORED = frozenset(
    "area base basefont bgsound col colgroup embed frame head input keygen link meta param source"
    " track wbr /body /html".split()
)
_FOREIGN = ("svg", "math")
_LEAVES_FOREIGN = BLOCKS | frozenset("b big br code em font hr i img small span strong u".split())
_SPECIAL = BLOCKS | _LINE_BREAKS | _IGNORED | {"a", "body", "html", *_FOREIGN}
_START, _START_BLOCK, _START_SPECIAL, _END, _END_BLOCK = range(5)
_CLASS_OR_ID = re.compile(r"""(?:class|id)\s*+=\s*+["']?([^"']*+)""")
_LITERAL = frozenset({"textarea", "xmp", "plaintext"})
_DOCTYPE = re.compile(r"\s*+<!doctype html(?![^>]*?(?:transitional//en\"\s*>|3\.2))", re.IGNORECASE)
_TEMPLATE = re.compile(r"<[tT](?i:emplate)")
_HREF = re.compile(r"""href=["']?([^\s"'>]++)""")
_LINK_TEXT_PIECES = 50
_LINK_TEXT_CHARACTERS = 500
# What working out one look, or reading one character of a sheet, costs in characters of style.
_LOOK_COST, _SHEET_COST = 60, 4


class Link(Struct, frozen=True):
    target: str
    text: str


class Page(Struct, frozen=True):
    """The three texts still hold their character references."""

    seen: str
    disputed: str
    hidden: str
    links: list[Link]
    images: int


class Budget(Struct):
    """What is left for all the HTML of one message. Past it, text counts as seen."""

    links: int = MAX_LINKS
    tags: int = MAX_HTML_TAGS
    style: int = MAX_STYLE_CHARACTERS


def read_html(markup: str, budget: Budget) -> Page:
    return _Reader(markup, budget).page()


class _Reader:
    def __init__(self, markup: str, budget: Budget) -> None:
        self._markup = markup
        self._budget = budget
        self._has_quirks = not _DOCTYPE.match(markup, 0, 500)
        self._sheet = Sheet()
        self._looks: dict[tuple[str, str, int], Look] = {}
        self._open = OpenElements(self._look_of)
        self._open.suspects |= HIDING_TAGS
        self._seen = [_BREAK]
        self._disputed: list[str] = []
        self._hidden: list[str] = []
        self._links: list[Link] = []
        self._link: tuple[str, int] | None = None
        self._images = 0

    def page(self) -> Page:
        self._read(self._markup, tags.MARKUP)
        self._end_link()
        # It points back at us, and the garbage collector would be slow to notice.
        del self._open
        texts = "".join(self._seen), "".join(self._disputed), " ".join(self._hidden)
        return Page(*texts, self._links, self._images)

    def _read(self, markup: str, pattern: re.Pattern[str]) -> None:
        pieces = pattern.split(markup, self._budget.tags) if self._budget.tags else [markup]
        self._budget.tags -= len(pieces) // 4
        rest = ""
        if not self._budget.tags:
            rest, pieces[-1] = pieces[-1], ""
        for element in filter(None, pieces[3::4]):
            self._read_sheet(element)
        self._find_suspects(set(filter(None, pieces[2::4])))
        if not self._open.places["body"]:
            self._open.push("html", "")
            self._open.push("body", "")
        self._walk(pieces)
        if rest:
            self._end_link()
            self._seen.append(tags.without_tags(rest))
            targets = islice(_HREF.finditer(rest), max(self._budget.links - len(self._links), 0))
            self._links += [Link(target[1], "") for target in targets]

    def _find_suspects(self, attributes: set[str]) -> None:
        suspects, named = self._open.suspects, self._sheet.suspects
        suspects.update(filter(might_hide, attributes))
        if named:
            suspects.update([one for one in attributes if not named.isdisjoint(_names_in(one))])
            if "*" in named:
                self._open.suspect_depth = -1

    def _walk(self, pieces: list[str]) -> None:
        """The commonest cases come first, since this loop is most of what HTML costs."""
        elements, seen = self._open, self._seen
        opened, places, push, pop = elements.tags, elements.places, elements.push, elements.pop
        in_svg, in_math = places["svg"], places["math"]
        stream = iter(["", "", "", *pieces])
        for tag, attributes, raw, text in zip(stream, stream, stream, stream, strict=True):
            if tag:
                role, tag = _ROLES.get(tag) or _role_of(tag.lower())
                if role >= _END:
                    if role == _END_BLOCK:
                        if seen[-1] is not _BREAK and (places[tag] or tag == "p"):
                            self._break(elements.look() if opened[-1] == tag else PLAIN)
                    elif tag == "a":
                        self._end_link()
                    if opened[-1] == tag:
                        pop()
                    else:
                        elements.end(tag)
                elif in_svg or in_math:
                    self._start_in_foreign(tag, attributes)
                elif role == _START:
                    push(tag, attributes)
                elif role == _START_BLOCK:
                    if elements.start_block(tag, attributes) and seen[-1] is not _BREAK:
                        self._break(elements.look())
                else:
                    self._start_special(tag, attributes)
            elif raw:
                self._raw_text(raw, is_foreign=bool(in_svg or in_math))
            if text and not (seen[-1] is _BREAK and text.isspace()):
                if elements.suspect_depth:
                    self._text(text)
                else:
                    seen.append(text)

    def _start_special(self, tag: str, attributes: str) -> None:
        elements = self._open
        if tag in _LINE_BREAKS:
            self._images += tag == "img"
            if self._seen[-1] is not _BREAK:
                look = elements.text_look()
                is_styled = attributes in elements.suspects
                if (self._look_of(tag, attributes, look) if is_styled else look).removal != GONE:
                    self._seen.append(_BREAK)
        elif tag == "a":
            if elements.places["a"]:
                elements.end("a")
            self._end_link()
            elements.push(tag, attributes)
            if len(self._links) < self._budget.links and elements.look().removal != GONE:
                self._link = attributes, len(self._seen)
        elif tag in ("html", "body"):
            if attributes and len(elements.places[tag]) < 2:
                elements.push(tag, attributes)
        elif tag not in _IGNORED and not (tag in _FOREIGN and attributes.endswith("/")):
            elements.push(tag, attributes)

    def _start_in_foreign(self, tag: str, attributes: str) -> None:
        """Inside SVG and MathML a tag may close itself, and an HTML tag ends them."""
        if tag in _LEAVES_FOREIGN:
            while place := self._open.innermost(*_FOREIGN):
                self._open.close_from(place)
            self._walk(["", tag, attributes, "", ""])
        elif not attributes.endswith("/"):
            self._start_special(tag, attributes)

    def _raw_text(self, element: str, is_foreign: bool) -> None:
        tag, attributes, content = _parts_of(element)
        self._find_suspects({attributes} - {""})
        if is_foreign:
            self._start_in_foreign(tag, attributes)
            self._read(content, tags.MARKUP_WITHOUT_RAW_TEXT)
        elif tag in _LITERAL:
            self._open.push(tag, attributes)
            self._text(content)
        elif self._markup.endswith(element):
            # Left open, it swallows the page in a browser, but not in every client.
            self._open.push("noscript", "")
            self._read(content, tags.MARKUP_WITHOUT_RAW_TEXT)

    def _read_sheet(self, element: str) -> None:
        if element[:5].lower() != "style":
            return
        self._budget.style -= _SHEET_COST * len(element) + _LOOK_COST
        if self._budget.style > 0:
            _tag, written, content = _parts_of(element)
            attributes = read_attributes(written)
            is_sure = (
                is_for_every_screen(attributes.get("media", ""))
                and attributes.get("type", "").lower() in ("", "text/css")
                and not self._has_template
            )
            self._sheet.add(content, is_sure)
            self._open.suspects |= self._sheet.suspects

    @cached_property
    def _has_template(self) -> bool:
        return _TEMPLATE.search(self._markup) is not None

    def _text(self, text: str) -> None:
        look = self._open.text_look()
        if look.sight == SEEN:
            is_reversed = look.is_reversed
            self._seen.append(f"{RIGHT_TO_LEFT}{text}{END_OF_OVERRIDE}" if is_reversed else text)
        elif look.sight == DISPUTED:
            self._disputed.append(text)
        else:
            self._hidden.append(text)
            if look.sight == BLANK:
                self._seen.append(_BREAK)

    def _break(self, look: Look) -> None:
        if look.removal != GONE and not look.is_inline:
            self._seen.append(_BREAK)

    def _end_link(self) -> None:
        if not self._link:
            return
        (attributes, start), self._link = self._link, None
        if (target := tags.link_target(attributes)) is not None:
            text = "".join(self._seen[start : start + _LINK_TEXT_PIECES]).strip()
            text = " ".join(fold(unescape(text[:_LINK_TEXT_CHARACTERS])).split())
            self._links.append(Link(target, text))

    def _look_of(self, tag: str, attributes: str, parent: Look) -> Look:
        key = tag, attributes, id(parent)
        if look := self._looks.get(key):
            return look
        budget, sheet = self._budget, self._sheet
        budget.style -= len(attributes) + _LOOK_COST + sheet.work
        sheet.work = 0
        if budget.style <= 0:
            return UNKNOWN
        look = self._looks[key] = look_of(tag, attributes, parent, sheet, self._has_quirks)
        return look


def _role_of(tag: str) -> tuple[int, str]:
    if tag in _SPECIAL:
        return _START_BLOCK if tag in BLOCKS else _START_SPECIAL, tag
    if tag[0] != "/":
        return _START, tag
    return _END_BLOCK if tag[1:] in BLOCKS else _END, tag[1:]


_ROLES = {
    spelling: _role_of(spelling.lower())
    for tag in (*_SPECIAL, *_LEAVES_FOREIGN)
    for spelling in (tag, tag.upper(), f"/{tag}", f"/{tag.upper()}")
}


def _names_in(attributes: str) -> list[str]:
    """Its classes and id, among other words."""
    attributes = attributes.lower()
    return " ".join(_CLASS_OR_ID.findall(attributes)).split()


def _parts_of(element: str) -> tuple[str, str, str]:
    tag, attributes, content = tags.RAW_ELEMENT.findall(element)[0]
    return tag.lower(), attributes, content
