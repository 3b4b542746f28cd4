"""Fetch a folder's messages several at a time, for as long as they are asked for in order."""

from bisect import bisect_right
from collections.abc import Callable, Sequence

from filterd.mailboxes.stored import MAX_STORED_BYTES

MOST_AHEAD = 64
# A longer message is fetched again by itself.
BYTES_AHEAD = 256 * 1024

# From a folder, the first so many bytes of those of the messages that can be had.
Fetch = Callable[[str, Sequence[int], int], dict[int, bytes]]


class ReadAhead:
    """It fetches twice as many as were wanted of the last lot, so a sparse sample wastes little."""

    def __init__(self, fetch: Fetch) -> None:
        self._fetch, self._folder, self._wanted = fetch, "", 1
        self._fetched: dict[int, bytes] = {}

    def read(self, folder: str, uids: Sequence[int], uid: int) -> bytes | None:
        """`uids` are all those of the folder, in order."""
        if folder != self._folder or uid not in self._fetched:
            first = bisect_right(uids, uid)
            lot = [uid, *uids[first : first + min(2 * self._wanted, MOST_AHEAD) - 1]]
            self._fetched = self._fetch(folder, lot, BYTES_AHEAD)
            self._folder, self._wanted = folder, 0
        self._wanted += 1
        raw = self._fetched.pop(uid, None)
        if raw is None or len(raw) >= BYTES_AHEAD:
            return self._fetch(folder, [uid], MAX_STORED_BYTES).get(uid)
        return raw
