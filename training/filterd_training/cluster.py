"""Run joblib's tasks on a Dask cluster."""

import logging
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from filterd.errors import FilterdError
from filterd.extras import require
from filterd_training.edition import edition

_CONNECT_SECONDS = 10
# With one, joblib would not use the cluster.
LEAST_TASKS = 2


@contextmanager
def on_cluster(scheduler: str | None) -> Iterator[int]:
    """How many tasks the cluster can run at once, or 0 if none is named."""
    if scheduler is None:
        yield 0
        return
    require("--scheduler", "distributed")
    from distributed import Client, KilledWorker
    from distributed.client import ClosedClientError
    from distributed.comm import CommClosedError
    from joblib import parallel_config

    from filterd_training.dask_backend import Watchful

    # They would log tracebacks of what is said below in one line.
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError, TypeError) as error:
        raise FilterdError(f"cannot reach the Dask scheduler {scheduler}: {error}.") from None
    with client:
        if not (threads := sum(client.nthreads().values())):
            raise FilterdError(f"{scheduler} has no workers. Start some with: dask worker")
        _require_same_code(client, scheduler)
        try:
            tasks = max(threads, LEAST_TASKS)
            with Watchful(client, tasks) as backend, parallel_config(backend=backend):
                yield tasks
        except CancelledError, KilledWorker, ClosedClientError, CommClosedError:
            raise FilterdError(
                f"the Dask cluster {scheduler} was lost, or its workers died. See its logs."
            ) from None


def _require_same_code(client: Any, scheduler: str) -> None:
    """Other code would give other features, and so a model that misjudges without a sign."""
    try:
        is_same = set(client.run(edition).values()) == {edition()}
    except ImportError, AttributeError:
        is_same = False
    if not is_same:
        raise FilterdError(
            f"a worker of {scheduler} has another filterd, or none. Give each the same versions"
            " of Python, filterd and its libraries as here, and start it again."
        )
