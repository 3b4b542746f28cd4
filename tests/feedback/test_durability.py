"""No acknowledged label is lost, and the totals stay true, whoever is killed."""

import os
import random
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import pytest

from filterd.feedback.client import LearnServer, UnreachedError
from filterd.feedback.labels import Label
from filterd.feedback.report import Report
from filterd.feedback.stamp import Stamp
from filterd.feedback.store import Cell, open_store
from tests.support.mail import message
from tests.support.programs import running_daemon, wait_until

WRITERS = 16
KILLS = 400 if os.environ.get("SOAK") else 32

pytestmark = pytest.mark.soak


def start_writer(path, name, acknowledgements):
    if pid := os.fork():
        return pid
    try:
        for number in count():
            key, actual = f"{name}-{number}", ("ham", "spam")[number % 2]
            with open_store(path) as store:
                store.record(
                    Label(key, os.urandom(9000), Stamp(key, "m", "ham", 1, ""), "a", actual)
                )
            os.write(acknowledgements, f"{key}\n".encode())
    finally:
        os._exit(1)


def test_sixteen_writers_are_killed_in_turn(tmp_path):
    path, log, chance = tmp_path / "labels", tmp_path / "acknowledged", random.Random(0)
    with log.open("ab") as file:
        writers = [start_writer(path, name, file.fileno()) for name in range(WRITERS)]
        try:
            for name in range(WRITERS, WRITERS + KILLS):
                size = log.stat().st_size
                wait_until(lambda size=size: log.stat().st_size > size, 60)
                time.sleep(chance.random() / 50)
                victim = writers.pop(chance.randrange(WRITERS))
                os.kill(victim, signal.SIGKILL)
                assert os.waitpid(victim, 0)[1] == signal.SIGKILL
                writers.append(start_writer(path, name, file.fileno()))
        finally:
            for pid in writers:
                os.kill(pid, signal.SIGKILL)
            endings = {os.waitpid(pid, 0)[1] for pid in writers}
    assert endings == {signal.SIGKILL}
    with open_store(path) as store:
        kept = {one.key: one.actual for one in store.labelled()}
        assert set(log.read_text().split()) <= set(kept)
        assert store.totals().confusion == Counter(
            Cell("m", "ham", actual) for actual in kept.values()
        )
        assert store.database.execute("PRAGMA integrity_check").fetchone() == ("ok",)
    print(f"{len(log.read_text().split())} acknowledged, {KILLS + WRITERS} kills")


def test_the_daemon_is_killed_under_sixteen_reporters(tmp_path, sink):
    server, acknowledged, stop = LearnServer(str(tmp_path / "learn")), [], threading.Event()

    def report(name):
        for number in count():
            if stop.is_set():
                return
            raw = message(f"{name}-{number}")
            with suppress(UnreachedError):
                server.send(Report(raw, "spam", str(name)))
                acknowledged.append(raw)

    with (
        running_daemon(tmp_path, sink.port, "--learn-listen", server.place) as daemon,
        ThreadPoolExecutor(WRITERS) as pool,
    ):
        reporters = pool.map(report, range(WRITERS))
        try:
            for _ in range(KILLS // 8):
                goal = len(acknowledged) + 2 * WRITERS
                wait_until(lambda goal=goal: len(acknowledged) > goal, 60)
                for pid in daemon.children():
                    os.kill(pid, signal.SIGKILL)
        finally:
            stop.set()
        list(reporters)
    with open_store(daemon.state / "labels.sqlite") as store:
        assert set(acknowledged) <= {one.raw for one in store.labelled()}
    print(f"{len(acknowledged)} acknowledged, {KILLS // 8} kills")
