"""What an element's box does to its text: cuts it off, shrinks it, or moves it off the screen."""

import re
from functools import lru_cache

from filterd.message.css import PROPPED, Declarations
from filterd.message.tags import BLOCKS, TABLE_PARTS

# DISPUTED text is shown by some clients. BLANK text leaves a gap, and GONE text none.
SEEN, DISPUTED, BLANK, GONE = range(4)

NORMAL_PIXELS, LEAST_PIXELS = 16.0, 4
# A style with none of these has no removal, or no shift.
REMOVING_PROPERTIES = frozenset(
    "clip clip-path content-visibility mso-hide overflow scale transform zoom".split()
)
MOVING_PROPERTIES = frozenset(
    "margin-left margin-top position text-indent transform translate".split()
)

_SCREEN_PIXELS = 1000
_LEAST_SCALE = 0.1
_LENGTH = re.compile(r"([+-]?(?:\d{1,9}(?:\.\d*)?|\.\d+))([a-z]*|%)")
_PIXELS = {"": 1, "px": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 38, "mm": 3.8, "rem": 16}
_PIXELS |= {"vw": 10, "vh": 10}
_SHARES = {"em": 1, "%": 0.01, "ex": 0.5, "ch": 0.5}
_NOTHING_LEFT = re.compile(
    r"rect\((?:[01](?:px)?[ ,]*+){4}\)|circle\(0(?:px|%)?\)"
    r"|inset\((?:[5-9]\d%|(?:0(?:px|%)? ){0,3}100%(?: 0(?:px|%)?){0,3})\)"
)
_SCALED = re.compile(r"scale[xy]?\(([^)]*+)")
_TRANSLATED = re.compile(r"translate(?:[xy]|3d)?\(([^)]*+)")
_BOX_DISPLAYS = "block", "flex", "flow-root", "grid", "inline-", "list-item", "table"


def removal_of(tag: str, style: Declarations) -> int:
    if _NOTHING_LEFT.fullmatch(style.get("clip-path", "")):
        return GONE
    if _NOTHING_LEFT.fullmatch(style.get("clip", "")):
        return GONE if _is_taken_out(style) else DISPUTED
    if any(abs(read_length(s, 1, 1)) < _LEAST_SCALE for s in _arguments(style, "scale", _SCALED)):
        return GONE if _is_box(tag, style) else DISPUTED
    is_cut = style.get("overflow") in ("hidden", "clip", "auto", "scroll")
    if (is_cut and _has_no_room(style)) or style.get("content-visibility") == "hidden":
        # A table grows to fit what it holds.
        is_table = tag == "table" or tag in TABLE_PARTS
        is_table = "table" in style["display"] if "display" in style else is_table
        return GONE if _is_box(tag, style) and not is_table else DISPUTED
    # A child can set its lines and its zoom back. A zoom of 0 is taken for 1.
    is_flat = is_cut and style.get("line-height") == "0"
    is_tiny = 0 < read_length(style.get("zoom", ""), 1, 1) < _LEAST_SCALE
    return DISPUTED if is_flat or is_tiny or style.get("mso-hide") == "all" else SEEN


def shift_of(tag: str, style: Declarations) -> float:
    """In pixels, across and down together."""
    is_box = _is_box(tag, style)
    names = ["text-indent"] if is_box else []
    if tag not in TABLE_PARTS or "display" in style:
        names += ["margin-left", "margin-top"] if is_box else ["margin-left"]
    shift = sum([_pixels(style[name]) for name in names if name in style])
    if _is_taken_out(style) or style.get("position") == "relative":
        for near, far in (("left", "right"), ("top", "bottom")):
            way = style.get(near, "auto")
            shift += -_pixels(style.get(far, "")) if way == "auto" else _pixels(way)
    ways = _arguments(style, "translate", _TRANSLATED) if is_box else []
    return shift + sum([read_length(way, NORMAL_PIXELS, 0) for way in ways])


@lru_cache(1024)
def read_length(value: str, relative_to: float, unknown: float) -> float:
    found = _LENGTH.fullmatch(value)
    if not found:
        return unknown
    number, unit = float(found[1]), found[2]
    if unit in _SHARES:
        return number * _SHARES[unit] * relative_to
    return number * _PIXELS[unit] if unit in _PIXELS else unknown


def _pixels(offset: str) -> float:
    """A share of the parent's width can bring text back, but proves no way off the screen."""
    if offset.endswith("%"):
        return min(max(read_length(offset, _SCREEN_PIXELS, 0), 0), _SCREEN_PIXELS / 2)
    return read_length(offset, NORMAL_PIXELS, 0)


def _is_taken_out(style: Declarations) -> bool:
    return style.get("position") in ("absolute", "fixed")


def _is_box(tag: str, style: Declarations) -> bool:
    """Sizes and transforms do nothing to text within a line."""
    if _is_taken_out(style) or style.get("float") in ("left", "right"):
        return True
    return style["display"].startswith(_BOX_DISPLAYS) if "display" in style else tag in BLOCKS


def _arguments(style: Declarations, name: str, function: re.Pattern[str]) -> list[str]:
    """Across and down, of a property such as `scale` or of its function in `transform`."""
    found = function.fullmatch(style.get("transform", "").removesuffix(")"))
    return (found[1] if found else style.get(name, "")).replace(",", " ").split()[:2]


def _has_no_room(style: Declarations) -> bool:
    def is_small(name: str, unset: str = "") -> bool:
        size = read_length(style.get(name, unset), _SCREEN_PIXELS, _SCREEN_PIXELS)
        return 0 <= size < LEAST_PIXELS

    return PROPPED not in style and any(
        (is_small(way) or is_small(f"max-{way}")) and is_small(f"min-{way}", "0")
        for way in ("height", "width")
    )
