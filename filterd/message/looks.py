"""Whether an element's text can be seen. What we cannot work out counts as seen."""

import re
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import astuple

from filterd.message import colours
from filterd.message.colours import Colour, is_lost_on, painted, read_colour
from filterd.message.css import Declarations, declarations
from filterd.message.tags import BLOCKS, TABLE_PARTS

# DISPUTED text is shown by some clients. BLANK text leaves a gap, and GONE text none.
SEEN, DISPUTED, BLANK, GONE = range(4)

_NORMAL_PIXELS = 16.0
_LEAST_PIXELS = 4
_LEAST_OPACITY = 0.1
_ON_SCREEN = range(-500, 3000)
_LENGTH = re.compile(r"([+-]?(?:\d{1,9}(?:\.\d*)?|\.\d+))([a-z]*|%)")
_PIXELS = {"": 1, "px": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 38, "mm": 3.8, "rem": 16}
_PIXELS |= {"vw": 10, "vh": 10}
_SHARES = {"em": 1, "%": 0.01, "ex": 0.5, "ch": 0.5}
BODY_INK = "body"
_INHERITED = frozenset({"inherit", "unset", "currentcolor"})
_NOTHING_LEFT = re.compile(
    r"rect\((?:[01](?:px)?[ ,]*+){4}\)|inset\((?:[5-9]\d|100)%\)|circle\(0(?:px|%)?\)"
)
_SCALED = re.compile(r"scale[xy]?\(([^)]*+)")
_TRANSLATED = re.compile(r"translate(?:[xy]|3d)?\(([^)]*+)")
_FADED = re.compile(r"(?<!\S)opacity\( *+([^ )]++)")
_LEAST_SCALE = 0.1
_OFFSETS = {"left": 1, "top": 1, "right": -1, "bottom": -1}
_BOX_MARGINS = "margin-top", "text-indent"
_BOX_PROPERTIES = frozenset(
    "clip clip-path content-visibility mso-hide overflow scale transform zoom".split()
)
_MOVING_PROPERTIES = frozenset({"margin-left", "position", "transform", "translate", *_BOX_MARGINS})
PAINTED_TAGS = TABLE_PARTS | {"table", "body", "marquee"}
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
    pixels: float = _NORMAL_PIXELS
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
    elif not _BOX_PROPERTIES.isdisjoint(style):
        removal = max(removal, _box_removal(tag, style))
    if (value := style.get("visibility")) and value not in _INHERITED:
        is_invisible = value in ("hidden", "collapse")
    if value := style.get("opacity"):
        opacity *= _share(value)
    if faded := "filter" in style and _FADED.search(style["filter"]):
        opacity *= _share(faded[1])
    if (value := style.get("font-size")) and value not in _INHERITED:
        pixels = _length(value, pixels, _NORMAL_PIXELS)
        pixels = min(pixels, 1000) if pixels >= 0 else parent.pixels
    if not _MOVING_PROPERTIES.isdisjoint(style):
        shift += _shift(tag, style)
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
    if pixels < _LEAST_PIXELS or int(shift) not in _ON_SCREEN:
        sight = GONE
    elif is_invisible or opacity <= _LEAST_OPACITY or is_lost_on(ink, ground):
        sight = max(sight, BLANK)
    passed_on = removal, is_invisible, opacity, pixels, shift, ink, ground, body_ink, is_reversed
    return Look(sight, *passed_on, is_block=_IS_BLOCK.get(display))


_remembered = lru_cache(8192)(_styled)


def _box_removal(tag: str, style: Declarations) -> int:
    if _NOTHING_LEFT.fullmatch(style.get("clip-path", "")):
        return GONE
    if _NOTHING_LEFT.fullmatch(style.get("clip", "")):
        return GONE if _is_taken_out(style) else DISPUTED
    is_cut = style.get("overflow") in ("hidden", "clip", "auto", "scroll")
    scales = _arguments(style, "scale", _SCALED)
    if (
        (is_cut and _has_no_room(style))
        or any(abs(_length(scale, 1, 1)) < _LEAST_SCALE for scale in scales)
        or style.get("content-visibility") == "hidden"
    ):
        return GONE if _is_box(tag, style) else DISPUTED
    # A child can set its lines and its zoom back. A zoom of 0 is taken for 1.
    is_flat = is_cut and style.get("line-height", "").startswith("0")
    is_tiny = 0 < _length(style.get("zoom", ""), 1, 1) < _LEAST_SCALE
    return DISPUTED if is_flat or is_tiny or style.get("mso-hide") == "all" else SEEN


def _is_taken_out(style: Declarations) -> bool:
    return style.get("position") in ("absolute", "fixed")


def _is_box(tag: str, style: Declarations) -> bool:
    """Sizes and transforms do nothing to text within a line."""
    is_block = tag in BLOCKS and tag not in PAINTED_TAGS
    return _is_taken_out(style) or ("block" in style["display"] if "display" in style else is_block)


def _arguments(style: Declarations, name: str, function: re.Pattern[str]) -> list[str]:
    """Across and down, of a property such as `scale` or of its function in `transform`."""
    found = function.fullmatch(style.get("transform", "").removesuffix(")"))
    return (found[1] if found else style.get(name, "")).replace(",", " ").split()[:2]


def _share(value: str) -> float:
    return min(max(_length(value, 1, 1), 0), 1)


def _has_no_room(style: Declarations) -> bool:
    def lengths(*names: str) -> list[float]:
        return [_length(style[name], 1000, 1000) for name in names if name in style]

    sizes = lengths("height", "max-height", "width", "max-width")
    is_propped_open = any(lengths("min-height", "padding-bottom"))
    return any(0 <= size < _LEAST_PIXELS for size in sizes) and not is_propped_open


def _shift(tag: str, style: Declarations) -> float:
    moves = [(1, style.get("margin-left", ""))]
    if style.get("position") in ("absolute", "fixed", "relative"):
        moves += [(sign, style.get(name, "")) for name, sign in _OFFSETS.items()]
    if _is_box(tag, style) or tag in PAINTED_TAGS:
        moves += [(1, style.get(name, "")) for name in _BOX_MARGINS]
        moves += [(1, way) for way in _arguments(style, "translate", _TRANSLATED)]
    return sum([sign * _length(way, _NORMAL_PIXELS, 0) for sign, way in moves if way])


@lru_cache(1024)
def _length(value: str, relative_to: float, unknown: float) -> float:
    found = _LENGTH.fullmatch(value)
    if not found:
        return unknown
    number, unit = float(found[1]), found[2]
    if unit in _SHARES:
        return number * _SHARES[unit] * relative_to
    return number * _PIXELS[unit] if unit in _PIXELS else unknown
