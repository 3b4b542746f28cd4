"""Where on the page an element stands, and how it looks. Only those asked about are worked out."""

from msgspec import Struct
from turbohtml import Document, Element, Node

from filterd.message.css import read_style
from filterd.message.implied import (
    STYLED_TAGS,
    STYLING_ATTRIBUTES,
    TABLE_WITH_QUIRKS,
    implied_style,
)
from filterd.message.limits import Budget
from filterd.message.looks import GONE, PLAIN, UNKNOWN, Look, look_of
from filterd.message.memo import remembered
from filterd.message.sheet import Sheet
from filterd.message.tags import BLOCKS

# What working out one look costs, in characters of style.
_LOOK_COST = 40

Position = tuple[int, int]

_read_inline = remembered(1_000_000)(read_style)


class Place(Struct, frozen=True, gc=False):
    """`block` and `link` are the innermost ones around the element, or itself.

    A link is known by where it was written, since one left open is copied into each later block.
    """

    look: Look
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
        self._marked = set(root.select(STYLING_ATTRIBUTES))
        self._sheet, self._budget, self._has_quirks = sheet, budget, has_quirks

    def __missing__(self, element: Element) -> Place:
        """This loop is most of what HTML costs."""
        budget, sheet, marked = self._budget, self._sheet, self._marked
        if budget.elements <= 0:
            return _PAST_THE_LIMIT
        unknown = [element]
        while (parent := unknown[-1].parent) not in self:
            unknown.append(parent)  # type: ignore[arg-type]  # All but elements are known.
        budget.elements -= len(unknown)
        place = self[parent]
        look, block, link = place.look, place.block, place.link
        while unknown:
            element = unknown.pop()
            tag = element.tag
            if look.removal == GONE:
                pass
            elif budget.style <= 0:
                look = UNKNOWN
            else:
                style = implied_style(element) if tag in STYLED_TAGS or element in marked else ""
                if sheet is not None:
                    style += sheet[tag, element.attr("class"), element.attr("id")]
                if inline := element.attr("style"):
                    budget.style -= len(inline)
                    style += _read_inline(inline)
                if tag == "table" and self._has_quirks:
                    style = TABLE_WITH_QUIRKS + style
                if style or look.is_inline:
                    budget.style -= len(style) + _LOOK_COST
                    look = look_of(tag, style, look)
            if tag in BLOCKS:
                if not look.is_inline:
                    block = element
            elif tag == "a":
                link = element.position
            place = self[element] = Place(look, block, link)
        return place
