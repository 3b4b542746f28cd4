"""Counts that all workers share. They are in memory only, so a full disk cannot stop mail."""

import mmap
from bisect import bisect_left
from typing import get_args

from filterd.protocols.filtering import Delivery, Outcome

PROTOCOLS = ("smtp", "lmtp", "milter", "spamd")
VERDICTS = ("ham", "spam", "unscored")
OUTCOMES: tuple[str, ...] = get_args(Outcome)
_SECONDS = (0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 5, 30, float("inf"))
_SCORES = (-10, -5, -2.5, 0, 2.5, 4, 5, 6, 7.5, 10, 15, 20, float("inf"))
BUCKETS: dict[str, tuple[float, ...]] = {"scoring": _SECONDS, "relay": _SECONDS, "score": _SCORES}

Key = tuple[object, ...]

_KEYS: list[Key] = [
    ("relay_faults",),
    *[("messages", verdict, protocol) for verdict in VERDICTS for protocol in PROTOCOLS],
    *[("deliveries", outcome) for outcome in OUTCOMES],
    *[(name, part) for name, bounds in BUCKETS.items() for part in ("sum", *bounds)],
]
_COLUMNS = {key: column for column, key in enumerate(_KEYS)}
_SCORING, _RELAY, _SCORE = [(_COLUMNS[name, "sum"], BUCKETS[name]) for name in BUCKETS]


class Counters:
    """A row for each worker, so no lock is needed. A worker's successor takes over its row."""

    def __init__(self, workers: int) -> None:
        self._cells = memoryview(mmap.mmap(-1, 8 * workers * len(_KEYS))).cast("d")

    def row(self, worker: int) -> Row:
        return Row(self._cells[worker * len(_KEYS) : (worker + 1) * len(_KEYS)])

    def total(self, *key: object) -> float:
        return sum(self._cells[_COLUMNS[key] :: len(_KEYS)])


class Row:
    def __init__(self, cells: memoryview[float]) -> None:
        self._cells = cells

    def count_delivery(self, delivery: Delivery) -> None:
        cells = self._cells
        cells[_COLUMNS["deliveries", delivery.outcome]] += 1
        if not (filtered := delivery.filtered):
            return
        observed = [(_SCORING, filtered.seconds), (_RELAY, delivery.relay_seconds)]
        # Deferred mail comes again, and would count each time.
        if delivery.outcome in ("accepted", "rejected"):
            verdict = filtered.verdict
            label = verdict.label if verdict else "unscored"
            cells[_COLUMNS["messages", label, delivery.protocol]] += 1
            if verdict:
                observed.append((_SCORE, verdict.score))
        for (column, bounds), value in observed:
            cells[column] += value
            cells[column + 1 + bisect_left(bounds, value)] += 1

    def count_relay_fault(self) -> None:
        self._cells[_COLUMNS["relay_faults",]] += 1
