"""Which of a page's style sheet rules apply to an element."""

import re
from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from filterd.message.css import STRING, cascade, plain, read_style, revealing
from filterd.message.limits import MAX_STYLE_CHARACTERS
from filterd.message.memo import remembered

_Rank = tuple[int, int, int]

_RULE_COST = 20
_BLOCK = re.compile(rf"""((?:[^{{}}"']++|{STRING})*+)([{{}}]|\Z)""")
_EVERY_SCREEN = re.compile(
    r"(?:(?:only )?(?:screen|all)(?: and |$|,.*))?"
    r"(?:\( ?(?:min-width ?: ?[12]?\d?\d|max-width ?: ?\d{4,}(?<!1\d{3}))(?:px)? ?\))?"
)
_SIMPLE_SELECTOR = re.compile(r"(\*|[a-zA-Z][a-zA-Z0-9]*+)?((?:[.#][\w-]++)*+)")
_NAME = re.compile(r"[.#][\w-]++")
_NEVER_AT_FIRST_SIGHT = re.compile(r"::|:(?:hover|active|focus|visited|before|after)")
_QUALIFIER = re.compile(r"\[[^\]]*+\]?|\([^)]*+\)?|:[\w-]*+")
_COMBINATOR = re.compile(r"[\s>+~]")


class _Selector(Struct, frozen=True, gc=False):
    """It picks elements with all the `names`, written as they are or as in `lower`."""

    rank: _Rank
    names: tuple[str, ...]
    lower: tuple[str, ...]


class _Rule(Struct, frozen=True, gc=False):
    selector: _Selector
    body: str
    is_sure: bool


class Sheet:
    """A page's rules. One that may or may not apply can reveal text, but never hide it.

    `names` are those that any rule asks for, in lower case. `work` is what matching has cost, in
    characters of style.
    """

    def __init__(self) -> None:
        self.names: set[str] = set()
        self.work = 0
        self._rules: defaultdict[str, list[tuple[_Rank, int, _Rule, bool]]] = defaultdict(list)
        self._count = 0
        self._styles: dict[tuple[str, ...], str] = {(): ""}

    def add(self, text: str, is_sure: bool) -> None:
        for rule in _rules(text):
            self._count += 1
            selector = rule.selector
            self._rules[selector.lower[0]].append((selector.rank, self._count, rule, is_sure))
            self.names.update(selector.lower)

    def style_of(self, names: str) -> str:
        """What applies to an element, given its "*", tag, ".class" and "#id" names, spaced."""
        asked = tuple([name for name in names.split(" ") if name.lower() in self.names])
        if (style := self._styles.get(asked)) is None:
            style = self._styles[asked] = self._match(asked)
        self.work += len(style)
        return style

    def _match(self, names: tuple[str, ...]) -> str:
        exact, lower = set(names), set(map(str.lower, names))
        rules = [rule for name in lower for rule in self._rules[name]]
        styles = []
        for _rank, _order, rule, is_sure in sorted(rules):
            selector = rule.selector
            self.work += len(rule.body) + len(selector.names) + _RULE_COST
            if self.work > MAX_STYLE_CHARACTERS:
                return ""
            if lower.issuperset(selector.lower):
                # Whether letter case counts depends on the client.
                is_sure = is_sure and rule.is_sure and exact.issuperset(selector.names)
                styles.append(_read_body(rule.body)[is_sure])
        return cascade(styles)


def is_for_every_screen(media: str) -> bool:
    return _EVERY_SCREEN.fullmatch(" ".join(media.lower().split())) is not None


@remembered(150_000)
def _rules(text: str) -> list[_Rule]:
    rules = []
    for listed, body, always in _blocks(plain(text)):
        selectors, are_simple = _selectors(listed)
        # One selector that a client does not know makes it drop the whole rule.
        for selector in selectors:
            rules.append(_Rule(selector, body, always and are_simple))
    return rules


@remembered(100_000)
def _selectors(listed: str) -> tuple[list[_Selector], bool]:
    selectors, are_simple = [], True
    for written in map(str.strip, dict.fromkeys(listed.split(","))):
        simple = _SIMPLE_SELECTOR.fullmatch(written or "?")
        are_simple &= bool(simple)
        if simple or not _NEVER_AT_FIRST_SIGHT.search(written):
            found = simple or _subject(written)
            tag, names = found.groups("") if found else ("", "")
            needs = *_NAME.findall(names), tag.lower() or "*"
            rank = names.count("#") + (not simple), names.count("."), tag.isalnum()
            selectors.append(_Selector(rank, needs, tuple(map(str.lower, needs))))
    return selectors, are_simple


def _blocks(text: str) -> Iterator[tuple[str, str, bool]]:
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


@remembered(300_000)
def _read_body(body: str) -> tuple[str, str]:
    """Its style if it may apply, and if it does."""
    style = read_style(body)
    return revealing(style), style
