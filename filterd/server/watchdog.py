"""No message may hold a worker, or kill one each time that it is sent again."""

import mmap
import os
import re
import signal
import time
from collections.abc import Callable
from types import FrameType

from msgspec import msgpack

from filterd.protocols.filtering import Filtered

Score = Callable[[], Filtered]

REMEMBERED_KILLERS = 256

_AUTHORS_FIELD = re.compile(rb"\n(?:from|subject|date|message-id):", re.IGNORECASE)
_FINGERPRINTED_BYTES = 1024 * 1024


class Watchdog:
    """In shared memory: when each worker last showed life, and what it is scoring."""

    def __init__(self, workers: int) -> None:
        cells = memoryview(mmap.mmap(-1, 8 * (2 * workers + REMEMBERED_KILLERS + 1))).cast("q")
        self._beats, self._scoring = cells[:workers], cells[workers : 2 * workers]
        self._deaths, self._killers = cells[-1:], cells[2 * workers : -1]
        self._worker, self._is_timing = 0, False

    def take_row(self, worker: int) -> None:
        """For a new worker. What its predecessor died scoring is a suspect from now on."""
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

    def guarded(self, raw: bytes, score: Score, seconds: float) -> Filtered | None:
        """A suspect is scored in a process of its own, since the death may have had another cause.

        None if that one dies too, or takes more than `seconds`.
        """
        self.beat()
        fingerprint = _fingerprint(raw)
        if self._deaths[0] and fingerprint in self._killers:
            return _in_a_child(score, seconds)
        self._scoring[self._worker] = fingerprint
        try:
            return score()
        finally:
            self._scoring[self._worker] = 0

    def timed(self, score: Score, cpu_seconds: float) -> Filtered:
        """TimeoutError is raised in `score`, and again if it is caught. Waiting costs nothing."""
        self._is_timing = True
        try:
            signal.setitimer(signal.ITIMER_PROF, cpu_seconds, 0.02)
            return score()
        finally:
            self._is_timing = False
            signal.setitimer(signal.ITIMER_PROF, 0)

    def _interrupt(self, _number: int, frame: FrameType | None) -> None:
        # Never in `timed` itself, which would then leave the timer running.
        if self._is_timing and frame and frame.f_code is not Watchdog.timed.__code__:
            raise TimeoutError


def _in_a_child(score: Score, seconds: float) -> Filtered | None:
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as source, os.fdopen(writing, "wb") as sink:
        if not (pid := os.fork()):
            try:
                signal.setitimer(signal.ITIMER_REAL, seconds)  # SIGALRM kills it.
                sink.write(msgpack.encode(score()))
                sink.close()
                os._exit(0)
            finally:
                os._exit(1)
        sink.close()
        result = source.read()
    return None if os.waitpid(pid, 0)[1] else msgpack.decode(result, type=Filtered)


def _fingerprint(raw: bytes) -> int:
    """Each attempt may have other trace fields on top. Forked processes share hash's secret."""
    found = _AUTHORS_FIELD.search(b"\n" + raw[:16384])
    start = found.start() if found else 0
    return hash((raw[start : start + _FINGERPRINTED_BYTES], len(raw) - start)) or 1
