"""No message may hold a worker, or kill one each time that it is sent again."""

import mmap
import re
import signal
import time

REMEMBERED_KILLERS = 256

_AUTHORS_FIELD = re.compile(rb"\n(?:from|subject|date|message-id):", re.IGNORECASE)
_FINGERPRINTED_BYTES = 1024 * 1024


class Watchdog:
    """In shared memory: when each worker last showed life, and what it is scoring."""

    def __init__(self, workers: int) -> None:
        cells = memoryview(mmap.mmap(-1, 8 * (2 * workers + REMEMBERED_KILLERS + 1))).cast("q")
        self._beats, self._scoring = cells[:workers], cells[workers : 2 * workers]
        self._deaths, self._killers = cells[-1:], cells[2 * workers : -1]
        self._worker = 0

    def take_row(self, worker: int) -> None:
        """For a new worker. What its predecessor died scoring will pass unscored."""
        self._worker = worker
        if fingerprint := self._scoring[worker]:
            self._killers[self._deaths[0] % REMEMBERED_KILLERS] = fingerprint
            self._deaths[0] += 1
            self._scoring[worker] = 0
        signal.signal(signal.SIGPROF, self._interrupt)
        self.beat()

    def beat(self) -> None:
        self._beats[self._worker] = time.monotonic_ns()

    def any_alive(self, seconds: float) -> bool:
        return max(self._beats) > max(time.monotonic_ns() - seconds * 1e9, 0)

    def take_stuck(self, seconds: float) -> list[int]:
        """The workers that have been silent for so long. Each is named once."""
        limit = time.monotonic_ns() - seconds * 1e9
        stuck = [worker for worker, beat in enumerate(self._beats) if 0 < beat < limit]
        for worker in stuck:
            self._beats[worker] = 0
        return stuck

    def begin(self, raw: bytes, cpu_seconds: float) -> bool:
        """False if this message has killed a worker. Else TimeoutError comes unless `end` does."""
        fingerprint = _fingerprint(raw)
        if self._deaths[0] and fingerprint in self._killers:
            return False
        self.beat()
        self._scoring[self._worker] = fingerprint
        # CPU time, so that a busy machine lets no spam through. It repeats, in case it is caught.
        signal.setitimer(signal.ITIMER_PROF, cpu_seconds, 0.02)
        return True

    def end(self) -> None:
        self._scoring[self._worker] = 0
        signal.setitimer(signal.ITIMER_PROF, 0)

    def _interrupt(self, _number: int, _frame: object) -> None:
        if self._scoring[self._worker]:
            raise TimeoutError


def _fingerprint(raw: bytes) -> int:
    """Each attempt may have other trace fields on top. Forked processes share hash's secret."""
    found = _AUTHORS_FIELD.search(b"\n" + raw[:16384])
    start = found.start() if found else 0
    return hash((raw[start : start + _FINGERPRINTED_BYTES], len(raw) - start)) or 1
