"""The declarations that bear on whether text can be seen.

A style is one string of names and values, each ended by a semicolon, with "!" before a name that
is important. So styles cascade by being joined, and are quick to look up.
"""

import re
from collections.abc import Iterator

from filterd.message.memo import remembered

Declarations = dict[str, str]

# The value of a property that some clients or screens set and others do not.
UNSURE = "?"
# A property of our own: padding or flex gives the box room, whatever its size.
PROPPED = "propped"

_FEW = 30
_SIZES = frozenset("height max-height max-width min-height min-width width".split())
_SPACING = _SIZES | {"flex", "flex-grow", "line-height", "margin"}
_SPACING |= {"padding", "padding-bottom", "padding-top"}
_PROPERTIES = _SPACING | frozenset(
    "all animation animation-name"
    " background background-clip background-color background-image bottom clip clip-path color"
    " content-visibility direction display filter float font font-size left margin-left margin-top"
    " mso-hide opacity overflow overflow-x overflow-y position right scale text-indent text-shadow"
    " top transform translate unicode-bidi visibility zoom"
    " -webkit-background-clip -webkit-text-fill-color -webkit-text-stroke".split()
)
_ANIMATED = (
    "color filter font-size left max-height opacity scale top transform translate visibility"
).split()
_SAME_AS = {
    "overflow-x": "overflow",
    "overflow-y": "overflow",
    "-webkit-background-clip": "background-clip",
    "-webkit-text-fill-color": "color",
    "-webkit-text-stroke": "text-shadow",
}
STRING = r""""[^"\n]*+"?|'[^'\n]*+'?"""
_COMMENT = re.compile(rf"({STRING}|url\([^)]*+)|/\*.*?(?:\*/|\Z)", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:([0-9a-fA-F]{1,6})\s?|(.))", re.DOTALL)
_ENCLOSED = re.compile(rf"{STRING}|\([^)]*+\)?")
_SPACE = " \t\n\r\f"
_DISPLAY = re.compile(
    r"none|block|contents|list-item|run-in|inherit|initial|unset|revert|var\(.*"
    r"|(?:-\w+-)?(?:inline|flex|grid|table|flow|box|ruby|block )[a-z -]*"
)
_FONT_SIZE = re.compile(r"(?<![^ ])(?:[\d.]++(?:[a-z]++|%)|0(?=[ /]))")
_IMAGE = re.compile(r"url\(|gradient\(|var\(|image")
_BACKGROUND_WORD = re.compile(r"(?:rgb|hsl)a?\([^)]*+\)?|[^ ]++")
_NO_COLOUR = re.compile(r"[\d.-]|(?:none|no-repeat|repeat|scroll|fixed|top|left|center|initial)\b")
_ZERO = re.compile(r"0[a-z%]*")
_ROOMY = re.compile(r"(?<![\d.])(?:[4-9]|[1-9]\d)|[1-9](?:%|r?em)")
_FAR = re.compile(r"\d{3}|\d\dr?em")
_CANNOT_REVEAL = re.compile(
    r"!?(?:(?:display|background-image|text-shadow);none|(?!display).*;(?:hidden|all|inherit)"
    r"|(?:.*(?:height|width)|font-size|opacity|scale);0[a-z%]*)"
)


@remembered(2_000_000, size_of=len)
def read_style(text: str) -> str:
    """A `style` attribute, or the inside of a rule."""
    text = plain(text)
    if "'" in text or "(" in text or '"' in text:
        text = _ENCLOSED.sub(lambda found: found[0].replace(";", ","), text)
    return cascade(list(map(_read_declaration, text.split(";"))))


def cascade(styles: list[str]) -> str:
    """Of many, each is kept only where it last stands: a repeated shorthand would fill memory."""
    return "".join(reversed(dict.fromkeys(reversed(styles))) if len(styles) > _FEW else styles)


def declare(name: str, value: str) -> str:
    return f"{name};{value.strip(_SPACE)[:200].lower().replace(';', ',')};"


def revealing(style: str) -> str:
    """What is left of a style that may or may not apply."""
    pairs = [pair for pair in _pairs(style) if not _CANNOT_REVEAL.fullmatch(";".join(pair))]
    return "".join([declare(name, UNSURE) for name, _value in pairs])


def declarations(style: str) -> Declarations:
    """The value that wins for each property."""
    declared = dict(_pairs(style))
    if "!" in style:
        declared |= {name[1:]: value for name, value in declared.items() if name[0] == "!"}
    return declared


def _pairs(style: str) -> Iterator[tuple[str, str]]:
    pieces = iter(style.split(";"))
    return zip(pieces, pieces)  # noqa: B905  # The keyword would cost more than the pairs.


@remembered(1_000_000, size_of=len)
def _read_declaration(written: str) -> str:
    name, _, value = written.lower().partition(":")
    name = name.strip(_SPACE)
    if name not in _PROPERTIES:
        return ""
    value, bang, priority = value.partition("!")
    value = value.strip(_SPACE)[:200]
    if not value or (bang and priority.strip(_SPACE) != "important"):
        return ""
    return "".join([declare(bang + name, value) for name, value in _longhands(name, value).items()])


def _longhands(name: str, value: str) -> Declarations:
    if name == "background":
        return _background(value)
    if name in ("all", "animation", "animation-name"):
        return dict.fromkeys(_PROPERTIES if name == "all" else _ANIMATED, UNSURE)
    if name == "font":
        size = _FONT_SIZE.search(value)
        return {"font-size": size[0] if size else UNSURE}
    if name in _SPACING:
        return _spacing(name, value)
    is_valid = name != "display" or _DISPLAY.fullmatch(value)
    return {_SAME_AS.get(name, name): value} if is_valid else {}


def _spacing(name: str, value: str) -> Declarations:
    """Most styles have some. The less of it is kept, the more of them are alike."""
    if name in _SIZES:
        return {name: UNSURE if _ROOMY.match(value) else value}
    if name == "line-height":
        return {name: "0"} if _ZERO.fullmatch(value) else {}
    if name == "margin":
        if not _FAR.search(value):
            return {}
        sides = value.split()
        return {"margin-top": sides[0], "margin-left": sides[1 if len(sides) == 3 else -1]}
    grows = name.startswith("flex") and not value.startswith(("0", "none"))
    return {PROPPED: UNSURE} if grows or (name[0] == "p" and _ROOMY.search(value)) else {}


def _background(value: str) -> Declarations:
    if _IMAGE.search(value):
        return {"background-image": UNSURE}
    colours = [word for word in _BACKGROUND_WORD.findall(value) if not _NO_COLOUR.match(word)]
    return {"background-image": "none", "background-color": (colours or ["transparent"])[0]}


def plain(text: str) -> str:
    """Without comments and escapes."""
    if "\\" in text:
        text = _ESCAPE.sub(_unescaped, text)
    if "/*" in text:
        text = " ".join(filter(None, _COMMENT.split(text)))
    return text


def _unescaped(escape: re.Match[str]) -> str:
    """Anything but a letter must not turn into punctuation."""
    character = escape[2] or chr(min(int(escape[1], 16), 127))
    return character if character.isalpha() or character == "-" else "_"
