"""Fork the daemon's processes, replace those that die, and stop them in good order."""

import logging
import os
import signal
import time
from collections.abc import Callable, Mapping

log = logging.getLogger(__name__)

TICK_SECONDS = 0.2
GRACE_SECONDS = 30.0


class Supervisor:
    """It starts no thread, so it can fork at any time. Each child inherits a copy of it."""

    def __init__(self) -> None:
        self._pid = os.getpid()
        self._is_stopping = False
        self._children: dict[int, str] = {}
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, self._on_stop_signal)
        self._is_told_to_reload = False
        signal.signal(signal.SIGHUP, self._on_reload_signal)

    def is_wanted(self) -> bool:
        """For a child to ask on each tick. An orphan stops, or it would hold the ports."""
        return not self._is_stopping and os.getppid() == self._pid

    def take_reload_signal(self) -> bool:
        """Whether this process got SIGHUP since it last asked."""
        if not self._is_told_to_reload:
            return False
        self._is_told_to_reload = False
        return True

    def send_signal(self, name: str, number: int) -> None:
        for pid, found in self._children.items():
            if found == name:
                os.kill(pid, number)

    def run(self, jobs: Mapping[str, Callable[[], None]], on_tick: Callable[[], None]) -> None:
        """Keep one process running for each job, until a signal says to stop."""
        while not self._is_stopping:
            for name, job in jobs.items():
                if name not in self._children.values():
                    self._start(name, job)
            time.sleep(TICK_SECONDS)
            on_tick()
            for name, status in self._reap():
                if not self._is_stopping:
                    log.error("%s ended with status %d; starting another", name, status)

    def stop(self) -> None:
        for pid in self._children:
            os.kill(pid, signal.SIGTERM)
        deadline = time.monotonic() + GRACE_SECONDS + 5
        while self._children:
            time.sleep(TICK_SECONDS / 4)
            self._reap()
            if time.monotonic() > deadline:
                for pid in self._children:
                    os.kill(pid, signal.SIGKILL)

    def _start(self, name: str, job: Callable[[], None]) -> None:
        if pid := os.fork():
            self._children[pid] = name
            return
        status = 1
        try:
            job()
            status = 0
        except Exception:
            log.exception("%s failed", name)
        finally:
            os._exit(status)

    def _reap(self) -> list[tuple[str, int]]:
        waited = [os.waitpid(pid, os.WNOHANG) for pid in self._children]
        return [
            (self._children.pop(pid), os.waitstatus_to_exitcode(status))
            for pid, status in waited
            if pid
        ]

    def _on_stop_signal(self, _number: int, _frame: object) -> None:
        self._is_stopping = True

    def _on_reload_signal(self, _number: int, _frame: object) -> None:
        self._is_told_to_reload = True
