"""What every mailbox reader yields."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Stored:
    """A message, and where it was found."""

    origin: str
    raw: bytes


@dataclass(frozen=True, slots=True)
class Skipped:
    """Something that was passed over, and why."""

    origin: str
    reason: str
