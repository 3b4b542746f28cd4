"""What several signals need of a message, worked out once."""

import re
from collections.abc import Callable

from msgspec import Struct

from filterd.message.decoding import decode_field
from filterd.message.folding import unmask
from filterd.message.memo import remembered
from filterd.message.reader import Message
from filterd.model.signals.domains import COMMON_LINK_OWNERS, Host, are_related, read_host
from filterd.model.signals.phrases import topics_in

_LINE_CHARACTERS = 400
_OPENING_CHARACTERS = 2000
_MOST_RESULT_FIELDS = 20
_MOST_HOSTS = 30
# A digest links to all sorts of places. The link that spam wants clicked comes early.
_MOST_FOREIGN_HOSTS = 3
_SERVER_MAILBOXES = ("mailer-daemon", "postmaster")

_BRACKETED_ADDRESS = re.compile(rb"<([^<>@]*+)@([^<>\s]*+)\s*+>")
_BARE_ADDRESS = re.compile(rb"(?<![^\s<(\"',;])([^\s<(\"',;@]++)@([^\s>)\"',;]*+)")
_NAME_WORD = re.compile(r"[a-z]{3,}")
_AUTHORITY = re.compile(r"https?://([^/?#\\\s]{1,300})", re.IGNORECASE)
_RESULT = re.compile(rb"(?:^|;)\s*+((?:spf|dkim|dmarc|compauth)=[a-z]++)")


class Address(Struct, frozen=True):
    """Bounces come from a server's address, under any name and with anyone's links inside."""

    name: str
    name_words: list[str]
    mailbox: str
    host: Host
    disguises: int
    is_server: bool


class Clues(Struct, frozen=True):
    """`results` holds a set such as {b"spf=fail"} for each Authentication-Results field.

    `hosts` are those of the links, in order. `foreign_hosts` are the first few of them that
    belong neither to the sender nor to a mailing service or a well-known site.
    """

    message: Message
    sender: Address | None
    reply_to: Address | None
    results: list[set[bytes]]
    authorities: list[str]
    hosts: list[Host]
    foreign_hosts: list[Host]
    links_lead_away: bool
    subject: str
    opening: str
    topics: set[str]


Rules = tuple[Callable[[Clues], bool], ...]


def read_clues(message: Message) -> Clues:
    headers = message.headers
    urls = [_AUTHORITY.match(link.target) for link in message.links]
    authorities = list(dict.fromkeys([url[1] for url in urls if url]))[:_MOST_HOSTS]
    hosts = [read_host(found.rpartition("@")[2].partition(":")[0]) for found in authorities]
    sender = _address(headers.get(b"from"))
    others = [host for host in hosts if not (sender and are_related(host, sender.host))]
    foreign = [host for host in others if host.owner not in COMMON_LINK_OWNERS]
    is_author = sender is not None and not sender.is_server
    subject, opening = message.subject[:_LINE_CHARACTERS], message.text[:_OPENING_CHARACTERS]
    # A verifier writes on top, so fields that the sender added cannot push its own out.
    fields = headers.get_all(b"authentication-results")[:_MOST_RESULT_FIELDS]
    return Clues(
        message=message,
        sender=sender,
        reply_to=_address(headers.get(b"reply-to")),
        results=[set(_RESULT.findall(field.lower())) for field in fields],
        authorities=authorities,
        hosts=hosts,
        foreign_hosts=foreign[:_MOST_FOREIGN_HOSTS],
        links_lead_away=is_author and message.has_html and bool(foreign) and others == hosts,
        subject=subject,
        opening=opening,
        topics=topics_in(f"{subject} {opening}"),
    )


@remembered(200_000)
def _address(field: bytes) -> Address | None:
    if b"@" not in field:
        return None
    # The last one in brackets is the real one: the name before it may imitate another.
    bracketed = list(_BRACKETED_ADDRESS.finditer(field))
    found = bracketed[-1] if bracketed else _BARE_ADDRESS.search(field)
    if not found:
        return None
    name, disguises = unmask(decode_field(field[: found.start()]).strip("\"' "))
    name = name[:_LINE_CHARACTERS]
    words = _NAME_WORD.findall(name.lower().partition("@")[0])
    mailbox = found[1].decode(errors="replace").lower()
    host = read_host(found[2].decode(errors="replace"))
    return Address(name, words, mailbox, host, disguises, mailbox in _SERVER_MAILBOXES)
