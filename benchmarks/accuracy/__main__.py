"""Measure filterd's accuracy, and print the tables of docs/accuracy.md or write them into it."""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.accuracy import tables
from benchmarks.page import Row, show_table
from benchmarks.rspamd import leave_the_network

PAGE = Path(__file__).parents[2] / "docs/accuracy.md"
_CORPORA = ["spamassassin", "csdmc", *[f"enron/enron{number}" for number in range(1, 7)]]
_BY_CORPUS = tables.ranking, tables.small, tables.disguised, tables.calibration


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("corpora", type=Path, help="holds spamassassin/, csdmc/, enron/ and sms/")
    parser.add_argument("--only", nargs="+", default=_CORPORA, metavar="CORPUS")
    names = [*[table.__name__ for table in _BY_CORPUS], "sms"]
    parser.add_argument("--tables", nargs="+", choices=names, default=names)
    parser.add_argument("--peers", action="store_true", help="run the peers too; needs root")
    parser.add_argument("--write", action="store_true", help=f"rewrite the tables of {PAGE.name}")
    arguments = parser.parse_args()
    if arguments.peers:
        leave_the_network()
    corpora = [arguments.corpora / name for name in arguments.only]
    makers: dict[str, Callable[[], Iterator[Row]]] = {
        table.__name__: partial(table, corpora, arguments.peers) for table in _BY_CORPUS
    }
    makers["sms"] = partial(tables.sms, arguments.corpora / "sms/spam.csv")
    for name in arguments.tables:
        show_table(name, makers[name](), PAGE if arguments.write else None)


main()
