"""What every mailbox reader yields."""

from dataclasses import dataclass

# The most that the daemon takes by default. Only a message's first part is ever scored.
MAX_STORED_BYTES = 100 * 1024 * 1024


@dataclass(frozen=True, slots=True)
class Stored:
    """A message, where it was found, and when it came if the mailbox says so."""

    origin: str
    raw: bytes
    received: int | None = None


@dataclass(frozen=True, slots=True)
class Skipped:
    """Something that was passed over, and why."""

    origin: str
    reason: str
