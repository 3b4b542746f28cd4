"""The text, links and images that an HTML part shows."""

import re
from functools import cached_property
from itertools import islice

from msgspec import Struct

from filterd.message import tags
from filterd.message.elements import OpenElements
from filterd.message.folding import END_OF_OVERRIDE, RIGHT_TO_LEFT, fold
from filterd.message.limits import MAX_HTML_TAGS, MAX_LINKS, MAX_STYLE_CHARACTERS
from filterd.message.looks import BLANK, DISPUTED, GONE, PLAIN, SEEN, UNKNOWN, Look, look_of
from filterd.message.memo import remembered
from filterd.message.sheet import Sheet, is_for_every_screen
from filterd.message.tags import BLOCKS, read_tag, unescape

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
_LITERAL = frozenset({"textarea", "xmp", "plaintext"})
_DOCTYPE = re.compile(r"\s*+<!doctype html(?![^>]*?(?:transitional//en\"\s*>|3\.2))", re.IGNORECASE)
_TEMPLATE = re.compile(r"<[tT](?i:emplate)")
_HREF = re.compile(r"""href=["']?([^\s"'>]++)""")
# A picture written into its tag must not use up the budget for styles.
_LONGEST_LINE_BREAK = 2000
_LINK_TEXT_PIECES = 50
_LINK_TEXT_CHARACTERS = 500
# What working out one look, or reading one character of a sheet, costs in characters of style.
_LOOK_COST, _SHEET_COST = 60, 4


class Link(Struct, frozen=True):
    target: str
    text: str


class Page(Struct, frozen=True):
    """The texts still hold their character references.

    Many clients show what is `disputed`. Few show what an element left open has `swallowed`.
    """

    seen: str
    disputed: str
    swallowed: str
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


class _Looks(dict[tuple[str, Look], Look]):
    """Those of one page, by start tag and parent."""

    def __init__(self, budget: Budget, has_quirks: bool) -> None:
        self.sheet = Sheet()
        self._has_quirks = has_quirks
        self._budget = budget

    def __missing__(self, key: tuple[str, Look]) -> Look:
        written, parent = key
        if parent.removal == GONE:
            return parent
        budget, sheet = self._budget, self.sheet
        budget.style -= len(written) + _LOOK_COST + sheet.work
        sheet.work = 0
        if budget.style <= 0:
            return UNKNOWN
        look = self[key] = look_of(written, parent, sheet, self._has_quirks)
        return look


