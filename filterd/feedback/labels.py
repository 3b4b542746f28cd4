"""Somebody's word on what a message is, and what several people's words come to."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from filterd.feedback.keys import Keyring
from filterd.feedback.stamp import Stamp, content_digest, find_stamp
from filterd.message.headers import read_header
from filterd.text import printable

OPERATOR = ""
LABELS = ("ham", "spam")

# sweep: somebody read it and left it there. unconfirmed: it lies unread where a filter put it.
Source = Literal["operator", "report", "sweep", "unconfirmed"]
SOURCES: tuple[Source, ...] = get_args(Source)
REPORTS = ("operator", "report")
_RANKS = {"operator": 2, "report": 2, "sweep": 1, "unconfirmed": 0}


class Vote(NamedTuple):
    reporter: str
    actual: str
    source: Source


@dataclass(frozen=True, slots=True)
class Label:
    """`message_key` is the same for every stored copy of one delivery."""

    message_key: str
    raw: bytes
    stamp: Stamp | None
    reporter: str
    actual: str
    swept_as: Literal["sweep", "unconfirmed"] | None = None

    @property
    def vote(self) -> Vote:
        reported_as: Source = "operator" if self.reporter == OPERATOR else "report"
        return Vote(self.reporter, self.actual, self.swept_as or reported_as)


def reporter_name(text: str) -> str:
    """One person must not pass for two by the way that the name is written."""
    return printable(text.strip().lower() or text)


def label_message(raw: bytes, actual: str, reporter: str, keyring: Keyring) -> Label:
    headers, body = read_header(raw)
    digest = content_digest(headers, body)
    stamp = find_stamp(raw, digest, keyring)
    identity = b"\n".join([digest.encode(), headers.get(b"from"), headers.get(b"message-id")])
    key = stamp.delivery_id if stamp else hashlib.sha256(identity).hexdigest()
    return Label(key, raw, stamp, reporter, actual)


def winning_votes(votes: Collection[Vote]) -> list[Vote]:
    """Reports outrank the sweep, then the majority decides, and a tie is ham.

    The operator's vote comes first, if it is among them.
    """
    top = max(_RANKS[vote.source] for vote in votes)
    heard = [vote for vote in votes if _RANKS[vote.source] == top]
    actual = "spam" if 2 * sum(vote.actual == "spam" for vote in heard) > len(heard) else "ham"
    return sorted(vote for vote in heard if vote.actual == actual)
