"""A private filterd, with Postfix's smtp-sink as the next server."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks.processes import HOST, SCRIPTS, free_port, server

_SCORED = re.compile(rb"filterd\[(\d+)\] INFO outcome=\w+ verdict=(?:ham|spam) ")


class Daemon(NamedTuple):
    pid: int
    port: int
    log: Path

    def scored(self) -> Counter[int]:
        """How many messages each of filterd's workers has scored."""
        return Counter(map(int, _SCORED.findall(self.log.read_bytes())))


@contextmanager
def running_sink(folder: Path, is_lmtp: bool = False) -> Iterator[Daemon]:
    port, log = free_port(), folder / "sink.log"
    flags = ["-u", "nobody"] * (os.geteuid() == 0) + ["-L"] * is_lmtp
    with server(["/usr/sbin/smtp-sink", *flags, f"{HOST}:{port}", 128], port, log) as pid:
        yield Daemon(pid, port, log)


@contextmanager
def running_filterd(
    folder: Path, *flags: object, protocol: str = "smtp", workers: int = 1
) -> Iterator[Daemon]:
    with running_sink(folder, protocol == "lmtp") as sink:
        port, log = free_port(), folder / "filterd.log"
        serve = [SCRIPTS / "filterd", "serve", *flags, "--workers", workers]
        if protocol in ("milter", "spamd"):
            serve += [f"--{protocol}", f"{HOST}:{port}", "--listen", f"{HOST}:0"]
        else:
            serve += ["--protocol", protocol, "--listen", f"{HOST}:{port}"]
        with server([*serve, "--relay", f"{HOST}:{sink.port}"], port, log) as pid:
            yield Daemon(pid, port, log)
