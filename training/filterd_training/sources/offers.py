"""Labelled mail that has been listed, but not read."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from msgspec import Struct

from filterd.feedback.labels import LABELS
from filterd.mailboxes.files import entry_for
from filterd.mailboxes.stored import Skipped, Stored
from filterd.mailboxes.tree import Node
from filterd.message.reader import Message
from filterd.model.recipe import Recipe
from filterd_training.corpus import Example
from filterd_training.gist import Gist, Unparsed

UNCONFIRMED_WEIGHT = 0.2


class Offer(Struct, frozen=True):
    """`key` names it for good. With no `reporters`, the label is the operator's own.

    `file` holds it alone. If listing had to read it, it is `stored`, and `file_key` is from before.
    """

    key: str
    spam: bool
    received: int | None
    read: Callable[[], Stored | Skipped]
    reporters: tuple[str, ...] = ()
    reported: bool = False
    confirmed: bool = True
    unread: bool = False
    file: Node | None = None
    file_key: bytes | None = None
    stored: Stored | None = None

    @property
    def time(self) -> int | None:
        """Of receipt. It may take a look at the header, so only a sample asks for it."""
        return entry_for(self.stored).received if self.stored else self.received

    def unparsed(self, stored: Stored) -> Unparsed:
        return Unparsed(stored, as_it_is=self.reported, unread=self.unread)

    def example(self, source: str, origin: str, gist: Gist, kept: Message | Recipe) -> Example:
        # Unread mail that lies where filterd put it would only teach filterd its own opinion.
        confirmed = self.confirmed and not (self.unread and gist.our_verdict == LABELS[self.spam])
        weight = 1.0 if confirmed else UNCONFIRMED_WEIGHT
        return Example(
            source,
            origin,
            self.spam,
            gist,
            kept,
            weight,
            confirmed,
            gist.received,
            self.reporters,
            self.reported,
        )


@dataclass(frozen=True, eq=False)
class Shelf:
    """One folder, path or store. It may be listed twice: to choose, and to read what was chosen.

    It `is_holdable` if its offers keep no mail in memory but what they show as `stored`.
    """

    name: str
    offers: Callable[[], Iterator[Offer | Skipped]]
    is_holdable: bool = False
