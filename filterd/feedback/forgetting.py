"""Take labels out of the store: on request, which undoes their counts, or by age."""

import hashlib
import math
import time
from itertools import batched

from filterd.feedback.database import writing
from filterd.feedback.store import EXPIRED_BEFORE, LabelStore, is_later
from filterd.feedback.tally import count_message, count_source

DAY = 86400
# Other writers wait for one batch at most.
_BATCH = 500


def forget_message(store: LabelStore, key: str) -> bool:
    """Return whether the store had it. The sweep will not bring it back, but a report will."""
    with writing(store.database):
        if had_it := bool(store.votes(key)):
            _remember(store, "message", key)
            _remove(store, key)
    return had_it


def forget_reporter(store: LabelStore, reporter: str) -> int:
    """Return how many labels went. The sweep will pass over the mail that they have today."""
    query = "SELECT message FROM votes WHERE reporter = ?"
    keys = [key for (key,) in store.database.execute(query, [reporter])]
    for batch in batched(keys, _BATCH, strict=False):
        with writing(store.database):
            _remember(store, "reporter", reporter)
            for key in batch:
                _remove_vote(store, key, reporter)
    return len(keys)


def forget_label(store: LabelStore, key: str, reporter: str) -> bool:
    """Return whether there was one. The sweep will not bring it back."""
    with writing(store.database):
        if had_it := _remove_vote(store, key, reporter):
            _remember(store, f"label of {key}", reporter)
    return had_it


def withdraw(store: LabelStore, key: str, reporter: str, at: float) -> bool:
    """Take back what a reporter had said by some time, within the caller's transaction."""
    _remember(store, f"withdrawal of {key}", reporter, at)
    return _remove_vote(store, key, reporter, at)


def withdrawn_at(store: LabelStore, key: str, reporter: str) -> float:
    """An earlier report may still be waiting in a spool."""
    return _forgotten_at(store, f"withdrawal of {key}", reporter)


def is_forgotten(store: LabelStore, key: str, reporter: str, delivered_at: float) -> bool:
    """Whether the sweep must pass over this message in this reporter's mailbox."""
    return bool(
        _forgotten_at(store, "message", key)
        or _forgotten_at(store, f"label of {key}", reporter)
        or delivered_at <= _forgotten_at(store, "reporter", reporter)
    )


def expire(store: LabelStore, before: float) -> int:
    """Remove one batch of the messages last labelled before a time. Return how many."""
    run = store.database.execute
    with writing(store.database):
        rows = run(
            "SELECT key, delivered_at FROM messages"
            " WHERE labelled_at < :before AND IFNULL(delivered_at, 0) < :before LIMIT :most",
            {"before": before, "most": _BATCH},
        ).fetchall()
        for key, delivered_at in rows:
            count_source(store.database, key, -1)
            run("DELETE FROM messages WHERE key = ?", [key])
            if delivered_at:
                store.note_time(EXPIRED_BEFORE, delivered_at + 1)
    return len(rows)


def scrub(store: LabelStore) -> None:
    """Empty the write-ahead log, which still holds what was deleted."""
    store.database.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _forgotten_at(store: LabelStore, kind: str, name: str) -> float:
    query = "SELECT at FROM forgotten WHERE hash = ?"
    row = store.database.execute(query, [_hash(kind, name)]).fetchone()
    return float(row[0]) if row else 0


def _remove_vote(store: LabelStore, key: str, reporter: str, cast_by: float = math.inf) -> bool:
    run, whose = store.database.execute, "FROM votes WHERE message = ? AND reporter = ?"
    found = run(f"SELECT cast_at {whose}", [key, reporter]).fetchone()
    if not found or is_later(found[0], cast_by):
        return False
    run(f"DELETE {whose}", [key, reporter])
    if store.votes(key):
        store.decide(key)
    else:
        _remove(store, key)
    return True


def _remove(store: LabelStore, key: str) -> None:
    count_message(store.database, key, -1)
    store.database.execute("DELETE FROM messages WHERE key = ?", [key])


def _remember(store: LabelStore, kind: str, name: str, at: float | None = None) -> None:
    at = at or time.time()
    if not is_later(_forgotten_at(store, kind, name), at):
        store.database.execute(
            "INSERT OR REPLACE INTO forgotten VALUES (?, ?)", [_hash(kind, name), at]
        )


def _hash(kind: str, name: str) -> bytes:
    return hashlib.sha256(f"{kind} {name}".encode()).digest()[:16]
