"""How long a scrape and a report take, with a million labels: python -m benchmarks.labels [N]"""

import resource
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from filterd.feedback.database import writing
from filterd.feedback.forgetting import DAY
from filterd.feedback.labels import Label
from filterd.feedback.stamp import Stamp
from filterd.feedback.store import open_store
from tests.support.mail import message
from tests.support.programs import free_port, http_get, run, running_daemon


def fill(path, count):
    """Over 170 days, from 1,000 people and 170 models. One label in 50 is a report."""
    start = time.time() - 170 * DAY
    with open_store(path) as store, writing(store.database):
        for number in range(count):
            at, key = start + 170 * DAY * number / count, f"{number:024x}"
            actual = "spam" if number % 3 else "ham"
            stamp = Stamp(key, f"m{170 * number // count}", actual, int(at), "")
            swept_as = "sweep" if number % 50 else None
            raw = message(f"message {number}")
            store.cast(Label(key, raw, stamp, f"user{number % 997}", actual, swept_as), at)


def timed(action, times):
    seconds = []
    for _ in range(times):
        started = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - started)
    return f"median {median(seconds) * 1000:.0f} ms, worst of {times} {max(seconds) * 1000:.0f} ms"


def measure(folder, count, reports=20):
    (folder / "state").mkdir()
    fill(folder / "state/labels.sqlite", count)

    def report():
        run("filterd", "learn", "--spam", "--server", folder / "learn", stdin=message())

    with running_daemon(folder, free_port(), "--learn-listen", folder / "learn") as daemon:
        assert daemon.total("filterd_confusion_messages") == count
        print("a scrape:", timed(lambda: http_get(daemon.metrics_port, "/metrics"), 100))
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        print("learn --server:", timed(report, reports))
        used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        print(f"  its CPU time: {used / reports * 1000:.0f} ms")
    print("learn --server, spooling:", timed(report, reports))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        measure(Path(name), int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
