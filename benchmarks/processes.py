"""Start servers, and read what they cost from /proc."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

HOST = "127.0.0.1"
SCRIPTS = Path(sys.executable).parent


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
def server(command: Sequence[object], port: int, log: Path) -> Iterator[int]:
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


def children(pid: int) -> list[int]:
    listings = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for listing in listings for child in listing.read_text().split()]


def cpu_seconds(pids: Sequence[int]) -> float:
    """User and system time of these processes and all below them."""
    total = 0.0
    for pid in pids:
        after_name = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
        total += (int(after_name[11]) + int(after_name[12])) / os.sysconf("SC_CLK_TCK")
        total += cpu_seconds(children(pid))
    return total


def memory_mib(pid: int, kind: str = "VmHWM") -> float:
    """By default the peak resident size, with shared pages counted in full."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition(f"{kind}:")[2].split()[0]) / 1024
