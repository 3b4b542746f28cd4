"""Which elements are open, by the HTML standard's main rules for mending bad markup.

No tree is built, and no tag costs a search of the open ones, so depth needs no limit.
"""

from bisect import insort
from collections import defaultdict
from collections.abc import Callable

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


class OpenElements:
    """Looks are worked out only when text needs them, so `_looks` may be the shorter list.

    `suspects` are the tags and attributes that might hide text. `suspect_depth` is that of the
    outermost open element with one, or 0.
    """

    def __init__(self, look_of: Callable[[str, str, Look], Look]) -> None:
        self.tags = [""]
        self.places: defaultdict[str, list[int]] = defaultdict(list)
        self.suspects: set[str] = set()
        self.suspect_depth = 0
        self._attributes = [""]
        self._looks = [PLAIN]
        self._look_of = look_of

    def look(self) -> Look:
        """That of the innermost element."""
        if not self.suspect_depth:
            return PLAIN
        looks, tags = self._looks, self.tags
        for depth in range(len(looks), len(tags)):
            tag = tags[depth]
            is_misplaced = tags[depth - 1] in _TABLE_FRAME and tag not in TABLE_PARTS
            parent = self._look_inside(depth - 1) if is_misplaced else looks[-1]
            looks.append(self._look_of(tag, self._attributes[depth], parent))
        return looks[-1]

    def text_look(self) -> Look:
        look = self.look()
        is_misplaced = self.suspect_depth and self.tags[-1] in _TABLE_FRAME
        return self._look_inside(len(self.tags) - 1) if is_misplaced else look

    def push(self, tag: str, attributes: str) -> None:
        depth = len(self.tags)
        if not self.suspect_depth and (attributes in self.suspects or tag in self.suspects):
            self.suspect_depth = depth
        self.places[tag].append(depth)
        self.tags.append(tag)
        self._attributes.append(attributes)

    def pop(self) -> None:
        depth = self.places[self.tags.pop()].pop()
        self._attributes.pop()
        if self.suspect_depth == depth:
            self.suspect_depth = 0
        if len(self._looks) > depth:
            self._looks.pop()

    def start_block(self, tag: str, attributes: str) -> bool:
        """Open it, once what it ends has ended. A table's parts mean nothing outside one."""
        if tag in TABLE_PARTS:
            if self.tags[-1] not in _PARENTS[tag]:
                if not (parent := self.innermost(*_PARENTS[tag])):
                    return False
                self.close_from(parent + 1)
        else:
            if tag in _ENDS:
                ended, shields = _ENDS[tag]
                if (place := self.innermost(*ended)) > self.innermost(*shields):
                    self._close_block(place)
            elif tag == "table" and self.tags[-1] in _TABLE_FRAME:
                self.end("table")
            elif tag in _HEADINGS and self.tags[-1] in _HEADINGS:
                self.pop()
            if self.places["p"]:
                self.end("p")
        self.push(tag, attributes)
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
            or len(self.tags) - place > _MOST_MENDED
            or BLOCKS.isdisjoint(self.tags[place:])
        ):
            self._close_block(place)
        elif tag in _FORMATTING:
            # The blocks inside it stay open, and lose its style.
            self.places[tag].pop()
            insort(self.places[""], place)
            self.tags[place] = self._attributes[place] = ""
            del self._looks[place:]

    def innermost(self, *tags: str) -> int:
        """The depth of the innermost open element with one of these tags, or 0."""
        depth = 0
        for tag in tags:
            if (places := self.places[tag]) and places[-1] > depth:
                depth = places[-1]
        return depth

    def close_from(self, place: int) -> None:
        while len(self.tags) > place:
            self.pop()

    def _close_block(self, place: int) -> None:
        """Formatting that was left open inside goes on after it."""
        inside = range(max(place + 1, len(self.tags) - _MOST_MENDED // 2), len(self.tags))
        carried = [
            (self.tags[depth], self._attributes[depth])
            for depth in inside
            if self._attributes[depth] and self.tags[depth] in _FORMATTING
        ]
        self.close_from(place)
        for tag, attributes in carried:
            self.push(tag, attributes)

    def _look_inside(self, depth: int) -> Look:
        """What stands in a table but in no cell is shown in front of the table."""
        while self.tags[depth] in _TABLE_FRAME:
            depth -= 1
        return self._looks[depth]
