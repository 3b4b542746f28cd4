"""No message may hold a worker, or kill one each time that it is sent again."""

import mmap
import os
import re
import signal
import time
from collections.abc import Callable, Sequence
from types import FrameType

from msgspec import msgpack

from filterd.protocols.filtering import Filtered, Job, unscored
from filterd.server.batches import MAX_BATCH_MESSAGES

Score = Callable[[Sequence[Job]], list[Filtered]]

REMEMBERED_SUSPECTS = 256 * MAX_BATCH_MESSAGES

_AUTHORS_FIELD = re.compile(rb"\n(?:from|subject|date|message-id):", re.IGNORECASE)
_FINGERPRINTED_BYTES = 4096
_NOTHING = memoryview(bytes(8 * MAX_BATCH_MESSAGES)).cast("q")


class Watchdog:
    """In shared memory: when each worker last showed life, and what it is scoring."""

    def __init__(self, workers: int) -> None:
        self._beats, self._all_scoring = _shared(workers), _shared(workers * MAX_BATCH_MESSAGES)
        self._suspects, self._suspect_count = _shared(REMEMBERED_SUSPECTS), _shared(1)
        self._worker, self._is_timing = 0, False

    def take_row(self, worker: int) -> None:
        """For a new worker. What its predecessor died scoring is a suspect from now on."""
        self._worker = worker
        self._scoring = self._all_scoring[worker * MAX_BATCH_MESSAGES :][:MAX_BATCH_MESSAGES]
        for fingerprint in filter(None, self._scoring):
            self._suspects[self._suspect_count[0] % REMEMBERED_SUSPECTS] = fingerprint
            self._suspect_count[0] += 1
        self._scoring[:] = _NOTHING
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

    def guarded(self, jobs: Sequence[Job], score: Score, seconds: float) -> list[Filtered]:
        """A suspect is scored in a process of its own, since the death may have had another cause.

        It stays unscored if that one dies too, or takes more than `seconds`.
        """
        fingerprints = [_fingerprint(job.raw) for job in jobs]
        count = self._suspect_count[0]
        if count and not set(fingerprints).isdisjoint(self._suspects[:count]):
            if len(jobs) > 1:
                return [self.guarded([job], score, seconds)[0] for job in jobs]
            filtered = _in_a_child(lambda: score(jobs)[0], seconds)
            return [filtered or unscored("crash", jobs[0].actions)]
        for place, fingerprint in enumerate(fingerprints):
            self._scoring[place] = fingerprint
        try:
            return score(jobs)
        finally:
            self._scoring[:] = _NOTHING

    def timed(self, score: Callable[[], list[Filtered]], cpu_seconds: float) -> list[Filtered]:
        """TimeoutError is raised in `score`, and again if it is caught. Waiting costs nothing."""
        self.beat()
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


def _shared(cells: int) -> memoryview:
    return memoryview(mmap.mmap(-1, 8 * cells)).cast("q")


def _in_a_child(score: Callable[[], Filtered], seconds: float) -> Filtered | None:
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
