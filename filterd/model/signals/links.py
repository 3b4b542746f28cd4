"""Where the links go. Mailing services rewrite links to count clicks, so a mismatch says little."""

import re

from filterd.model.signals.clues import Clues, Rules
from filterd.model.signals.domains import CHEAP_ENDINGS, SHORTENERS, is_free_hosting

_NUMBER = re.compile(r"\d{1,3}(?:\.\d{1,3}){3}|\d{8,10}|0x[\da-f.x]+")
_PRIVATE = re.compile(r"(?:0|10|127|192\.168|169\.254|172\.(?:1[6-9]|2\d|3[01]))\.")
_LEAST_REPEATS = 3


def link_hides_host(clues: Clues) -> bool:
    """A link goes to a bare public address, or puts a false host before an @."""
    return any("@" in authority for authority in clues.authorities) or any(
        _NUMBER.fullmatch(host.name) and not _PRIVATE.match(host.name) for host in clues.hosts
    )


def link_to_free_hosting(clues: Clues) -> bool:
    """A page on open storage or free hosting borrows its provider's good name."""
    return any(map(is_free_hosting, clues.hosts))


def link_to_cheap_domain(clues: Clues) -> bool:
    """A link leaves the sender's domain for one with an ending sold for next to nothing."""
    own = clues.sender.host.owner if clues.sender else ""
    return any(host.ending in CHEAP_ENDINGS and host.owner != own for host in clues.hosts)


def link_shortened(clues: Clues) -> bool:
    """A public shortener hides where the message leads, and it leads hardly anywhere else."""
    return len(clues.hosts) <= 2 and any(host.name in SHORTENERS for host in clues.hosts)


def links_all_alike(clues: Clues) -> bool:
    """Differently worded links all open one page."""
    links = [link for link in clues.message.links if link.target.startswith("http")]
    if len(links) < _LEAST_REPEATS or any(link.target != links[0].target for link in links):
        return False
    return len({link.text for link in links}) > 1


def links_unrelated_to_sender(clues: Clues) -> bool:
    """An HTML message has links, and none to its sender's domain."""
    if not (clues.sender and clues.hosts and clues.message.has_html):
        return False
    return all(host.owner != clues.sender.host.owner for host in clues.hosts)


STRONG: Rules = (
    link_hides_host,
    link_to_free_hosting,
    link_to_cheap_domain,
    link_shortened,
    links_all_alike,
)
WEAK: Rules = (links_unrelated_to_sender,)
