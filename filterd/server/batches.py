"""Score messages that are ready at about the same time together.

Relaying and scoring push each other out of the processor's caches, so a run of each costs less.
Nothing waits for a clock: an idle worker goes through its turns in microseconds.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence

from filterd.protocols.filtering import Filtered, Job

MAX_BATCH_MESSAGES = 8
# A larger message goes alone.
MAX_BATCH_BYTES = 512 * 1024
# In each turn of the event loop, other clients can come a step nearer to the end of their messages.
# The last batch's size says how many are likely to.
_TURNS_A_MESSAGE = 6


class Batches:
    def __init__(self, score: Callable[[Sequence[Job]], list[Filtered]]) -> None:
        self._score, self._loop = score, asyncio.get_running_loop()
        self._waiting: deque[tuple[Job, asyncio.Future[Filtered]]] = deque()
        self._last_size = 1

    def add(self, job: Job) -> asyncio.Future[Filtered]:
        if not self._waiting:
            self._loop.call_soon(self._take_turn, _TURNS_A_MESSAGE * self._last_size)
        self._waiting.append((job, result := self._loop.create_future()))
        return result

    def _take_turn(self, turns_left: int) -> None:
        if turns_left > 0 and len(self._waiting) < MAX_BATCH_MESSAGES:
            self._loop.call_soon(self._take_turn, turns_left - 1)
            return
        jobs, results = self._next_batch()
        self._last_size = len(jobs)
        if self._waiting:
            self._loop.call_soon(self._take_turn, 0)
        try:
            scored = self._score(jobs) if jobs else []
        except Exception as error:
            for result in results:
                result.set_exception(error)
        else:
            for result, filtered in zip(results, scored, strict=True):
                result.set_result(filtered)

    def _next_batch(self) -> tuple[list[Job], list[asyncio.Future[Filtered]]]:
        jobs: list[Job] = []
        results, size = [], 0
        while self._waiting and len(jobs) < MAX_BATCH_MESSAGES:
            size += len(self._waiting[0][0].raw)
            if jobs and size > MAX_BATCH_BYTES:
                break
            job, result = self._waiting.popleft()
            if not result.cancelled():
                jobs.append(job)
                results.append(result)
        return jobs, results
