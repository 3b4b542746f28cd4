"""Fetch a folder's messages several at a time, for as long as they are asked for in order."""

from collections.abc import Callable, Sequence

from filterd.mailboxes.stored import MAX_STORED_BYTES

MOST_AHEAD = 64
# A longer message is fetched again by itself.
BYTES_AHEAD = 256 * 1024

# The first so many bytes of those of the messages that are still there.
Fetch = Callable[[Sequence[int], int], dict[int, bytes]]


class ReadAhead:
    """It fetches twice as many as were wanted of the last lot, so a sparse sample wastes little."""

    def __init__(self, uids: Sequence[int], fetch: Fetch) -> None:
        self._uids, self._fetch = uids, fetch
        self._places = {uid: place for place, uid in enumerate(uids)}
        self._fetched: dict[int, bytes] = {}
        self._wanted = 1

    def read(self, uid: int) -> bytes | None:
        if uid not in self._fetched:
            first, count = self._places.get(uid, len(self._uids)), min(2 * self._wanted, MOST_AHEAD)
            lot = [uid, *self._uids[first + 1 : first + count]]
            self._fetched, self._wanted = self._fetch(lot, BYTES_AHEAD), 0
        self._wanted += 1
        raw = self._fetched.pop(uid, None)
        if raw is None or len(raw) >= BYTES_AHEAD:
            return self._fetch([uid], MAX_STORED_BYTES).get(uid)
        return raw
