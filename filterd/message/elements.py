"""Which elements are open, by the HTML standard's main rules for mending bad markup.

No tree is built, and no tag costs a search of the open ones, so depth needs no limit.
"""

from collections import defaultdict
from collections.abc import Mapping

from msgspec import Struct

from filterd.message.looks import PLAIN, Look
from filterd.message.tags import BLOCKS, TABLE_PARTS

_FORMATTING = frozenset("a b big code em font i nobr s small strike strong tt u".split())
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_SECTIONS = ("table", "tbody", "thead", "tfoot")
_TABLE_FRAME = frozenset({*_SECTIONS, "tr"})
_PARENTS = dict.fromkeys(TABLE_PARTS, ("table",)) | {
    "tr": _SECTIONS,
    "td": (*_SECTIONS, "tr"),
    "th": (*_SECTIONS, "tr"),
}
# A start tag ends an open one of these, unless one of those stands between.
_ENDS = {
    "li": (("li",), ("ul", "ol", "table")),
    "dd": (("dd", "dt"), ("dl", "table")),
    "dt": (("dd", "dt"), ("dl", "table")),
    "option": (("option",), ("table",)),
    "button": (("button",), ("table",)),
}
_MOST_MENDED = 8


class Element(Struct, gc=False):
    """What stands in a table but in no cell is shown in front of it, and so has `text_look`."""

    tag: str
    written: str
    look: Look
    text_look: Look


class OpenElements:
    """`places` has the depths at which each tag is open. `looks` is by start tag and parent."""

    def __init__(self, looks: Mapping[tuple[str, Look], Look]) -> None:
        self.top = Element("", "", PLAIN, PLAIN)
        self.places: defaultdict[str, list[int]] = defaultdict(list)
        self._stack = [self.top]
        self._looks = looks

    def push(self, tag: str, written: str) -> None:
        top, stack = self.top, self._stack
        look = self._looks[written, top.look if tag in TABLE_PARTS else top.text_look]
        self.top = top = Element(tag, written, look, top.text_look if tag in _TABLE_FRAME else look)
        self.places[tag].append(len(stack))
        stack.append(top)

    def pop(self) -> None:
        self.places[self._stack.pop().tag].pop()
        self.top = self._stack[-1]

    def start_block(self, tag: str, written: str) -> bool:
        """Open it, once what it ends has ended. A table's parts mean nothing outside one."""
        if tag in TABLE_PARTS:
            if self.top.tag not in _PARENTS[tag]:
                if not (parent := self.innermost(*_PARENTS[tag])):
                    return False
                self.close_from(parent + 1)
        else:
            if tag in _ENDS:
                ended, shields = _ENDS[tag]
                if (place := self.innermost(*ended)) > self.innermost(*shields):
                    self._close_block(place)
            elif tag == "table" and self.top.tag in _TABLE_FRAME:
                self.end("table")
            elif tag in _HEADINGS and self.top.tag in _HEADINGS:
                self.pop()
            if self.places["p"]:
                self.end("p")
        self.push(tag, written)
        return True

    def end(self, tag: str) -> None:
        """An end tag that need not match the innermost element."""
        if not self.places[tag] and tag not in _HEADINGS:
            return
        place = self.innermost(*_HEADINGS) if tag in _HEADINGS else self.innermost(tag)
        if not place or (place < self.innermost("table") and tag != "template"):
            return
        if tag in TABLE_PARTS or tag in ("table", "template", "svg", "math"):
            self.close_from(place)
        elif (
            tag in BLOCKS
            or len(self._stack) - place > _MOST_MENDED
            or BLOCKS.isdisjoint([element.tag for element in self._stack[place:]])
        ):
            self._close_block(place)
        elif tag in _FORMATTING:
            # The blocks inside it stay open, and lose its style.
            self._close_around(place, self._stack[place + 1 :])

    def innermost(self, *tags: str) -> int:
        """The depth of the innermost open element with one of these tags, or 0."""
        depth = 0
        for tag in tags:
            if (places := self.places[tag]) and places[-1] > depth:
                depth = places[-1]
        return depth

    def close_from(self, place: int) -> None:
        while len(self._stack) > place:
            self.pop()

    def _close_block(self, place: int) -> None:
        """Formatting that was left open inside goes on after it."""
        inside = self._stack[max(place + 1, len(self._stack) - _MOST_MENDED // 2) :]
        styled = [
            one for one in inside if one.tag in _FORMATTING and len(one.written) > len(one.tag)
        ]
        self._close_around(place, styled)

    def _close_around(self, place: int, kept: list[Element]) -> None:
        self.close_from(place)
        for element in kept:
            self.push(element.tag, element.written)
