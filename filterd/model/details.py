"""Facts about a message beside its words, each as one token such as `link:example.org`.

Hidden and disguised text is not among them: where good mail has more of it, adding some would pay.
"""

import re
from collections.abc import Iterator

from filterd.message.authentication import trusted_results
from filterd.message.reader import Message
from filterd.model.signals.domains import read_host

_MOST_LINKS = 30
_MOST_ATTACHMENTS = 10
_ADDRESS_HOST = re.compile(rb"@([\w.-]++)[^@]*+$")
_LINK = re.compile(r"([a-zA-Z]{1,10}):/{0,3}([^/?#\\\s]{0,300})")
_SHOWN_HOST = re.compile(r"(?:https?://|www\.)([\w.-]+)|([\w-]+(?:\.[\w-]+)*\.[a-z]{2,})(?:/|$)")
_NAME_WORD = re.compile(r"[^\W\d_]{2,20}")


def details(message: Message, trusted_authserv_id: str | None) -> list[str]:
    results = trusted_results(message.headers, trusted_authserv_id)
    sender = _domain(message, b"from")
    return [
        # Sizes count by their power of two.
        f"subject-size:{len(message.subject).bit_length()}",
        f"text-size:{len(message.text).bit_length()}",
        f"links:{len(message.links).bit_length()}",
        f"images:{message.images.bit_length()}",
        "body:html" if message.has_html else "body:plain",
        *[f"{result.method}:{result.outcome}" for result in results],
        *[f"{r.method}-passed:{sender}" for r in results if r.outcome == "pass"],
        *_sender(message, sender),
        *_attachments(message),
        *_links(message, sender),
    ]


def _domain(message: Message, field: bytes) -> str:
    found = _ADDRESS_HOST.search(message.headers.get(field))
    return read_host(found[1].decode()).domain if found else ""


def _sender(message: Message, sender: str) -> Iterator[str]:
    if sender:
        yield f"from:{sender}"
        yield f"from-ending:{sender.partition('.')[2]}"
    if (reply_to := _domain(message, b"reply-to")) not in ("", sender):
        yield "reply-to:elsewhere"
        yield f"reply-to:{reply_to}"


def _attachments(message: Message) -> Iterator[str]:
    for attachment in message.attachments[:_MOST_ATTACHMENTS]:
        stem, _, ending = attachment.name[-100:].lower().rpartition(".")
        yield f"attachment-type:{attachment.media_type[:100]}"
        yield f"attachment-ending:{ending}"
        yield from (f"attachment-name:{word}" for word in _NAME_WORD.findall(stem))


def _links(message: Message, sender: str) -> Iterator[str]:
    domains: dict[str, str] = {}
    for link in message.links[:_MOST_LINKS]:
        if not (url := _LINK.match(link.target)):
            continue
        if (domain := domains.get(url[0])) is None:
            host = read_host(url[2].rpartition("@")[2].partition(":")[0])
            domain = domains[url[0]] = "number" if host.ending.isdigit() else host.domain
            yield f"link-scheme:{url[1].lower()}"
            yield f"link:{domain}"
            yield f"link-ending:{domain.partition('.')[2]}"
            yield "link:to-sender" if domain == sender else "link:elsewhere"
        shown = "." in link.text and _SHOWN_HOST.match(link.text.lower())
        if shown and read_host(shown[1] or shown[2]).domain != domain:
            yield "link:shows-another-domain"
