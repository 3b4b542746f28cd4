"""Write the overlay from the store's recent reports."""

import fcntl
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import msgspec

from filterd.feedback.database import writing
from filterd.feedback.fingerprints import Fingerprint, HeadIndex, Sample, is_close_copy
from filterd.feedback.forgetting import DAY
from filterd.feedback.labels import OPERATOR
from filterd.feedback.overlay import Entry, encode_overlay
from filterd.feedback.store import LabelStore
from filterd.files import give_to_folder_owner, write_atomically
from filterd.message.reader import read_message

OVERLAY_DAYS = 7
REPORTS_A_DAY = 50
OPERATOR_REPORTS_A_DAY = 200
MAX_OVERLAY_REPORTS = 3000

# A user's report counts while the others agree. The operator's counts whatever they say.
_RECENT_REPORTS = """
    SELECT message, reporter, votes.actual, cast_at FROM votes JOIN messages ON key = message
    WHERE votes.source IN ('operator', 'report') AND cast_at > ?
        AND (votes.source = 'operator' OR votes.actual = messages.actual)
    ORDER BY cast_at DESC"""


@dataclass(frozen=True)
class _Reported:
    entry: Entry
    reporter: str
    at: float

    @property
    def weight(self) -> tuple[bool, float]:
        return self.reporter == OPERATOR, self.at


def publish_overlay(store: LabelStore, path: Path) -> None:
    lock_path = path.with_name(f".{path.name}.lock")
    lock_path.touch(mode=0o600)
    give_to_folder_owner(lock_path)
    with lock_path.open("rb") as lock:
        # Or a slow publisher could overwrite a later one's work.
        fcntl.flock(lock, fcntl.LOCK_EX)
        data = encode_overlay(_entries(_recent_reports(store)))
        if not path.exists() or path.read_bytes() != data:
            write_atomically(path, data, mode=0o600)


def _entries(reports: list[_Reported]) -> list[Entry]:
    index = HeadIndex((report.entry.fingerprint.head, report) for report in reports)

    def is_seconded(report: _Reported) -> bool:
        return report.reporter == OPERATOR or any(
            other.reporter != report.reporter
            and other.entry.actual == report.entry.actual
            and _covers(report, other)
            for other in index.alike(report.entry.fingerprint.head)
        )

    seconded = list(filter(is_seconded, reports))
    spam = HeadIndex((r.entry.fingerprint.head, r) for r in seconded if r.entry.actual == "spam")

    def is_overruled(report: _Reported) -> bool:
        """Ham wins where both match, so it must go once the same mail is called spam."""
        return report.entry.actual == "ham" and any(
            other.weight > report.weight and _covers(report, other)
            for other in spam.alike(report.entry.fingerprint.head)
        )

    standing = [report.entry for report in seconded if not is_overruled(report)]
    return list({(entry.key, entry.actual): entry for entry in reversed(standing)}.values())


def _covers(report: _Reported, other: _Reported) -> bool:
    return is_close_copy(other.entry.fingerprint, report.entry.fingerprint, report.entry.actual)


def _recent_reports(store: LabelStore) -> list[_Reported]:
    """Each reporter's last few of each day, the operator's first."""
    rows, made = [], Counter[tuple[str, int]]()
    for row in store.database.execute(_RECENT_REPORTS, [time.time() - OVERLAY_DAYS * DAY]):
        _key, reporter, _actual, at = row
        made[reporter, at // DAY] += 1
        most = OPERATOR_REPORTS_A_DAY if reporter == OPERATOR else REPORTS_A_DAY
        if made[reporter, at // DAY] <= most:
            rows.append(row)
    rows = sorted(rows, key=lambda row: row[1] != OPERATOR)[:MAX_OVERLAY_REPORTS]
    prints = _fingerprints(store, {row[0] for row in rows})
    return [
        _Reported(Entry(key, actual, int(at) + OVERLAY_DAYS * DAY, prints[key]), reporter, at)
        for key, reporter, actual, at in rows
        if key in prints
    ]


def _fingerprints(store: LabelStore, keys: set[str]) -> dict[str, Fingerprint]:
    """Each message is read once, and its fingerprint is kept with it."""
    run, packed, new = store.database.execute, {}, []
    for key in keys:
        if row := run("SELECT value FROM fingerprints WHERE message = ?", [key]).fetchone():
            packed[key] = row[0]
        elif raw := store.content(key):
            packed[key] = msgspec.msgpack.encode(Sample(read_message(raw)).fingerprint)
            new.append((packed[key], key))
    if new:
        with writing(store.database):
            store.database.executemany(
                "INSERT OR IGNORE INTO fingerprints SELECT key, ? FROM messages WHERE key = ?", new
            )
    return {key: msgspec.msgpack.decode(value, type=Fingerprint) for key, value in packed.items()}
