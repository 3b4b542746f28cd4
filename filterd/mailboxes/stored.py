"""What every mailbox reader yields."""

from msgspec import Struct

# The most that the daemon takes by default. Only a message's first part is ever scored.
MAX_STORED_BYTES = 100 * 1024 * 1024


class Stored(Struct, frozen=True):
    """A message, where it was found, and when it came if the mailbox says so.

    It is `among_others` if its file is an mbox of several.
    """

    origin: str
    raw: bytes
    received: int | None = None
    among_others: bool = False


class Skipped(Struct, frozen=True):
    """Something that was passed over, and why."""

    origin: str
    reason: str