class _Reader:
    def __init__(self, markup: str, budget: Budget) -> None:
        self._markup = markup
        self._budget = budget
        self._looks = _Looks(budget, has_quirks=not _DOCTYPE.match(markup, 0, 500))
        self._open = OpenElements(self._looks)
        self._seen = [_BREAK]
        self._disputed: list[str] = []
        self._swallowed: list[str] = []
        self._hidden: list[str] = []
        self._links: list[Link] = []
        self._link: tuple[str, int] | None = None
        self._images = 0

    def page(self) -> Page:
        self._read(self._markup, tags.MARKUP)
        self._end_link()
        seen, disputed, swallowed = map("".join, (self._seen, self._disputed, self._swallowed))
        return Page(seen, disputed, swallowed, " ".join(self._hidden), self._links, self._images)

    def _read(self, markup: str, pattern: re.Pattern[str]) -> None:
        pieces = pattern.split(markup, self._budget.tags) if self._budget.tags else [markup]
        self._budget.tags -= len(pieces) // 4
        rest = ""
        if not self._budget.tags:
            rest, pieces[-1] = pieces[-1], ""
        for element in filter(None, pieces[3::4]):
            self._read_sheet(element)
        if not self._open.places["body"]:
            self._open.push("html", "html")
            self._open.push("body", "body")
        self._walk(pieces)
        if rest:
            self._end_link()
            self._seen.append(tags.without_tags(rest))
            targets = islice(_HREF.finditer(rest), max(self._budget.links - len(self._links), 0))
            self._links += [Link(target[1], "") for target in targets]

    def _walk(self, pieces: list[str]) -> None:
        """The commonest cases come first, since this loop is most of what HTML costs."""
        elements, seen = self._open, self._seen
        places, push, pop = elements.places, elements.push, elements.pop
        in_svg, in_math = places["svg"], places["math"]
        stream = iter(["", "", "", *pieces])
        for written, tag, raw, text in zip(stream, stream, stream, stream, strict=True):
            if tag:
                role, tag = _role_of(tag)
                if role >= _END:
                    top = elements.top
                    if role == _END_BLOCK:
                        if seen[-1] is not _BREAK and (places[tag] or tag == "p"):
                            self._break(top.look if top.tag == tag else PLAIN)
                    elif tag == "a":
                        self._end_link()
                    if top.tag == tag:
                        pop()
                    else:
                        elements.end(tag)
                elif in_svg or in_math:
                    self._start_in_foreign(tag, written)
                elif role == _START:
                    push(tag, written)
                elif role == _START_BLOCK:
                    if elements.start_block(tag, written) and seen[-1] is not _BREAK:
                        self._break(elements.top.look)
                else:
                    self._start_special(tag, written)
            elif raw:
                self._raw_text(raw, is_foreign=bool(in_svg or in_math))
            if text and not (seen[-1] is _BREAK and text.isspace()):
                self._text(text)

    def _start_special(self, tag: str, written: str) -> None:
        elements = self._open
        if tag in _LINE_BREAKS:
            self._images += tag == "img"
            if self._seen[-1] is not _BREAK:
                look = self._looks[written[:_LONGEST_LINE_BREAK], elements.top.text_look]
                if look.removal != GONE:
                    self._seen.append(_BREAK)
        elif tag == "a":
            if elements.places["a"]:
                elements.end("a")
            self._end_link()
            elements.push(tag, written)
            if len(self._links) < self._budget.links and elements.top.look.removal != GONE:
                self._link = written, len(self._seen)
        elif tag in ("html", "body"):
            if len(written) > len(tag) and len(elements.places[tag]) < 2:
                elements.push(tag, written)
        elif tag not in _IGNORED and not (tag in _FOREIGN and written.endswith("/")):
            elements.push(tag, written)

    def _start_in_foreign(self, tag: str, written: str) -> None:
        """Inside SVG and MathML a tag may close itself, and an HTML tag ends them."""
        if tag in _LEAVES_FOREIGN:
            while place := self._open.innermost(*_FOREIGN):
                self._open.close_from(place)
            self._walk(["", written, tag, "", ""])
        elif not written.endswith("/"):
            self._start_special(tag, written)

    def _raw_text(self, element: str, is_foreign: bool) -> None:
        tag, written, content = _parts_of(element)
        if is_foreign:
            self._start_in_foreign(tag, written)
            self._read(content, tags.MARKUP_WITHOUT_RAW_TEXT)
        elif tag in _LITERAL:
            self._open.push(tag, written)
            self._text(content)
        elif self._markup.endswith(element):
            # Left open, it swallows the page in a browser, but not in every client.
            self._open.push("noscript", "noscript")
            before = len(self._disputed)
            self._read(content, tags.MARKUP_WITHOUT_RAW_TEXT)
            self._swallowed += self._disputed[before:]
            del self._disputed[before:]

    def _read_sheet(self, element: str) -> None:
        if element[:5].lower() != "style":
            return
        self._budget.style -= _SHEET_COST * len(element) + _LOOK_COST
        if self._budget.style > 0:
            _tag, written, content = _parts_of(element)
            attributes = read_tag(written)[1]
            is_sure = (
                is_for_every_screen(attributes.get("media", ""))
                and attributes.get("type", "").lower() in ("", "text/css")
                and not self._has_template
            )
            self._looks.sheet.add(content, is_sure)

    @cached_property
    def _has_template(self) -> bool:
        return _TEMPLATE.search(self._markup) is not None

    def _text(self, text: str) -> None:
        look = self._open.top.text_look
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
        (written, start), self._link = self._link, None
        if (target := tags.link_target(written)) is not None:
            text = "".join(self._seen[start : start + _LINK_TEXT_PIECES]).strip()
            text = " ".join(fold(unescape(text[:_LINK_TEXT_CHARACTERS])).split())
            self._links.append(Link(target, text))


@remembered(100_000)
def _role_of(tag: str) -> tuple[int, str]:
    tag = tag.lower()
    if tag in _SPECIAL:
        return _START_BLOCK if tag in BLOCKS else _START_SPECIAL, tag
    if tag[0] != "/":
        return _START, tag
    return _END_BLOCK if tag[1:] in BLOCKS else _END, tag[1:]


def _parts_of(element: str) -> tuple[str, str, str]:
    written, tag, content = tags.RAW_ELEMENT.findall(element)[0]
    return tag.lower(), written, content
