"""List named paths, mailboxes and the label store alike."""

from collections.abc import Iterator
from functools import partial

from filterd.feedback.store import LabelStore
from filterd.mailboxes.files import entry_for
from filterd.mailboxes.folders import Flags, Folder
from filterd.mailboxes.maildir import is_unread
from filterd.mailboxes.stored import Skipped, Stored
from filterd_training.corpus import NamedPath
from filterd_training.sources.offers import Offer, Shelf

STORE = "the label store"
_LABELS = """
    SELECT key, actual = 'spam', source, IFNULL(delivered_at, labelled_at),
        (SELECT GROUP_CONCAT(reporter, CHAR(10)) FROM votes
            WHERE message = key AND votes.actual = messages.actual
                AND votes.source = messages.source)
    FROM messages WHERE key > ? ORDER BY key LIMIT 5000"""


def path_shelf(named: NamedPath) -> Shelf:
    def offers() -> Iterator[Offer | Skipped]:
        for item in named.read():
            if isinstance(item, Skipped):
                yield item
                continue
            spam, entry = item[0], entry_for(item[1])
            yield Offer(entry.key, spam, entry.received, entry.read, unread=is_unread(entry.key))

    if named.path.is_fifo():  # It can be read only once.
        return Shelf(str(named.path), partial(iter, list(offers())))
    return Shelf(str(named.path), offers)


def folder_shelf(folder: Folder, among_users: bool) -> Shelf:
    """A mailbox with one user is the operator's own. Among many, each is a reporter."""
    reporters = ((folder.user or folder.name).lower(),) if among_users else ()

    def offers() -> Iterator[Offer | Skipped]:
        for entry in folder.entries():
            if isinstance(entry, Skipped):
                yield entry
            elif label := folder.label(entry):
                unread = not entry.flags & (Flags.SEEN | Flags.UNTRACKED)
                key = f"{folder.user}/{folder.name}/{entry.key}"
                yield Offer(
                    key, label == "spam", entry.received, entry.read, reporters, unread=unread
                )
            else:
                origin = f"{folder.origin} ({entry.key.rpartition('/')[2]})"
                yield Skipped(origin, "deleted, sent, a draft, or marked as not junk in Junk")

    return Shelf(folder.origin, offers)


def store_shelf(store: LabelStore) -> Shelf:
    def read(key: str, received: int) -> Stored | Skipped:
        raw = store.content(key)
        return Skipped(key, "forgotten meanwhile") if raw is None else Stored(key, raw, received)

    def offers() -> Iterator[Offer | Skipped]:
        key = ""
        # A page at a time, so that no long read keeps the store's log from being folded in.
        while rows := store.database.execute(_LABELS, [key]).fetchall():
            for key, spam, source, received, voters in rows:
                yield Offer(
                    key,
                    bool(spam),
                    received,
                    partial(read, key, received),
                    reporters=tuple(voters.split("\n")) if voters else (),
                    reported=source in ("operator", "report"),
                    confirmed=source != "unconfirmed",
                )

    return Shelf(STORE, offers)
