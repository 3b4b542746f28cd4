"""What a check has to say."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Finding:
    """The text of a note or a fault ends with what to do."""

    level: Literal["ok", "note", "FAULT"]
    topic: str
    text: str
