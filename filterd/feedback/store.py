"""The label store: each reporter's latest word on each message, and the message itself."""

import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filterd.feedback.database import open_database, writing
from filterd.feedback.labels import REPORTS, Label, Source, Vote, winning_votes
from filterd.feedback.tally import Cell, Totals, count_message, read_totals

__all__ = ["Cell", "LabelStore", "Labelled", "open_store"]

EXPIRED_BEFORE = "expired before"
_CLOCK_STEP_SECONDS = 2
_LARGE_BYTES, _BYTES_A_SPACE = 32 * 1024, 100


@dataclass(frozen=True, slots=True)
class Labelled:
    """A kept message under its agreed label. `reporters` are those whose votes decided it.

    `delivered_at` is None without a valid stamp, and so are `model` and `predicted`.
    """

    key: str
    raw: bytes
    actual: str
    source: Source
    reporters: tuple[str, ...]
    model: str | None
    predicted: str | None
    delivered_at: int | None
    labelled_at: int

    @property
    def time(self) -> int:
        return self.delivered_at or self.labelled_at


class LabelStore:
    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database

    def record(self, label: Label, at: float | None = None) -> str:
        """Keep this reporter's latest word, and return the message's agreed label.

        `at` is when it was said, if that was not now.
        """
        with writing(self.database):
            return self.cast(label, at or time.time())

    def cast(self, label: Label, at: float) -> str:
        """`record`, within the caller's transaction."""
        run, key, vote = self.database.execute, label.message_key, label.vote
        if not run("SELECT 1 FROM messages WHERE key = ?", [key]).fetchone():
            self._add_message(label, at)
        if self.is_news(key, vote, at):
            run("INSERT OR REPLACE INTO votes VALUES (?, ?, ?, ?, ?)", [key, *vote, at])
        return self.decide(key)

    def is_news(self, key: str, vote: Vote, at: float) -> bool:
        """Whether a vote replaces what its reporter said before."""
        found = self.database.execute(
            "SELECT actual, source, cast_at FROM votes WHERE message = ? AND reporter = ?",
            [key, vote.reporter],
        ).fetchone()
        if not found:
            return True
        actual, source, cast_at = found
        if source in REPORTS:
            # A report that waited in the spool must not undo a later one.
            return vote.source in REPORTS and not is_later(cast_at, at)
        return (actual, source) != (vote.actual, vote.source)

    def decide(self, key: str) -> str:
        """Bring a message's row and the totals into line with its votes."""
        winner = winning_votes(self.votes(key))[0]
        count_message(self.database, key, -1)
        self.database.execute(
            "UPDATE messages SET actual = ?, source = ?,"
            " labelled_at = (SELECT MAX(cast_at) FROM votes WHERE message = key) WHERE key = ?",
            [winner.actual, winner.source, key],
        )
        count_message(self.database, key, 1)
        return winner.actual

    def votes(self, key: str) -> list[Vote]:
        query = "SELECT reporter, actual, source FROM votes WHERE message = ?"
        return [Vote(*row) for row in self.database.execute(query, [key])]

    def content(self, key: str) -> bytes | None:
        row = self.database.execute("SELECT zlib FROM contents WHERE message = ?", [key]).fetchone()
        return zlib.decompress(row[0]) if row else None

    def labelled(self, reporter: str | None = None) -> Iterator[Labelled]:
        """All the kept messages, or a reporter's, by `Labelled.time`. No lock is held meanwhile."""
        rows = self.database.execute(
            "SELECT key, model, predicted, delivered_at, CAST(labelled_at AS INT) FROM messages"
            " WHERE :name IS NULL OR key IN (SELECT message FROM votes WHERE reporter = :name)"
            " ORDER BY IFNULL(delivered_at, labelled_at), key",
            {"name": reporter},
        ).fetchall()
        for key, *delivery in rows:
            # It may have been forgotten meanwhile.
            if (raw := self.content(key)) is not None and (votes := self.votes(key)):
                reporters, actuals, sources = zip(*winning_votes(votes), strict=True)
                yield Labelled(key, raw, actuals[0], sources[0], reporters, *delivery)

    def is_counted(self, key: str) -> bool:
        query = "SELECT 1 FROM messages WHERE key = ? AND model NOT NULL"
        return self.database.execute(query, [key]).fetchone() is not None

    def totals(self) -> Totals:
        return read_totals(self.database)

    def time_of(self, name: str) -> int:
        """A time that `note_time` kept, or 0."""
        row = self.database.execute("SELECT at FROM times WHERE name = ?", [name]).fetchone()
        return int(row[0]) if row else 0

    def note_time(self, name: str, at: int) -> None:
        if not is_later(self.time_of(name), at):
            self.database.execute("INSERT OR REPLACE INTO times VALUES (?, ?)", [name, at])

    def _add_message(self, label: Label, at: float) -> None:
        run, key, stamp = self.database.execute, label.message_key, label.stamp
        # An expired message is still in the totals, and nothing is left to tell which ones are.
        counted = stamp if stamp and stamp.time >= self.time_of(EXPIRED_BEFORE) else None
        verdict = (counted.model_id, counted.verdict) if counted else (None, None)
        row = key, label.actual, label.vote.source, *verdict, stamp.time if stamp else None, at
        run("INSERT INTO messages VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        run("INSERT INTO contents VALUES (?, ?)", [key, _compressed(label.raw)])
        count_message(self.database, key, 1)


def is_later(stored: float, at: float) -> bool:
    """A time that has not yet come was stored while the clock was wrong, and outranks nothing."""
    return at < stored <= time.time() + _CLOCK_STEP_SECONDS


def _compressed(raw: bytes) -> bytes:
    """Mail with few spaces is mostly base64, where a search for repeats is wasted."""
    is_encoded = len(raw) > max(_LARGE_BYTES, raw.count(b" ") * _BYTES_A_SPACE)
    strategy = zlib.Z_RLE if is_encoded else zlib.Z_DEFAULT_STRATEGY
    compressor = zlib.compressobj(zlib.Z_BEST_SPEED, strategy=strategy)
    return compressor.compress(raw) + compressor.flush()


@contextmanager
def open_store(path: Path) -> Iterator[LabelStore]:
    """Open the store, and make it if there is none."""
    with open_database(path) as database:
        yield LabelStore(database)
