"""joblib's back end for Dask, made to give up. By itself it waits for ever for lost workers."""

import time
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, InvalidStateError
from contextlib import suppress
from threading import Event, Thread
from typing import Any, Self

from joblib._dask import DaskDistributedBackend

# Long enough for a worker to be started again.
PATIENCE_SECONDS = 20.0
_LOOK_SECONDS = 0.5


class Watchful(DaskDistributedBackend):  # type: ignore[misc]
    """While it is entered, its tasks fail once the cluster has had no worker for too long."""

    def __init__(self, client: Any, threads: int) -> None:
        super().__init__(client=client)
        self._threads, self._is_left = threads, Event()
        self._unfinished: set[Future[Any]] = set()

    def __enter__(self) -> Self:
        Thread(target=self._watch, daemon=True).start()
        return self

    def __exit__(self, *_error: object) -> None:
        self._is_left.set()

    def effective_n_jobs(self, n_jobs: int) -> int:
        return self._threads

    def submit(self, func: Any, callback: Callable[[Any], None]) -> Future[Any]:
        # joblib would call back only on success, and so never hear of a task that killed workers.
        task: Future[Any] = super().submit(func, lambda _result: None)
        self._unfinished.add(task)
        task.add_done_callback(self._unfinished.discard)
        task.add_done_callback(lambda done: callback(done.exception() or done.result()))
        return task

    def _watch(self) -> None:
        last_seen = time.monotonic()
        while not self._is_left.wait(_LOOK_SECONDS):
            # Dask has many errors for a scheduler that has gone.
            with suppress(Exception):
                if self.client.nthreads():
                    last_seen = time.monotonic()
            if time.monotonic() - last_seen > PATIENCE_SECONDS:
                for task in list(self._unfinished):
                    with suppress(InvalidStateError):
                        task.set_exception(CancelledError())
