"""What close copies of a message have in common: nearly all their pairs of plain words."""

import re
import string
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from hashlib import blake2b
from itertools import chain, islice
from urllib.parse import unquote
from zlib import crc32

from msgspec import Struct

from filterd.feedback.stamp import content_digest
from filterd.message.limits import MAX_LINKS, MAX_TEXT_CHARACTERS
from filterd.message.reader import Message
from filterd.model.signals.domains import COMMON_LINK_OWNERS, SHORTENERS, is_free_hosting, read_host

_HEAD_PAIRS = 32
_HEAD_CHARACTERS = 600
# With fewer, the words say too little: the sender, subject and words must all be the same.
_FEWEST_PAIRS = 12
# How many pairs either message may have that the other lacks.
_CHANGES, _CHANGES_PER_PAIR, _CHANGES_UNDER_ANOTHER_SUBJECT = 10, 0.03, 3
# A greeting or a name has up to five words. A longer run of changes is another message.
_LONG_RUN = bytes(7)
_MOST_COMPARED = 64

# Numbers, addresses and links hold a digit, @ or /, which keeps them from passing for words.
_PUNCTUATION = string.punctuation.translate({ord("@"): None, ord("/"): None}).encode()
_HIGH_AS_LETTERS = bytes(range(128)) + (string.ascii_letters.encode() * 3)[:128]
_UNSPACED_SCRIPTS = re.compile("([\u0e00-\u0eff\u2e80-\u9fff\uff00-\uffef])")
_REPLY = re.compile(r"\s*(?:\[[^\]]*\]\s*)?(?:re|fwd?|aw|wg|sv|tr|rv)\s*:", re.IGNORECASE)
_ADDRESS = re.compile(rb"[^\s<>]*")
_HOST = re.compile(r"(?<![\w@.-])(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,24}(?![\w@-])")
_URL_HOST = re.compile(r"//(?:[^/?#\\]*@)?([^/?#\\]*)")
_FILE_SHARING = frozenset("1drv box canva docusign dropbox forms google notion sharepoint".split())


class Fingerprint(Struct, frozen=True, array_like=True):
    """Sets of hashes, but for `pairs`, which is packed, and in the order of the text."""

    head: frozenset[int]
    pairs: bytes
    subject: frozenset[int]
    is_reply: bool
    wrapping: int
    targets: frozenset[int]


class Sample:
    """A message to look up. Most are settled by their head, so the rest is worked out on demand."""

    def __init__(self, message: Message) -> None:
        self._message = message
        words = _words(message.text[:_HEAD_CHARACTERS])
        if len(words) <= _HEAD_PAIRS + 1 and len(message.text) > _HEAD_CHARACTERS:
            words = _words(message.text)
        self.head = frozenset(_pairs(words[: _HEAD_PAIRS + 1]))
        if len(self.head) < _FEWEST_PAIRS:
            whole = [_address(message, b"from"), *_words(message.subject), b"\n", *words]
            self.head = frozenset([crc32(b" ".join(whole))])

    @cached_property
    def fingerprint(self) -> Fingerprint:
        message = self._message
        return Fingerprint(
            head=self.head,
            pairs=array("I", _pairs(_words(message.text))).tobytes(),
            subject=frozenset(map(crc32, _words(message.subject))),
            # To ask a colleague about a spam is not to send it.
            is_reply=_REPLY.match(message.subject) is not None,
            wrapping=_wrapping(message),
            targets=frozenset(map(_guarded_hash, _targets(message))),
        )


