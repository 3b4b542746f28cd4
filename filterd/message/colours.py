"""Colours as CSS and HTML write them. None is a colour that we cannot know."""

import colorsys
import re
from functools import lru_cache

import webcolors

from filterd.message.memo import remembered

Colour = tuple[float, float, float, float]

BLACK: Colour = (0, 0, 0, 1)
WHITE: Colour = (255, 255, 255, 1)
CLEAR: Colour = (0, 0, 0, 0)

# #eee on white is within this, and #ddd is not.
_UNSEEN_DIFFERENCE = 24
_HEX = re.compile(r"#?([0-9a-f]{6}|[0-9a-f]{3})|#([0-9a-f]{8}|[0-9a-f]{4})")
_NAMED_OR_SHORT = re.compile(r"#[0-9a-f]{3}|(?![a-f]+\Z)[a-z]+")
_NOT_HEX = re.compile(r"[^0-9a-f]")
_LONGEST_ATTRIBUTE = 128
_NUMBER = r"(\d{1,9}(?:\.\d{1,9})?|\.\d{1,9})(%?)(?:deg)?"
_FUNCTION = re.compile(
    rf"(rgb|hsl)a?\(\s*{_NUMBER}[\s,]+{_NUMBER}[\s,]+{_NUMBER}(?:[\s,/]+{_NUMBER})?\s*\)"
)


@lru_cache(1024)
def read_colour(value: str) -> Colour | None:
    if found := _HEX.fullmatch(value):
        digits = found[1] or found[2]
        if len(digits) < 6:
            digits = "".join([digit * 2 for digit in digits])
        red, green, blue, alpha = bytes.fromhex(f"{digits}ff"[:8])
        return red, green, blue, alpha / 255
    if found := _FUNCTION.fullmatch(value):
        return _from_function(*found.groups())
    if value == "transparent":
        return CLEAR
    try:
        return (*webcolors.name_to_rgb(value), 1)
    except ValueError:
        return None


@remembered(100_000)
def as_css(attribute: str) -> str:
    """By HTML's rules for legacy colours, which make one of any text: "fff" is nearly black."""
    value = attribute.strip(" \t\n\r\f").lower()[:_LONGEST_ATTRIBUTE]
    if value == "transparent":
        return ""
    if _NAMED_OR_SHORT.fullmatch(value) and read_colour(value):
        return value
    digits = _NOT_HEX.sub("0", value.removeprefix("#"))
    size = -(-len(digits) // 3) or 1
    thirds = [digits[at * size :][:size].ljust(size, "0")[-8:] for at in range(3)]
    while len(thirds[0]) > 2 and all(third[0] == "0" for third in thirds):
        thirds = [third[1:] for third in thirds]
    return "#" + "".join([third[:2].zfill(2) for third in thirds])


def painted(colour: Colour | None, ground: Colour | None) -> Colour | None:
    """What `colour` looks like on `ground`."""
    if colour is None or colour[3] == 1:
        return colour
    if ground is None:
        return None
    alpha = colour[3]
    red, green, blue = (colour[i] * alpha + ground[i] * (1 - alpha) for i in range(3))
    return red, green, blue, 1


@lru_cache(1024)
def is_lost_on(ink: Colour | None, ground: Colour | None) -> bool:
    if ink is None or ground is None:
        return ink is not None and ink[3] == 0
    return max(abs(ink[i] - ground[i]) for i in range(3)) * ink[3] <= _UNSEEN_DIFFERENCE


def _from_function(name: str, *found: str) -> Colour:
    def share(at: int, whole: int) -> float:
        return min(float(found[at]) / (100 if found[at + 1] else whole), 1)

    if name == "hsl":
        red, green, blue = colorsys.hls_to_rgb(float(found[0]) / 360, share(4, 100), share(2, 100))
    else:
        red, green, blue = share(0, 255), share(2, 255), share(4, 255)
    return red * 255, green * 255, blue * 255, share(6, 1) if found[6] else 1
