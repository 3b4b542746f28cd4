"""The tables of a page in docs/. Each stands below a comment that names it."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

Row = Sequence[str]


def show_table(name: str, rows: Iterable[Row], page: Path | None) -> None:
    """Print it and, given a page, write it there too. The first row is the heading."""
    heading, *body = rows
    text = "".join(f"| {' | '.join(row)} |\n" for row in (heading, ["---"] * len(heading), *body))
    print(text, flush=True)
    if page:
        old = re.compile(rf"(?<=<!-- table: {name} -->\n)(?:\|.*\n)*")
        page.write_text(old.sub(lambda _: text, page.read_text()))
