"""Take messages a few at a time, in bounded memory."""

from collections.abc import Callable, Iterable, Iterator

from filterd.errors import FilterdError

_MOST_MESSAGES = 128
_MOST_BYTES = 1024 * 1024


def batches[Item](
    items: Iterable[Item],
    size_of: Callable[[Item], int],
    most_bytes: int = _MOST_BYTES,
    most_messages: int | None = _MOST_MESSAGES,
) -> Iterator[list[Item]]:
    """What was read before a fault still comes out, ahead of the fault."""
    batch: list[Item] = []
    size = 0
    try:
        for item in items:
            batch.append(item)
            size += size_of(item)
            if len(batch) == most_messages or size >= most_bytes:
                yield batch
                batch, size = [], 0
    except FilterdError, OSError:
        if batch:
            yield batch
        raise
    if batch:
        yield batch
