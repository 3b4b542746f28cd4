"""Progress bars, shown on a terminal only."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from filterd.text import printable

_shown = ContextVar("shown", default=True)


@contextmanager
def untracked() -> Iterator[None]:
    """For work that is one step of another bar, maybe in another process."""
    token = _shown.set(False)
    try:
        yield
    finally:
        _shown.reset(token)


def track[Item](
    items: Iterable[Item], description: str, total: int | None = None
) -> Iterable[Item]:
    if not (_shown.get() and sys.stderr.isatty()):
        yield from items
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = "{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        yield from progress.track(items, total, description=escape(printable(description)))
