"""Take messages a few at a time, in bounded memory."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from filterd.errors import FilterdError

_MOST_MESSAGES = 128
_MOST_BYTES = 1024 * 1024

Item = TypeVar("Item")


def batches(items: Iterable[Item], mail_of: Callable[[Item], bytes]) -> Iterator[list[Item]]:
    """What was read before a fault still comes out, ahead of the fault."""
    batch: list[Item] = []
    size = 0
    try:
        for item in items:
            batch.append(item)
            size += len(mail_of(item))
            if len(batch) == _MOST_MESSAGES or size >= _MOST_BYTES:
                yield batch
                batch, size = [], 0
    except (FilterdError, OSError):
        if batch:
            yield batch
        raise
    if batch:
        yield batch
