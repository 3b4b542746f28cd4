"""Measure what filterd costs, and print the tables of docs/performance.md or write them into it."""

import argparse
import compileall
import signal
import sys
import tempfile
import time
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

from benchmarks.page import show_table
from benchmarks.performance import commands, load, machine, serving, sizes, training
from benchmarks.performance.corpora import Corpora
from benchmarks.performance.trial import Trial
from benchmarks.rspamd import leave_the_network

PAGE = Path(__file__).parents[2] / "docs/performance.md"
_PARTS = {
    part.__name__: part
    for part in (
        *(serving.proxy, serving.recent, sizes.sizes, load.workers, load.latency),
        *(commands.check, commands.startup, training.fit),
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.performance", description=__doc__)
    parser.add_argument("corpora", type=Path, help="holds spamassassin/, recent/ and any others")
    parser.add_argument("--parts", nargs="+", choices=_PARTS, default=list(_PARTS))
    parser.add_argument("--peers", action="store_true", help="run the peers too; needs root")
    parser.add_argument("--passes", type=_positive, default=3)
    parser.add_argument(
        "--kilobytes", type=_positive, nargs="+", default=[2, 50, 1000, 20_000], metavar="SIZE"
    )
    parser.add_argument("--write", action="store_true", help=f"rewrite the tables of {PAGE.name}")
    arguments = parser.parse_args()
    corpora, page = Corpora(arguments.corpora), PAGE if arguments.write else None
    machine.require_programs(arguments.peers)
    if arguments.peers:
        leave_the_network()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the servers are stopped.
    for package in ("filterd", "filterd_training"):
        # As pip does. With PYTHONDONTWRITEBYTECODE, a checkout is otherwise compiled at each start.
        compileall.compile_dir(import_module(package).__path__[0], quiet=2)
    show_table("machine", machine.describe(arguments.peers), page)
    with tempfile.TemporaryDirectory() as folder, ExitStack() as servers:
        trial = Trial(
            corpora, Path(folder), servers, arguments.peers, arguments.passes, arguments.kilobytes
        )
        for part in arguments.parts:
            started = time.monotonic()
            for name, rows in _PARTS[part](trial).items():
                show_table(name, rows, page)
            print(f"{part} took {time.monotonic() - started:.0f} s.\n", file=sys.stderr)


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text} is not a whole number from 1")
    return int(text)


main()