def is_close_copy(copy: Fingerprint, original: Fingerprint, actual: str) -> bool:
    """A copy of good mail must also come from the same address, and lead nowhere new."""
    if copy.is_reply != original.is_reply:
        return False
    is_safe = copy.wrapping == original.wrapping and copy.targets <= original.targets
    if actual == "ham" and not is_safe:
        return False
    ours, theirs = memoryview(copy.pairs).cast("I"), memoryview(original.pairs).cast("I")
    most = max(len(ours), len(theirs))
    if _share_half(copy.subject, original.subject):
        allowed = min(_CHANGES + _CHANGES_PER_PAIR * most, 0.4 * most)
    elif copy.targets == original.targets:
        allowed = min(_CHANGES_UNDER_ANOTHER_SUBJECT, most / 10)
    else:
        return False
    return (
        abs(len(ours) - len(theirs)) <= allowed
        and _adds_little(ours, theirs, allowed)
        and _adds_little(theirs, ours, allowed)
    )


def _adds_little(pairs: Iterable[int], known: Iterable[int], allowed: float) -> bool:
    are_known = bytes(map(set(known).__contains__, pairs))
    return are_known.count(0) <= allowed and _LONG_RUN not in are_known


class HeadIndex[Item]:
    """Finds what begins as a message does. Mail that shares only a footer does not."""

    def __init__(self, items: Iterable[tuple[frozenset[int], Item]]) -> None:
        self._items = list(items)
        self._places: dict[int, list[int]] = defaultdict(list)
        for place, (head, _item) in enumerate(self._items):
            for pair in head:
                self._places[pair].append(place)

    def alike(self, head: frozenset[int]) -> Iterator[Item]:
        # Whatever shares half of the pairs has one among any half and one more: take the rarest.
        # The rarest of all are those that nothing has, which settles most mail.
        lists = sorted(filter(None, map(self._places.get, head)), key=len)
        needed = len(head) // 2 + 1 - (len(head) - len(lists))
        if needed <= 0:
            return
        places = chain.from_iterable(islice(one, _MOST_COMPARED) for one in lists[:needed])
        for place in islice(dict.fromkeys(places), _MOST_COMPARED):
            other, item = self._items[place]
            if _share_half(head, other):
                yield item


def _share_half(one: frozenset[int], other: frozenset[int]) -> bool:
    return 2 * len(one & other) >= max(len(one), len(other))


def _words(text: str) -> list[bytes]:
    if not text.isascii():
        text = " ".join(_UNSPACED_SCRIPTS.split(text))
    data = text.lower().encode(errors="replace").translate(_HIGH_AS_LETTERS, _PUNCTUATION)
    return list(filter(bytes.isalpha, data.split()))


def _pairs(words: list[bytes]) -> Iterator[int]:
    return map(crc32, words[1:], map(crc32, words), strict=False)


def _guarded_hash(text: str) -> int:
    """A spammer could choose a host name to fit a CRC."""
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest())


def _address(message: Message, field: bytes) -> bytes:
    found = _ADDRESS.match(message.headers.get(field).strip().rpartition(b"<")[2])
    return found[0].lower() if found else b""


def _wrapping(message: Message) -> int:
    """Who gets the answer, and what cannot be compared by its words and links."""
    is_cut = len(message.links) >= MAX_LINKS or len(message.text) >= MAX_TEXT_CHARACTERS
    rest = content_digest(message.headers, message.body) if message.attachments or is_cut else ""
    addresses = _address(message, b"from"), _address(message, b"reply-to")
    return _guarded_hash(repr((addresses, message.images, rest)))


def _targets(message: Message) -> Iterator[str]:
    """All that a reader could be led to."""
    for link in message.links:
        yield from _link_targets(link.target)
    for word in f"{message.subject} {message.text}".split():
        if "." in word[:-1] and (host := _HOST.search(word[:300])):
            yield from _link_targets(word if "//" in word else f"//{word[host.start() :]}")


def _link_targets(url: str) -> Iterator[str]:
    """Its host, and any that it redirects to. Where anyone can have a page, the whole link."""
    names = _URL_HOST.findall(unquote(url.replace("%40", "")))
    for host in map(read_host, names):
        is_shared = host.owner in COMMON_LINK_OWNERS or host.owner in _FILE_SHARING
        yield url if is_shared or host.domain in SHORTENERS or is_free_hosting(host) else host.name
    if not names:
        yield url.partition("?")[0]
