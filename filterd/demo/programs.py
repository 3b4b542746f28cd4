"""Run filterd's own commands as a user would, apart from any real installation's settings."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filterd.errors import FilterdError

_MODULES = {"filterd": "filterd", "filterd-train": "filterd_training"}
_READY = re.compile(r"metrics on http://[\d.]+:(\d+).*listening on [\d.]+:(\d+)", re.DOTALL)


@dataclass(frozen=True)
class Proxy:
    metrics_port: int
    smtp_port: int


def run_command(folder: Path, *words: str) -> None:
    print("$", *words, flush=True)
    if subprocess.run(_argv(words), cwd=folder, env=_environment(), check=False).returncode:
        raise FilterdError(f"the demo stops here, as {words[0]} {words[1]} failed.")


@contextmanager
def running_proxy(folder: Path, relay_port: int) -> Iterator[Proxy]:
    words = ["filterd", "serve", "--state", "state", "--relay", f"127.0.0.1:{relay_port}"]
    words += ["--listen", "127.0.0.1:0", "--metrics", "127.0.0.1:0"]
    print("$", *words, flush=True)
    log = folder / "filterd.log"
    with (
        log.open("wb") as output,
        subprocess.Popen(_argv(words), cwd=folder, env=_environment(), stderr=output) as process,
    ):
        try:
            while not (ready := _READY.search(log.read_text())):
                if process.poll() is not None:
                    raise FilterdError(f"the proxy did not start: {log.read_text().strip()}")
                time.sleep(0.05)
            yield Proxy(int(ready[1]), int(ready[2]))
        finally:
            process.terminate()


def _argv(words: Sequence[str]) -> list[str]:
    return [sys.executable, "-m", _MODULES[words[0]], *words[1:]]


def _environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith("FILTERD_")}
