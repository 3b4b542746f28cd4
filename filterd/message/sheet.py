"""Which of a page's style sheet rules apply to an element."""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct
from turbohtml import Document

from filterd.message.css import STRING, cascade, plain, read_style, revealing
from filterd.message.limits import Budget
from filterd.message.memo import ENTRY_CHARACTERS, remembered

_Rank = tuple[int, int, int]

_RULE_COST, _SHEET_COST = 20, 4
_BLOCK = re.compile(rf"""((?:[^{{}}"']++|{STRING})*+)([{{}}]|\Z)""")
_EVERY_SCREEN = re.compile(
    r"(?:(?:only )?(?:screen|all)(?: and |$|,.*))?"
    r"(?:\( ?(?:min-width ?: ?[12]?\d?\d|max-width ?: ?\d{4,}(?<!1\d{3}))(?:px)? ?\))?"
)
_SIMPLE_SELECTOR = re.compile(r"(\*|[a-zA-Z][a-zA-Z0-9]*+)?((?:[.#][\w-]++)*+)")
_STEP = r"(?=[*\w.#])(?:\*|[a-zA-Z][a-zA-Z0-9]*+)?(?:[.#](?!-?\d)[\w-]++)*+"
_KNOWN_SELECTOR = re.compile(rf"{_STEP}(?:(?:\s*+>\s*+|\s++){_STEP})*+")
_CLASS = re.compile(r"[^ \t\n\r\f]++")
_NAME = re.compile(r"[.#][\w-]++")
_NEVER_AT_FIRST_SIGHT = re.compile(r"::|:(?:hover|active|focus|visited|before|after)")
_QUALIFIER = re.compile(r"\[[^\]]*+\]?|\([^)]*+\)?|:[\w-]*+")
_COMBINATOR = re.compile(r"[\s>+~]")


class _Selector(Struct, frozen=True, gc=False):
    """It picks elements with all the `names`, written as they are or as in `lower`."""

    rank: _Rank
    names: tuple[str, ...]
    lower: tuple[str, ...]
    is_simple: bool


class _Rule(Struct, frozen=True, gc=False, order=True):
    rank: _Rank
    order: int
    selector: _Selector
    body: str
    is_sure: bool


# Rules by the first name that they ask for, in lower case.
_Index = dict[str, list[_Rule]]


class Sheet(dict[tuple[str, str | None, str | None], str]):
    """The style that a page's rules give to an element, by its tag, class and id.

    A rule that may or may not apply can reveal text, but never hide it.
    """

    def __init__(self, index: _Index, budget: Budget) -> None:
        self._index, self._budget = index, budget

    def __missing__(self, key: tuple[str, str | None, str | None]) -> str:
        tag, classes, identifier = key
        names = f"* {tag}"
        if classes:
            names = " .".join([names, *_CLASS.findall(classes)])
        if identifier:
            names += " #" + identifier.replace(" ", "?")
        self._budget.style -= len(names)
        lower = set(names.lower().split(" "))
        rules = [rule for name in self._index.keys() & lower for rule in self._index[name]]
        style = self[key] = (
            self._match(sorted(rules), set(names.split(" ")), lower) if rules else ""
        )
        return style

    def _match(self, rules: list[_Rule], exact: set[str], lower: set[str]) -> str:
        styles, budget = [], self._budget
        for rule in rules:
            selector = rule.selector
            budget.style -= len(rule.body) + len(selector.names) + _RULE_COST
            if budget.style <= 0:
                return ""
            if lower.issuperset(selector.lower):
                # Whether letter case counts depends on the client.
                is_sure = rule.is_sure and exact.issuperset(selector.names)
                styles.append((read_style if is_sure else _read_unsure_body)(rule.body))
        return cascade(styles)


def read_sheet(root: Document, budget: Budget) -> Sheet | None:
    texts = []
    # Clients differ on whether a sheet inside a template applies.
    has_template = any(root.iter_elements("template"))
    for element in root.iter_elements("style"):
        text = element.text
        budget.style -= _SHEET_COST * len(text) + _RULE_COST
        if budget.style <= 0:
            break
        is_sure = (
            not has_template
            and _is_for_every_screen(element.attr("media") or "")
            and (element.attr("type") or "").lower() in ("", "text/css")
        )
        texts.append(f"{is_sure:d}{text}")
    # The parser leaves no NUL in a text.
    index = _index("\0".join(texts)) if texts else None
    return Sheet(index, budget) if index else None


@remembered(10_000)
def _is_for_every_screen(media: str) -> bool:
    return _EVERY_SCREEN.fullmatch(" ".join(media.lower().split())) is not None


def _size_of(selectors: Iterable[_Selector]) -> int:
    return ENTRY_CHARACTERS * sum([len(selector.names) for selector in selectors])


@remembered(
    3_000_000, lambda index: _size_of(rule.selector for rules in index.values() for rule in rules)
)
def _index(texts: str) -> _Index:
    """Each text comes after a digit that says whether it surely applies."""
    index: _Index = {}
    order = 0
    for text in texts.split("\0"):
        for listed, body, always in _blocks(plain(text[1:])):
            selectors, are_known = _selectors(listed)
            # One selector that a client does not know makes it drop the whole rule.
            is_sure = always and are_known and text[0] == "1"
            for selector in selectors:
                order += 1
                rule = _Rule(selector.rank, order, selector, body, is_sure and selector.is_simple)
                index.setdefault(selector.lower[0], []).append(rule)
    return index


@remembered(1_000_000, lambda found: _size_of(found[0]))
def _selectors(listed: str) -> tuple[list[_Selector], bool]:
    selectors, are_known = [], True
    for written in map(str.strip, dict.fromkeys(listed.split(","))):
        simple = _SIMPLE_SELECTOR.fullmatch(written or "?")
        are_known &= bool(_KNOWN_SELECTOR.fullmatch(written))
        if simple or not _NEVER_AT_FIRST_SIGHT.search(written):
            found = simple or _subject(written)
            tag, names = found.groups("") if found else ("", "")
            needs = *_NAME.findall(names), tag.lower() or "*"
            rank = names.count("#") + (not simple), names.count("."), tag.isalnum()
            selectors.append(_Selector(rank, needs, tuple(map(str.lower, needs)), bool(simple)))
    return selectors, are_known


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
                and _is_for_every_screen(opening[len("@media") :])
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


@remembered(400_000, size_of=len)
def _read_unsure_body(body: str) -> str:
    return revealing(read_style(body))
