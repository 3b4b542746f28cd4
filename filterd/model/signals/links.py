"""Where the links go. Mailing services rewrite links to count clicks, so a mismatch says little."""

import re

from filterd.model.signals.clues import Clues, Rules
from filterd.model.signals.domains import CHEAP_ENDINGS, SHORTENERS, is_free_hosting, looks_random

_NUMBER = re.compile(r"\d{1,3}(?:\.\d{1,3}){3}|\d{8,10}|0x[\da-f.x]+")
_PRIVATE = re.compile(r"(?:0|10|127|192\.168|169\.254|172\.(?:1[6-9]|2\d|3[01]))\.")
_BORROWED_PAGE = re.compile(
    r"/wp-(?:admin|includes|content/(?:plugins|themes))/|/\.well-known/|/amp/s/|bing\.com/ck/"
    r"|#[\w.+-]{1,64}@[\w-]"
)
_FIRST_LINKS = 5
_LINK_CHARACTERS = 300
_LEAST_REPEATS = 3


def link_hides_host(clues: Clues) -> bool:
    """A link goes to a bare public address, or puts a false host before an @."""
    return any("@" in authority for authority in clues.authorities) or any(
        _NUMBER.fullmatch(host.name) and not _PRIVATE.match(host.name) for host in clues.hosts
    )


def link_to_free_hosting(clues: Clues) -> bool:
    """A page on open storage or free hosting borrows its provider's good name."""
    return any(map(is_free_hosting, clues.foreign_hosts))


def link_to_cheap_domain(clues: Clues) -> bool:
    """A link leaves the sender's domain for one with an ending sold for next to nothing."""
    return any(host.ending in CHEAP_ENDINGS for host in clues.foreign_hosts)


def link_to_random_domain(clues: Clues) -> bool:
    """A link goes to a domain that a program named."""
    return any(looks_random(host.owner) for host in clues.foreign_hosts)


def link_to_borrowed_page(clues: Clues) -> bool:
    """A link goes into a hacked site's innards, through an open redirect, or to a login kit."""
    if not clues.foreign_hosts:
        return False
    links = clues.message.links[:_FIRST_LINKS]
    return any(_BORROWED_PAGE.search(link.target, 0, _LINK_CHARACTERS) for link in links)


def link_shortened(clues: Clues) -> bool:
    """A public shortener hides where one of the first links leads."""
    return any(host.name in SHORTENERS for host in clues.hosts[:2])


def links_all_alike(clues: Clues) -> bool:
    """Differently worded links all open one page."""
    links = [link for link in clues.message.links if link.target.startswith("http")]
    if len(links) < _LEAST_REPEATS or any(link.target != links[0].target for link in links):
        return False
    return len({link.text for link in links}) > 1


def links_unrelated_to_sender(clues: Clues) -> bool:
    """An HTML message links to other people's sites, and never to its sender's."""
    return clues.links_lead_away


STRONG: Rules = (
    link_hides_host,
    link_to_free_hosting,
    link_to_cheap_domain,
    link_to_random_domain,
    link_to_borrowed_page,
    link_shortened,
)
WEAK: Rules = links_all_alike, links_unrelated_to_sender
