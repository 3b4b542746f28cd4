"""Start servers and commands, and read what they cost from /proc."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

HOST = "127.0.0.1"
SCRIPTS = Path(sys.executable).parent

Command = Sequence[object]


class Cost(NamedTuple):
    cpu: float
    wall: float
    mib: float


def free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return int(probe.getsockname()[1])


def wait_until(condition: Callable[[], object], what: str, seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.05)


@contextmanager
def server(command: Command, port: int, log: Path) -> Iterator[int]:
    """Yield the process id once the port answers."""

    def answers() -> bool:
        if process.poll() is not None:
            raise RuntimeError(f"{command[0]} ended: {log.read_text()[-2000:]}")
        with socket.socket() as probe:
            return probe.connect_ex((HOST, port)) == 0

    words = [str(word) for word in command]
    with log.open("wb") as output, subprocess.Popen(words, stdout=output, stderr=output) as process:
        try:
            wait_until(answers, words[0])
            yield process.pid
        finally:
            process.terminate()


def run(command: Command, given: Path = Path(os.devnull), fine: Sequence[int] = (0,)) -> Cost:
    """Its peak memory is watched: the kernel's own figure would start from that of this process."""
    words, mib = [str(word) for word in command], 0.0
    with given.open("rb") as source, tempfile.TemporaryFile() as errors:
        started = time.perf_counter()
        process = subprocess.Popen(words, stdin=source, stdout=subprocess.DEVNULL, stderr=errors)
        with process, ThreadPoolExecutor(1) as pool:
            ending = pool.submit(os.wait4, process.pid, 0)
            while not wait([ending], 0.02).done:
                with suppress(OSError, IndexError):  # One of them has just ended.
                    mib = max(mib, sum(map(memory_mib, family([process.pid]))))
            _pid, status, usage = ending.result()
        wall = time.perf_counter() - started
        if os.waitstatus_to_exitcode(status) not in fine:
            errors.seek(0)
            raise SystemExit(f"{' '.join(words[:2])} failed: {errors.read()[-2000:]!r}")
    return Cost(usage.ru_utime + usage.ru_stime, wall, mib)


def children(pid: int) -> list[int]:
    listings = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for listing in listings for child in listing.read_text().split()]


def family(pids: Sequence[int]) -> list[int]:
    return [member for pid in pids for member in (pid, *family(children(pid)))]


def cpu_seconds(pids: Sequence[int]) -> float:
    """User and system time of these processes and all below them."""
    # The clock that clock_getcpuclockid(3) names. /proc/PID/stat counts only in hundredths.
    return sum(time.clock_gettime(~pid << 3 | 2) for pid in family(pids))


def memory_mib(pid: int, kind: str = "VmHWM", file: str = "status") -> float:
    """By default the peak resident size, with shared pages counted in full."""
    text = Path(f"/proc/{pid}/{file}").read_text()
    return int(text.partition(f"{kind}:")[2].split()[0]) / 1024


def own_mib(pid: int) -> float:
    """What no other process shares."""
    return sum(memory_mib(pid, f"Private_{kind}", "smaps_rollup") for kind in ("Clean", "Dirty"))


def total_mib(pids: Sequence[int]) -> float:
    """Of these processes and all below them, with each shared page counted once."""
    return sum(memory_mib(pid, "Pss", "smaps_rollup") for pid in family(pids))
