"""Turn where people left their mail into labels."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from filterd.batches import batches
from filterd.feedback.database import writing
from filterd.feedback.forgetting import is_forgotten
from filterd.feedback.keys import Keyring
from filterd.feedback.labels import Label, label_message, reporter_name
from filterd.feedback.stamp import FIELD_NAME
from filterd.feedback.store import EXPIRED_BEFORE, LabelStore
from filterd.message.headers import read_header
from filterd.message.stamping import SHADOW_NAMES

LAST_SWEEP = "last sweep"


@dataclass(frozen=True, slots=True)
class Sighting:
    """A message in `user`'s mailbox. `lies_with` is spam in Junk, and ham in a good folder."""

    raw: bytes
    user: str
    lies_with: str
    is_read: bool
    received: int | None


def sweep(store: LabelStore, sightings: Iterable[Sighting], keyring: Keyring) -> Counter[str]:
    """Return how many messages there were of each outcome. Good folders must come first."""
    outcomes = Counter[str]()
    # Reports wait for one batch at most.
    for batch in batches(_news(store, sightings, keyring, outcomes), lambda new: len(new[0].raw)):
        with writing(store.database):
            for label, at in batch:
                store.cast(label, at)
    store.note_time(LAST_SWEEP, int(time.time()))
    return outcomes


def _news(
    store: LabelStore, sightings: Iterable[Sighting], keyring: Keyring, outcomes: Counter[str]
) -> Iterator[tuple[Label, float]]:
    # Of several copies in one person's folders, a good one stands, and then a confirmed one.
    standing: dict[int, int] = {}
    for sighting in sightings:
        # The empty name is the operator's.
        user = reporter_name(sighting.user or "unnamed")
        label = label_message(sighting.raw, sighting.lies_with, user, keyring)
        at = min((label.stamp.time if label.stamp else sighting.received) or 2**62, time.time())
        is_confirmed = _is_confirmed(store, sighting, label)
        label = replace(label, swept_as="sweep" if is_confirmed else "unconfirmed")
        copy, rank = hash((user, label.message_key)), 2 * (label.actual == "ham") + is_confirmed
        earlier = standing.get(copy, -1)
        standing[copy] = max(rank, earlier)
        if (
            passed := "known"
            if rank <= earlier
            else _reason_to_pass(store, label, at, earlier >= 0)
        ):
            outcomes[passed] += 1
            continue
        outcomes[label.actual if is_confirmed else "unconfirmed"] += 1
        outcomes["unstamped"] += label.stamp is None
        yield label, at


def _is_confirmed(store: LabelStore, sighting: Sighting, label: Label) -> bool:
    """Somebody has read it, or has moved it from where filterd's verdict put it."""
    if sighting.is_read:
        return True
    if label.actual == "ham":
        # Unread, it may never have been in Junk, so only an earlier sweep can tell.
        votes = store.votes(label.message_key)
        return any(vote.reporter == label.reporter and vote.actual == "spam" for vote in votes)
    # In shadow mode, another filter fills Junk.
    is_shadowed = SHADOW_NAMES[FIELD_NAME].lower().encode() in read_header(label.raw)[0]
    return label.stamp is not None and label.stamp.verdict == "ham" and not is_shadowed


def _reason_to_pass(store: LabelStore, label: Label, at: float, is_second: bool) -> str | None:
    """If it `is_second`, the first copy's label may not be in the store yet."""
    if label.actual == "ham" and label.swept_as == "unconfirmed":
        return "unread"
    key, vote = label.message_key, label.vote
    if not is_second and not store.is_news(key, vote, at):
        return "known"
    if is_forgotten(store, key, vote.reporter, at):
        return "forgotten"
    if label.stamp and at < store.time_of(EXPIRED_BEFORE) and not store.votes(key):
        return "old"
    return None
