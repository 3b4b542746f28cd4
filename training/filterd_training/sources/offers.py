"""Labelled mail that has been listed, but not read."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from filterd.feedback.labels import LABELS
from filterd.mailboxes.stored import Skipped, Stored
from filterd.message.limits import MAX_HEADER_BYTES
from filterd_training.corpus import Example, read_example

UNCONFIRMED_WEIGHT = 0.2
_OUR_VERDICT = re.compile(rb"^X-Spam-Filterd:[^:]{0,200}?\br=(ham|spam);", re.I | re.M)


@dataclass(frozen=True, slots=True)
class Offer:
    """`key` names it for good. With no `reporters`, the label is the operator's own."""

    key: str
    spam: bool
    received: int | None
    read: Callable[[], Stored | Skipped]
    reporters: tuple[str, ...] = ()
    reported: bool = False
    confirmed: bool = True
    unread: bool = False

    def example(self, source: str, stored: Stored) -> Example:
        # Unread mail that lies where filterd put it would only teach filterd its own opinion.
        ours = _OUR_VERDICT.search(stored.raw, 0, MAX_HEADER_BYTES) if self.unread else None
        is_echo = ours is not None and ours[1].decode().lower() == LABELS[self.spam]
        confirmed = self.confirmed and not is_echo
        return replace(
            read_example(source, stored, self.spam, as_it_is=self.reported),
            weight=1.0 if confirmed else UNCONFIRMED_WEIGHT,
            confirmed=confirmed,
            reporters=self.reporters,
            reported=self.reported,
        )


@dataclass(frozen=True, eq=False)
class Shelf:
    """One folder, path or store. It is listed twice: to choose, and to read what was chosen."""

    name: str
    offers: Callable[[], Iterator[Offer | Skipped]]
