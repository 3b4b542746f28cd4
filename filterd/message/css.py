"""The declarations and style sheet rules that bear on whether text can be seen."""

import re
from collections.abc import Iterator
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

from msgspec import Struct

from filterd.message.limits import MAX_STYLE_CHARACTERS
from filterd.message.screen import might_hide

Declarations = dict[str, str]

# The value of a property that some clients or screens set and others do not.
UNSURE = "?"

_PROPERTIES = frozenset(
    "all animation animation-name"
    " background background-clip background-color background-image bottom clip clip-path color"
    " direction display font font-size height left margin-left margin-top max-height max-width"
    " min-height mso-hide opacity overflow overflow-x overflow-y padding-bottom position right"
    " text-indent text-shadow top transform unicode-bidi visibility width"
    " -webkit-background-clip -webkit-text-fill-color -webkit-text-stroke".split()
)
_ANIMATED = "color font-size left max-height opacity top transform visibility".split()
_SAME_AS = {
    "overflow-x": "overflow",
    "overflow-y": "overflow",
    "-webkit-background-clip": "background-clip",
    "-webkit-text-fill-color": "color",
    "-webkit-text-stroke": "text-shadow",
}
_STRING = r""""[^"\n]*+"?|'[^'\n]*+'?"""
_COMMENT = re.compile(rf"({_STRING}|url\([^)]*+)|/\*.*?(?:\*/|\Z)", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:([0-9a-fA-F]{1,6})\s?|(.))", re.DOTALL)
_DECLARATION = re.compile(rf"""([^:;]*+):?((?:[^;"'(]++|{_STRING}|\([^)]*+\)?)*+);?""")
_LONGEST_REMEMBERED = 500
_RULE_COST = 20
_SPACE = " \t\n\r\f"
_DISPLAY = re.compile(
    r"none|block|contents|list-item|run-in|inherit|initial|unset|revert|var\(.*"
    r"|(?:-\w+-)?(?:inline|flex|grid|table|flow|box|ruby|block )[a-z -]*"
)
_FONT_SIZE = re.compile(r"(?<![^ ])(?:[\d.]++(?:[a-z]++|%)|0(?=[ /]))")
_IMAGE = re.compile(r"url\(|gradient\(|var\(|image")
_BACKGROUND_WORD = re.compile(r"(?:rgb|hsl)a?\([^)]*+\)?|[^ ]++")
_NO_COLOUR = re.compile(r"[\d.-]|(?:none|no-repeat|repeat|scroll|fixed|top|left|center|initial)\b")

_BLOCK = re.compile(rf"""((?:[^{{}}"']++|{_STRING})*+)([{{}}]|\Z)""")
_EVERY_SCREEN = re.compile(
    r"(?:(?:only )?(?:screen|all)(?: and |$|,.*))?"
    r"(?:\( ?(?:min-width ?: ?[12]?\d?\d|max-width ?: ?\d{4,}(?<!1\d{3}))(?:px)? ?\))?"
)
_SIMPLE_SELECTOR = re.compile(r"(\*|[a-zA-Z][a-zA-Z0-9]*+)?((?:[.#][\w-]++)*+)")
_NAME = re.compile(r"[.#][\w-]++")
_NEVER_AT_FIRST_SIGHT = re.compile(r"::|:(?:hover|active|focus|visited|before|after)")
_QUALIFIER = re.compile(r"\[[^\]]*+\]?|\([^)]*+\)?|:[\w-]*+")
_COMBINATOR = re.compile(r"[\s>+~]")
_HIDING_VALUE = re.compile(r"none|hidden|all|inherit|0[a-z%]*")


class Style(NamedTuple):
    normal: Declarations
    important: Declarations


def read_style(text: str) -> Style:
    """A `style` attribute, or the inside of a rule. Do not change the result."""
    return _remembered_style(text) if len(text) < _LONGEST_REMEMBERED else _style(text)


def _style(text: str) -> Style:
    style = Style({}, {})
    for name, value in _DECLARATION.findall(_plain(text).lower()):
        name = name.strip(_SPACE)
        if name not in _PROPERTIES:
            continue
        value, bang, priority = value.partition("!")
        value = value.strip(_SPACE)[:200]
        if not value or (bang and priority.strip(_SPACE) != "important"):
            continue
        declarations = style.important if bang else style.normal
        if name == "background":
            declarations.update(_background(value))
        elif name in ("all", "animation", "animation-name"):
            declarations.update(dict.fromkeys(_PROPERTIES if name == "all" else _ANIMATED, UNSURE))
        elif name == "font":
            size = _FONT_SIZE.search(value)
            declarations["font-size"] = size[0] if size else UNSURE
        elif name != "display" or _DISPLAY.fullmatch(value):
            declarations[_SAME_AS.get(name, name)] = value
    return style


# Mail is made from few templates, so the same styles keep coming.
_remembered_style = lru_cache(2048)(_style)


