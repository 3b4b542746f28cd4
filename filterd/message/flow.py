"""A page's text, joined and parted as on the screen."""

from collections import defaultdict
from collections.abc import Iterator
from typing import cast

from msgspec import Struct
from turbohtml import Document, Element, NodeFilter, NodeIterator, Text

from filterd.message.boxes import BLANK, DISPUTED, GONE, SEEN
from filterd.message.elements import Places, Position
from filterd.message.folding import END_OF_OVERRIDE, RIGHT_TO_LEFT
from filterd.message.tags import BLOCKS, LINE_BREAKS

_BREAK = "\n"
# Not all of Unicode's spaces leave a gap.
_SPACES = " \n\t\f\r\xa0"


class Flow(Struct):
    """The pieces of text that have one sight, and which of them lie in each link."""

    pieces: list[str]
    in_links: defaultdict[Position | None, list[int]]
    last: Text | None = None
    block: Element | None = None


def read_flows(root: Document, places: Places) -> tuple[Flow, Flow, list[str]]:
    """What is seen, what is disputed, and what is hidden."""
    flows, hidden = (Flow([], defaultdict(list)), Flow([], defaultdict(list))), []
    for node in cast("Iterator[Text]", NodeIterator(root, NodeFilter.SHOW_TEXT)):
        if not (text := node.data).strip(_SPACES):
            continue
        place = places[node.parent]
        look = place.look
        if look.sight > DISPUTED:
            hidden.append(text)
            continue
        flow = flows[look.sight]
        pieces = flow.pieces
        if flow.last and (place.block is not flow.block or _has_gap(flow.last, node, places)):
            pieces.append(_BREAK)
        flow.last, flow.block = node, place.block
        if place.link:
            flow.in_links[place.link].append(len(pieces))
        pieces.append(f"{RIGHT_TO_LEFT}{text}{END_OF_OVERRIDE}" if look.is_reversed else text)
    return flows[SEEN], flows[DISPUTED], hidden


def _has_gap(first: Text, second: Text, places: Places) -> bool:
    """Whether anything that takes room stands between two texts of one block and one sight."""
    for node in first.following:
        if node is second:
            break
        if isinstance(node, Text):
            sight = places[node.parent].look.sight
            if sight in (SEEN, BLANK) or sight == places[first.parent].look.sight:
                return True
        elif isinstance(node, Element) and (node.tag in LINE_BREAKS or node.tag in BLOCKS):
            look = places[node].look
            if look.removal != GONE and (node.tag in LINE_BREAKS or look.is_block is not False):
                return True
    return False
