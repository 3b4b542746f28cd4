"""Choose a bounded sample before any of it is parsed, at 16 bytes for each message passed over.

Each message draws its lot from a hash of its name, so the sample moves only as the mail does.
"""

import hashlib
import math
import time
from array import array
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from filterd.mailboxes.stored import Skipped
from filterd_training.progress import track
from filterd_training.sources.offers import Offer, Shelf

# A message is half as likely to be drawn as one this much newer.
HALF_LIFE_DAYS = 180
# Reports are mostly of mistakes, which have the most to teach.
_REPORT_ODDS = 64
_PER_SECOND = math.log(2) / (HALF_LIFE_DAYS * 86400)
_MOST_HELD_BYTES, _OFFER_BYTES = 400 * 2**20, 1000

# Whether it is spam, and whose word that is.
Group = tuple[bool, str]


class Census:
    """What the shelves hold. Each class gets half of the sample, or what the other leaves."""

    def __init__(self, shelves: Iterable[Shelf]) -> None:
        self.counts: dict[Shelf, Counter[bool]] = {}
        self.skipped: dict[Shelf, list[Skipped]] = {}
        self._now = time.time()
        self._lots: dict[Group, array[float]] = defaultdict(lambda: array("d"))
        self._held: dict[Shelf, deque[Offer]] = {}
        self._room = _MOST_HELD_BYTES
        for shelf in shelves:
            self._list(shelf)

    def count(self, spam: bool) -> int:
        return sum(counts[spam] for counts in self.counts.values())

    def draw(self, limit: int) -> Iterator[tuple[Shelf, Offer]]:
        """What was held is given up on the way, so another draw lists it again."""
        bars = {}
        if self.count(False) + self.count(True) > limit:
            self._note_lots(chain(*self._held.values()))
            bars = {spam: self._bars(spam, limit) for spam in (False, True)}
        for shelf in (shelf for shelf, counts in self.counts.items() if counts):
            held = self._held.pop(shelf, None)
            offers: Iterable[Offer] = (
                offer
                for offer in (_emptying(held) if held else shelf.offers())
                if isinstance(offer, Offer) and (not bars or bars[offer.spam].admits(offer))
            )
            for offer in track(offers, f"Reading {shelf.name}"):
                yield shelf, offer

    def _list(self, shelf: Shelf) -> None:
        """Hold its offers if there is room, which saves listing and reading it again."""
        counts, skipped = self.counts[shelf], self.skipped[shelf] = Counter[bool](), []
        held, room = deque[Offer](), self._room if shelf.is_holdable else -1
        for offer in track(shelf.offers(), f"Listing {shelf.name}"):
            if isinstance(offer, Skipped):
                skipped.append(offer)
                continue
            counts[offer.spam] += 1
            held.append(offer)
            room -= _OFFER_BYTES + (len(offer.stored.raw) if offer.stored else 0)
            if room < 0:
                self._note_lots(_emptying(held))
        if held:
            self._held[shelf], self._room = held, room

    def _note_lots(self, offers: Iterable[Offer]) -> None:
        for offer in offers:
            self._lots[_group(offer)].extend([_lot(offer), offer.time or math.nan])

    def _bars(self, spam: bool, limit: int) -> _Bars:
        quota = max(limit // 2, limit - self.count(not spam))
        groups = {
            owner: np.frombuffer(lots).reshape(-1, 2)
            for (is_spam, owner), lots in self._lots.items()
            if is_spam == spam
        }
        times = np.concatenate([np.empty(0), *(pairs[:, 1] for pairs in groups.values())])
        dated = times[~np.isnan(times)]
        bars = _Bars(self._now, float(np.median(dated)) if len(dated) else 0.0, {})
        best = {}
        for owner, pairs in groups.items():
            # No user fills over half of the sample while others have mail to give.
            share = max(quota // 2, quota - len(times) + len(pairs)) if owner else quota
            best[owner] = np.sort(bars.ranks(pairs[:, 0], pairs[:, 1]))[-share:]
        lowest = np.sort(np.concatenate([np.empty(0), *best.values()]))[-quota:]
        bars.by_owner.update({owner: max(ranks[0], lowest[0]) for owner, ranks in best.items()})
        return bars


@dataclass(frozen=True)
class _Bars:
    now: float
    usual_time: float
    by_owner: dict[str, float]

    def ranks(self, lots: NDArray[np.float64], times: NDArray[np.float64]) -> NDArray[np.float64]:
        return lots + np.minimum(np.nan_to_num(times, nan=self.usual_time), self.now) * _PER_SECOND

    def admits(self, offer: Offer) -> bool:
        rank = _lot(offer) + min(offer.time or self.usual_time, self.now) * _PER_SECOND
        return rank >= self.by_owner.get(_group(offer)[1], math.inf)


def _emptying(held: deque[Offer]) -> Iterator[Offer]:
    while held:
        yield held.popleft()


def _group(offer: Offer) -> Group:
    return offer.spam, offer.reporters[0] if len(offer.reporters) == 1 else ""


def _lot(offer: Offer) -> float:
    """Gumbel noise: the highest sums of it and a log weight are a weighted sample."""
    digest = hashlib.blake2b(offer.key.encode(errors="replace"), digest_size=6).digest()
    uniform = (int.from_bytes(digest) + 0.5) / 2**48
    return math.log(_REPORT_ODDS) * offer.reported - math.log(-math.log(uniform))
