"""The text, links and images that an HTML part shows."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from msgspec import Struct
from turbohtml import Document, Element, parse

from filterd.message.boxes import DISPUTED, GONE
from filterd.message.elements import Places
from filterd.message.flow import Flow, read_flows
from filterd.message.folding import fold
from filterd.message.limits import Budget
from filterd.message.sheet import read_sheet
from filterd.message.tags import rough_targets, rough_text, split_after

_DOCTYPE = re.compile(r"\s*+<!doctype html(?![^>]*?(?:transitional//en\"\s*>|3\.2))", re.IGNORECASE)
_NEVER_SHOWN = ("style", "title", "script", "iframe", "noembed", "noframes")
# As in webmail, the page goes inside the body of another. So a <frameset> cannot drop its text.
_OPENING = "<!doctype html><body>"
# White space, by which an element that runs to the end of the page is known.
_END_MARK = "\f\t\f"
_LONGEST_TARGET = 4096
_LINK_TEXT_PIECES = 50
_LINK_TEXT_CHARACTERS = 500


class Link(Struct, frozen=True):
    target: str
    text: str


class Page(Struct, frozen=True):
    """Many clients show what is `disputed`. Few show what an element left open has `swallowed`."""

    seen: str
    disputed: str
    swallowed: str
    hidden: str
    links: list[Link]
    images: int


def read_html(page: str, budget: Budget) -> Page:
    signs = page.count("<")
    markup, rest = split_after(page, budget.tags) if signs > budget.tags else (page, "")
    budget.tags = max(budget.tags - signs, 0)
    has_quirks = not _DOCTYPE.match(markup, 0, 500)
    root = parse(f"{_OPENING}{markup}{_END_MARK}", allow_declarative_shadow_roots=False)
    _close_details(root)
    places = Places(root, read_sheet(root, budget), budget, has_quirks)
    swallowed = _take_out_the_never_shown(root, places)
    seen, disputed, hidden = read_flows(root, places)
    links = _links(root, places, seen)
    if rest or swallowed:
        targets = rough_targets(swallowed + rest)
        links = chain(links, (Link(target[:_LONGEST_TARGET], "") for target in targets))
    return Page(
        "".join(seen.pieces) + (rest and f" {rough_text(rest, page)}"),
        "".join(disputed.pieces),
        swallowed and rough_text(swallowed, swallowed),
        " ".join(hidden),
        list(islice(links, budget.links)),
        len(list(root.iter_elements("img"))),
    )


def _close_details(root: Document) -> None:
    """Only the clients that lack this element show more of it than its summary."""
    for details in list(root.iter_elements("details")):
        if details.attr("open") is None:
            summaries = [n for n in details if isinstance(n, Element) and n.tag == "summary"]
            details.wrap_children(Element("noscript"))
            if summaries:
                details.insert(0, summaries[0])


def _take_out_the_never_shown(root: Document, places: Places) -> str:
    """Return what the last one holds if it was left open: not every client drops that."""
    elements = list(root.iter_elements(_NEVER_SHOWN))
    last = elements[-1].text if elements else ""
    is_swallowed = last.endswith(_END_MARK) and places[elements[-1].parent].look.sight <= DISPUTED
    for element in elements:
        element.extract()
    return last if is_swallowed else ""


def _links(root: Document, places: Places, seen: Flow) -> Iterator[Link]:
    found = set()
    for element in root.iter_elements(("a", "area")):
        if (position := element.position) in found or places[element].look.removal == GONE:
            continue
        found.add(position)
        if (target := element.attr("href")) is not None:
            text = ""
            if within := seen.in_links.get(position):
                end = min(within[-1] + 1, within[0] + _LINK_TEXT_PIECES)
                text = "".join(seen.pieces[within[0] : end]).strip()
                text = " ".join(fold(text[:_LINK_TEXT_CHARACTERS]).split())
            yield Link(target.strip()[:_LONGEST_TARGET], text)
