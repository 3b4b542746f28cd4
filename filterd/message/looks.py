"""Whether an element's text can be seen. What we cannot work out counts as seen."""

import re
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import astuple

from filterd.message import boxes, colours
from filterd.message.boxes import BLANK, GONE, LEAST_PIXELS, NORMAL_PIXELS, SEEN, read_length
from filterd.message.colours import Colour, is_lost_on, painted, read_colour
from filterd.message.css import declarations

BODY_INK = "body"

_LEAST_OPACITY = 0.1
_ON_SCREEN = range(-500, 3000)
_INHERITED = frozenset({"inherit", "unset", "currentcolor"})
_FADED = re.compile(r"(?<!\S)opacity\( *+([^ )]++)")
_IS_BLOCK = dict.fromkeys(["block", "flex", "grid", "list-item", "table"], True) | {"inline": False}
_LONGEST_REMEMBERED = 500


class Look(Struct, frozen=True, cache_hash=True, gc=False):
    """`sight` follows from the rest. No child can undo `removal`.

    `is_block` is not inherited, and is None where the tag decides.
    """

    sight: int = SEEN
    removal: int = SEEN
    is_invisible: bool = False
    opacity: float = 1
    pixels: float = NORMAL_PIXELS
    shift: float = 0
    ink: Colour | None = colours.BLACK
    ground: Colour | None = colours.WHITE
    body_ink: Colour | None = colours.BLACK
    is_reversed: bool = False
    is_block: bool | None = None


PLAIN = Look()
UNKNOWN = Look(ink=None, ground=None, body_ink=None)


def look_of(tag: str, style: str, parent: Look) -> Look:
    return (_remembered if len(style) < _LONGEST_REMEMBERED else _styled)(tag, style, parent)


def _styled(tag: str, joined: str, parent: Look) -> Look:
    inherited = astuple(parent)[1:-1]
    removal, is_invisible, opacity, pixels, shift, ink, ground, body_ink, is_reversed = inherited
    style = declarations(joined)
    display = style.get("display", "")
    if display == "none":
        removal = GONE
    elif not boxes.REMOVING_PROPERTIES.isdisjoint(style):
        removal = max(removal, boxes.removal_of(tag, style))
    if (value := style.get("visibility")) and value not in _INHERITED:
        is_invisible = value in ("hidden", "collapse")
    if value := style.get("opacity"):
        opacity *= _share(value)
    if faded := "filter" in style and _FADED.search(style["filter"]):
        opacity *= _share(faded[1])
    if (value := style.get("font-size")) and value not in _INHERITED:
        pixels = read_length(value, pixels, NORMAL_PIXELS)
        pixels = min(pixels, 1000) if pixels >= 0 else parent.pixels
    if not boxes.MOVING_PROPERTIES.isdisjoint(style):
        shift += boxes.shift_of(tag, style)
    if (value := style.get("color")) and value not in _INHERITED:
        ink = body_ink if value == BODY_INK else read_colour(value)
        if tag in ("html", "body"):
            body_ink = ink
    if (value := style.get("background-color")) and value != "inherit":
        ground = painted(ink if value == "currentcolor" else read_colour(value), ground)
    if style.get("background-image", "none") != "none":
        ground = None
    if style.get("text-shadow", "none") != "none" or style.get("background-clip") == "text":
        ink = None
    if "unicode-bidi" in style:
        is_reversed = "override" in style["unicode-bidi"] and style.get("direction") == "rtl"
    sight = removal
    if pixels < LEAST_PIXELS or int(shift) not in _ON_SCREEN:
        sight = GONE
    elif is_invisible or opacity <= _LEAST_OPACITY or is_lost_on(ink, ground):
        sight = max(sight, BLANK)
    passed_on = removal, is_invisible, opacity, pixels, shift, ink, ground, body_ink, is_reversed
    return Look(sight, *passed_on, is_block=_IS_BLOCK.get(display))


_remembered = lru_cache(8192)(_styled)


def _share(value: str) -> float:
    return min(max(read_length(value, 1, 1), 0), 1)
