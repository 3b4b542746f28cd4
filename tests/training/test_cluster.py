"""A cluster that fails ends the run with an error. Nothing waits for ever."""

import os

import pytest
from distributed import LocalCluster
from joblib import Parallel, delayed

from filterd import FilterdError
from filterd_training import dask_backend
from filterd_training.cluster import on_cluster


@pytest.mark.parametrize("deaths", ["stay dead", "are started again"])
def test_workers_that_die(deaths, monkeypatch):
    with LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"allowed_failures": 0},
    ) as workers:

        def run():
            with on_cluster(workers.scheduler_address) as tasks:
                if deaths == "stay dead":
                    monkeypatch.setattr(dask_backend, "PATIENCE_SECONDS", 0.5)
                    workers.sync(workers.workers[0].close)
                Parallel(tasks, timeout=60)([delayed(os._exit)(1)])

        with pytest.raises(FilterdError, match="its workers died"):
            run()
