"""The text, links and images of an HTML part."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from lxml import etree

from filterd.message.limits import MAX_HTML_DEPTH, MAX_LINKS

_UNSHOWN = frozenset({"script", "style", "title"})
# Any other tag may stand inside a word, and then must not split it.
_BREAKS = frozenset(
    "address article aside blockquote br button caption center dd div dl dt fieldset figure"
    " footer form h1 h2 h3 h4 h5 h6 header hr img li main nav ol option p pre section table"
    " td th tr ul".split()
)
_BLOCK_CHARACTERS = 4096
_LINK_TEXT_PIECES = 50


@dataclass(frozen=True, slots=True)
class Link:
    target: str
    text: str


@dataclass(frozen=True, slots=True)
class Page:
    text: str
    links: list[Link]
    images: int = 0


def read_html(markup: str) -> Page:
    reader = _Reader()
    parser = etree.HTMLParser(target=reader)  # type: ignore[arg-type]
    for block in _blocks(markup):
        if reader.depth > MAX_HTML_DEPTH:
            # An end tag costs libxml2 a search of all open tags. Close them, and read on.
            parser.close()
            reader.depth = 0
        parser.feed(block)
    if markup:
        parser.close()
    return Page("".join(reader.pieces), reader.links, reader.images)


def _blocks(markup: str) -> Iterator[str]:
    start = 0
    while start < len(markup):
        end = markup.find("<", start + _BLOCK_CHARACTERS)
        if end < 0:
            end = len(markup)
        yield markup[start:end]
        start = end


class _Reader:
    """An lxml parser target: it sees tags as they pass, and no tree is built."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.data = self.pieces.append
        self.links: list[Link] = []
        self.images = 0
        self.depth = 0
        self._unshown: list[int] = []
        self._link: tuple[str, int] | None = None

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self.depth += 1
        if tag in _BREAKS:
            self.pieces.append("\n")
            if tag == "img":
                self.images += 1
        elif tag == "a":
            if "href" in attributes and len(self.links) < MAX_LINKS:
                self._link = attributes["href"], len(self.pieces)
        elif tag in _UNSHOWN:
            self._unshown.append(len(self.pieces))

    def end(self, tag: str) -> None:
        self.depth -= 1
        if tag in _BREAKS:
            self.pieces.append("\n")
        elif tag == "a":
            if self._link:
                target, start = self._link
                text = "".join(self.pieces[start : start + _LINK_TEXT_PIECES])
                self.links.append(Link(target.strip(), text.strip()))
                self._link = None
        elif tag in _UNSHOWN and self._unshown:
            del self.pieces[self._unshown.pop() :]

    def close(self) -> None:
        """lxml requires this of a target."""
