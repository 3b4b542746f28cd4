"""Connections and memory in use, over all workers and protocols."""

import mmap

from filterd.protocols.addresses import plain_ip

_CONNECTIONS, _BYTES, _FIRST_CLIENT = 0, 1, 2
# Clients are counted by a hash that they cannot foresee. Few will ever share a cell.
_CLIENT_CELLS = 1 << 15
_ROW = _FIRST_CLIENT + _CLIENT_CELLS


class Occupancy:
    """In shared memory. Each worker writes only its own row, so no lock is needed."""

    def __init__(self, workers: int) -> None:
        self._cells = memoryview(mmap.mmap(-1, 8 * workers * _ROW)).cast("q")
        self._row = self._cells[:_ROW]

    def take_row(self, worker: int) -> None:
        """For a new worker. What its predecessor held went with it."""
        self._row = self._cells[worker * _ROW : (worker + 1) * _ROW]
        self._row[:] = memoryview(bytes(8 * _ROW)).cast("q")

    def lead(self) -> int:
        """How many more connections this worker has than the other with the fewest, or else -1."""
        others = self._cells[_CONNECTIONS::_ROW].tolist()
        others.remove(own := self._row[_CONNECTIONS])
        return own - min(others, default=own + 1)

    @property
    def own_connections(self) -> int:
        return self._row[_CONNECTIONS]

    def add_connections(self, count: int) -> int:
        """Like the next two, return the new total of all workers."""
        return self._add(_CONNECTIONS, count)

    def add_bytes(self, count: int) -> int:
        return self._add(_BYTES, count)

    def add_client(self, client: str, count: int) -> int:
        # Whoever has one IPv6 address has its whole /64.
        key = plain_ip(client).packed[:8] if ":" in client else client
        return self._add(_FIRST_CLIENT + hash(key) % _CLIENT_CELLS, count)

    def _add(self, column: int, count: int) -> int:
        self._row[column] += count
        return sum(self._cells[column::_ROW])