def _background(value: str) -> Declarations:
    if _IMAGE.search(value):
        return {"background-image": UNSURE}
    colours = [word for word in _BACKGROUND_WORD.findall(value) if not _NO_COLOUR.match(word)]
    return {"background-image": "none", "background-color": (colours or ["transparent"])[0]}


def _plain(text: str) -> str:
    if "\\" in text:
        text = _ESCAPE.sub(_unescaped, text)
    if "/*" in text:
        text = " ".join(filter(None, _COMMENT.split(text)))
    return text


def _unescaped(escape: re.Match[str]) -> str:
    """Anything but a letter must not turn into punctuation."""
    character = escape[2] or chr(min(int(escape[1], 16), 127))
    return character if character.isalpha() or character == "-" else "_"


class _Rule(Struct, frozen=True):
    rank: tuple[int, int, int, int]
    needs: list[str]
    body: str
    is_sure: bool


class Sheet:
    """A page's rules. One that may or may not apply can reveal text, but never hide it.

    `suspects` are the tags, classes and ids that a rule might hide. `work` is what matching has
    cost, in characters of style.
    """

    def __init__(self) -> None:
        self.rules: dict[str, list[_Rule]] = {}
        self.suspects: set[str] = set()
        self.work = 0
        self._count = 0
        self._styles: dict[tuple[str, ...], Style] = {}

    def add(self, text: str, is_sure: bool) -> None:
        for selectors, body, always in _rules(_plain(text)):
            self._count += 1
            listed = list(map(str.strip, dict.fromkeys(selectors.split(","))))
            simple = [_SIMPLE_SELECTOR.fullmatch(selector or "?") for selector in listed]
            # One selector that a client does not know makes it drop the whole rule.
            sure = is_sure and always and all(simple)
            is_suspect = sure and might_hide(body)
            for selector, found in zip(listed, simple, strict=True):
                if found or not _NEVER_AT_FIRST_SIGHT.search(selector):
                    name = self._file(found or _subject(selector), body, sure, is_complex=not found)
                    if is_suspect:
                        self.suspects.add(name.lstrip(".#"))

    def style_of(self, *names: str) -> Style:
        """What applies to an element, given its tag, ".class" and "#id" names."""
        if names in self._styles:
            return self._styles[names]
        exact = {"*", *names}
        known = {name.lower() for name in exact}
        rules = [rule for name in known for rule in self.rules.get(name, ())]
        style = self._styles[names] = Style({}, {})
        for rule in sorted(rules, key=attrgetter("rank")):
            self.work += len(rule.body) + len(rule.needs) + _RULE_COST
            if self.work > MAX_STYLE_CHARACTERS:
                return Style({}, {})
            if known.issuperset(map(str.lower, rule.needs)):
                # Whether letter case counts depends on the client.
                is_sure = rule.is_sure and exact.issuperset(rule.needs)
                for ours, theirs in zip(style, read_style(rule.body), strict=True):
                    ours.update(theirs if is_sure else _revealing(theirs))
        return style

    def _file(self, found: re.Match[str] | None, body: str, sure: bool, is_complex: bool) -> str:
        """Keep a rule under one of the names that it needs, and return that name."""
        tag, names = found.groups("") if found else ("", "")
        needs = [*_NAME.findall(names), tag.lower() or "*"]
        rank = names.count("#") + is_complex, names.count("."), tag.isalnum(), self._count
        name = needs[0].lower()
        self.rules.setdefault(name, []).append(_Rule(rank, needs, body, sure))
        return name


def is_for_every_screen(media: str) -> bool:
    return _EVERY_SCREEN.fullmatch(" ".join(media.lower().split())) is not None


def _rules(text: str) -> Iterator[tuple[str, str, bool]]:
    """Each rule's selectors and body, and whether it holds on every screen."""
    openings: list[str] = []
    conditions = [True]
    for content, brace in _BLOCK.findall(text.replace("<!--", " ").replace("-->", " ")):
        if brace == "{":
            opening = content.strip()
            if opening.startswith(("@import", "@charset")):
                opening = opening.rpartition(";")[2].strip()
            is_nested = bool(openings) and not openings[-1].startswith("@")
            is_met = opening[:1] != "@" or (
                opening.lower().startswith("@media")
                and is_for_every_screen(opening[len("@media") :])
            )
            openings.append(opening)
            conditions.append(conditions[-1] and is_met and not is_nested)
        elif openings:
            opening, always = openings.pop(), conditions.pop()
            if opening[:1] != "@":
                yield opening, content, always
        else:
            conditions[0] = False  # Clients recover from a stray brace in different ways.


def _subject(selector: str) -> re.Match[str] | None:
    """The last step of a longer selector, which any element that it picks must match."""
    return _SIMPLE_SELECTOR.fullmatch(_COMBINATOR.split(_QUALIFIER.sub("", selector))[-1])


def _revealing(declarations: Declarations) -> Declarations:
    return {
        name: UNSURE for name, value in declarations.items() if not _HIDING_VALUE.fullmatch(value)
    }
