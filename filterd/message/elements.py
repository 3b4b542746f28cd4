"""Where on the page an element stands, and how it looks. Only those asked about are worked out."""

from msgspec import Struct
from turbohtml import Document, Element, Node

from filterd.message.boxes import GONE
from filterd.message.css import read_style
from filterd.message.implied import (
    STYLED_TAGS,
    STYLING_ATTRIBUTES,
    TABLE_WITH_QUIRKS,
    implied_style,
)
from filterd.message.limits import MAX_HTML_DEPTH, Budget
from filterd.message.looks import PLAIN, UNKNOWN, Look, look_of
from filterd.message.sheet import Sheet
from filterd.message.tags import BLOCKS

# What working out one look costs, in characters of style.
_LOOK_COST = 40
# One of these that is left open is copied into each later block, however long its attributes.
_FORMATTING = frozenset("a b big code em font i nobr s small strike strong tt u".split())

# Where a tag was written. Its copies have the same.
Position = tuple[int, int]


class Place(Struct, frozen=True, gc=False):
    """`block` and `link` are the innermost ones around the element, or itself."""

    look: Look
    depth: int = 0
    block: Element | None = None
    link: Position | None = None


_PAST_THE_LIMIT, _NOWHERE = Place(UNKNOWN), Place(Look(GONE, GONE))


class Places(dict[Node | None, Place]):
    def __init__(
        self, root: Document, sheet: Sheet | None, budget: Budget, has_quirks: bool
    ) -> None:
        self[root] = Place(PLAIN)
        for template in root.iter_elements("template"):
            self.update(dict.fromkeys([template, *template], _NOWHERE))
        self._formats: dict[Position, str] = {}
        self._marked = set(root.select(STYLING_ATTRIBUTES))
        self._sheet, self._budget, self._has_quirks = sheet, budget, has_quirks

    def __missing__(self, element: Element) -> Place:
        """This loop is most of what HTML costs."""
        budget = self._budget
        if budget.elements <= 0:
            return _PAST_THE_LIMIT
        unknown = [element]
        while (parent := unknown[-1].parent) not in self:
            unknown.append(parent)  # type: ignore[arg-type]  # All but elements are known.
        budget.elements -= len(unknown)
        place = self[parent]
        look, depth, block, link = place.look, place.depth, place.block, place.link
        while unknown:
            element = unknown.pop()
            tag = element.tag
            depth += 1
            position = element.position if tag in _FORMATTING else None
            if look.removal == GONE:
                pass
            elif budget.style <= 0 or depth > MAX_HTML_DEPTH:
                look = UNKNOWN
            else:
                if not position or (style := self._formats.get(position)) is None:
                    style = self._style_of(element, tag)
                    if position:
                        self._formats[position] = style
                if style or look.is_block is not None:
                    budget.style -= len(style) + _LOOK_COST
                    look = look_of(tag, style, look)
            if tag == "a":
                link = position
            if look.is_block or (tag in BLOCKS and look.is_block is None):
                block = element
            place = self[element] = Place(look, depth, block, link)
        return place

    def _style_of(self, element: Element, tag: str) -> str:
        style = TABLE_WITH_QUIRKS if tag == "table" and self._has_quirks else ""
        if tag in STYLED_TAGS or element in self._marked:
            style += implied_style(element)
        if self._sheet is not None:
            style += self._sheet[tag, element.attr("class"), element.attr("id")]
        if inline := element.attr("style"):
            self._budget.style -= len(inline)
            style += read_style(inline) if self._budget.style > 0 else ""
        return style
