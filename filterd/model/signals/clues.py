"""What several signals need of a message, worked out once."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from filterd.message.decoding import decode_field
from filterd.message.reader import Message
from filterd.model.signals.domains import Host, read_host
from filterd.model.signals.phrases import topics_in

_FIELD_BYTES = 600
_OPENING_CHARACTERS = 2000
_MOST_RESULT_FIELDS = 20
_MOST_HOSTS = 30

_BRACKETED_ADDRESS = re.compile(rb"<([^<>@]*+)@([^<>\s]*+)\s*+>")
_BARE_ADDRESS = re.compile(rb"(?<![^\s<(\"',;])([^\s<(\"',;@]++)@([^\s>)\"',;]*+)")
_AUTHORITY = re.compile(r"https?://([^/?#\\\s]{1,300})", re.IGNORECASE)
_RESULT = re.compile(rb"(?:^|;)\s*+((?:spf|dkim|dmarc|compauth)=[a-z]++)")


@dataclass(frozen=True, slots=True)
class Address:
    name: str
    mailbox: str
    host: Host


@dataclass(frozen=True, slots=True)
class Clues:
    """`results` holds a set such as {b"spf=fail"} for each Authentication-Results field."""

    message: Message
    sender: Address | None
    reply_to: Address | None
    results: list[set[bytes]]
    authorities: list[str]
    hosts: list[Host]
    subject: str
    opening: str
    topics: set[str]


Rules = tuple[Callable[[Clues], bool], ...]


def read_clues(message: Message) -> Clues:
    headers = message.headers
    urls = [_AUTHORITY.match(link.target) for link in message.links]
    authorities = list(dict.fromkeys([url[1] for url in urls if url]))[:_MOST_HOSTS]
    subject, opening = message.subject[:_FIELD_BYTES], message.text[:_OPENING_CHARACTERS]
    # A verifier writes on top, so fields that the sender added cannot push its own out.
    fields = headers.get_all(b"authentication-results")[:_MOST_RESULT_FIELDS]
    return Clues(
        message=message,
        sender=_address(headers.get(b"from")),
        reply_to=_address(headers.get(b"reply-to")),
        results=[set(_RESULT.findall(field.lower())) for field in fields],
        authorities=authorities,
        hosts=[read_host(found.rpartition("@")[2].partition(":")[0]) for found in authorities],
        subject=subject,
        opening=opening,
        topics=topics_in(f"{subject} {opening}"),
    )


def _address(field: bytes) -> Address | None:
    field = field[:_FIELD_BYTES]
    # The last one in brackets is the real one: the name before it may imitate another.
    bracketed = list(_BRACKETED_ADDRESS.finditer(field))
    found = bracketed[-1] if bracketed else _BARE_ADDRESS.search(field)
    if not found:
        return None
    name = decode_field(field[: found.start()]).strip("\"' ")
    mailbox, host = (part.decode(errors="replace") for part in found.groups())
    return Address(name, mailbox.lower(), read_host(host))
