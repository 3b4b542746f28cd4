"""What the last retraining left for the daemon and `filterd status` to show."""

from pathlib import Path

import msgspec

from filterd.errors import FilterdError

RETRAINING_OUTCOMES = ("promoted", "refused", "unchanged", "failed")


class Retraining(msgspec.Struct, frozen=True):
    """`runs` counts all runs so far, by outcome."""

    time: float = 0
    outcome: str = ""
    model: str = ""
    reason: str = ""
    runs: dict[str, int] = {}


def read_retraining(path: Path) -> Retraining:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Retraining)
    except FileNotFoundError:
        return Retraining()
    except (msgspec.DecodeError, UnicodeError) as error:
        raise FilterdError(f"{path} is damaged: {error}. Remove it.") from None
