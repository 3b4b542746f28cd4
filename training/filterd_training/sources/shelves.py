"""List named paths, mailboxes and the label store alike."""

from collections.abc import Iterator
from functools import partial

from filterd.feedback.store import LabelStore
from filterd.mailboxes.files import only_live
from filterd.mailboxes.folders import Flags, Folder
from filterd.mailboxes.maildir import is_unread
from filterd.mailboxes.paths import cannot_read, files_below, read_mail_file
from filterd.mailboxes.stored import Skipped, Stored
from filterd.mailboxes.tree import Node, OnDisk
from filterd_training.corpus import NamedPath
from filterd_training.sources.cache import Cache, file_key
from filterd_training.sources.offers import Offer, Shelf

STORE = "the label store"
_LABELS = """
    SELECT key, actual = 'spam', source, CAST(IFNULL(delivered_at, labelled_at) AS INT),
        (SELECT GROUP_CONCAT(reporter, CHAR(10)) FROM votes
            WHERE message = key AND votes.actual = messages.actual
                AND votes.source = messages.source)
    FROM messages WHERE key > ? ORDER BY key LIMIT 5000"""


def path_shelf(named: NamedPath, cache: Cache) -> Shelf:
    def offers() -> Iterator[Offer | Skipped]:
        for item in named.read():
            yield item if isinstance(item, Skipped) else _stored_offer(*item)

    def offers_in_folder() -> Iterator[Offer | Skipped]:
        try:
            for found in files_below(OnDisk.at(named.path), named.exclude):
                if isinstance(found, Skipped):
                    yield found
                else:
                    yield from _file_offers(found, named.wanted == "spam", cache)
        except OSError as error:
            raise cannot_read(named.path, error) from None

    if named.path.is_fifo():  # It can be read only once.
        return Shelf(str(named.path), partial(iter, list(offers())))
    return Shelf(str(named.path), offers_in_folder if named.path.is_dir() else offers, True)


def _file_offers(node: Node, spam: bool, cache: Cache) -> Iterator[Offer | Skipped]:
    """Only reading tells whether a file is one message, an mbox or no mail, unless it is cached."""
    key = file_key(node)
    if key and (gist := cache.gists.get(key)):
        read, unread = partial(_first_in, node), is_unread(node.origin)
        yield Offer(node.origin, spam, gist.received, read, unread=unread, file=node, file_key=key)
        return
    for found in map(only_live, read_mail_file(node)):
        if isinstance(found, Skipped):
            yield found
        elif key and found.origin == node.origin:
            yield _stored_offer(spam, found, node, key)
        else:
            yield _stored_offer(spam, found)


def _first_in(node: Node) -> Stored | Skipped:
    return next(read_mail_file(node))


def _stored_offer(
    spam: bool, stored: Stored, file: Node | None = None, key: bytes | None = None
) -> Offer:
    origin, unread = stored.origin, is_unread(stored.origin)
    return Offer(
        origin, spam, None, lambda: stored, unread=unread, file=file, file_key=key, stored=stored
    )


def folder_shelf(folder: Folder, among_users: bool) -> Shelf:
    """A mailbox with one user is the operator's own. Among many, each is a reporter."""
    reporters = ((folder.user or folder.name).lower(),) if among_users else ()
    # Working with flags would take longer than listing the messages.
    meanings: dict[Flags, tuple[str | None, bool]] = {}

    def offers() -> Iterator[Offer | Skipped]:
        for entry in folder.entries():
            if isinstance(entry, Skipped):
                yield entry
                continue
            if not (meaning := meanings.get(entry.flags)):
                is_read = entry.flags & (Flags.SEEN | Flags.UNTRACKED)
                meaning = meanings[entry.flags] = folder.label(entry), not is_read
            label, unread = meaning
            if label:
                key = f"{folder.user}/{folder.name}/{entry.key}"
                yield Offer(
                    key,
                    label == "spam",
                    entry.received,
                    entry.read,
                    reporters,
                    unread=unread,
                    file=entry.file,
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

    return Shelf(STORE, offers, is_holdable=True)
