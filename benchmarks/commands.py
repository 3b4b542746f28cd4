"""Time and memory of the commands, start-up included, with bogofilter beside them if installed."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.processes import SCRIPTS

Command = list[object]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.commands", description=__doc__)
    parser.add_argument("train", type=Path, help="a folder with ham/ and spam/, to learn from")
    parser.add_argument("test", type=Path, help="another such folder, to score")
    parser.add_argument("--passes", type=int, default=3)
    arguments = parser.parse_args()
    costs: dict[str, list[tuple[float, float, float]]] = {}
    for _ in range(arguments.passes):
        with tempfile.TemporaryDirectory() as folder:
            for name, commands in _jobs(arguments.train, arguments.test, folder).items():
                cpu, wall, memory = zip(*map(_measure, commands), strict=True)
                costs.setdefault(name, []).append((sum(cpu), sum(wall), max(memory)))
    print("| | CPU s | wall s | peak MiB |\n|---|---|---|---|")
    for name, passes in costs.items():
        medians = map(statistics.median, zip(*passes, strict=True))
        print("| {} | {:.2f} | {:.2f} | {:.0f} |".format(name, *medians))


def _jobs(train: Path, test: Path, folder: str) -> dict[str, list[Command]]:
    state, one = ["--state", folder], min((test / "spam").iterdir())
    filterd, both = SCRIPTS / "filterd", [test / "ham", test / "spam"]
    jobs: dict[str, list[Command]] = {
        "`filterd-train fit`": [[SCRIPTS / "filterd-train", "fit", "--data", train, *state]],
        "`filterd check`, the test folder": [[filterd, "check", *state, *both]],
        "`filterd check`, one message": [[filterd, "check", *state, one]],
        "`filterd learn`, one message": [[filterd, "learn", "--spam", *state, one]],
        "`filterd learn`, the test spam": [[filterd, "learn", "--spam", *state, test / "spam"]],
        "Python importing numpy": [[sys.executable, "-c", "import numpy"]],
    }
    if shutil.which("bogofilter"):
        peer: Command = ["bogofilter", "-C", "-e", "-d", folder]
        # Given a folder, bogofilter reads nothing unless it is a Maildir.
        jobs["bogofilter, training"] = [
            [*peer, flag, "-B", *(train / label).iterdir()]
            for flag, label in (("-n", "ham"), ("-s", "spam"))
        ]
        files = [path for part in both for path in part.iterdir()]
        jobs["bogofilter, the test folder"] = [[*peer, "-T", "-B", *files]]
    return jobs


def _measure(command: Command) -> tuple[float, float, float]:
    started = time.perf_counter()
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL) as process:
        _pid, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command[0]} failed.")
    return usage.ru_utime + usage.ru_stime, time.perf_counter() - started, usage.ru_maxrss / 1024


if __name__ == "__main__":
    main()
