"""How the last retraining ended, kept in the state directory for the metrics and `status`."""

import time
from dataclasses import dataclass
from typing import Literal

import msgspec

from filterd.errors import FilterdError
from filterd.feedback.retraining import Retraining, read_retraining
from filterd.files import write_atomically
from filterd.state import State
from filterd.text import printable


@dataclass(frozen=True)
class Outcome:
    kind: Literal["promoted", "refused", "unchanged", "failed"]
    reason: str
    model: str = ""


def save_outcome(state: State, outcome: Outcome) -> None:
    try:
        runs = read_retraining(state.retraining).runs
    except FilterdError:
        runs = {}
    runs = runs | {outcome.kind: runs.get(outcome.kind, 0) + 1}
    last = Retraining(
        int(time.time()), outcome.kind, outcome.model, printable(outcome.reason), runs
    )
    # A refusal names reporters.
    write_atomically(state.retraining, msgspec.json.encode(last) + b"\n", mode=0o600)
