"""A linear model, folded into one table, and the scoring of a message with it."""

import math
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from filterd.message.reader import Message, read_message
from filterd.model.features import Features, extract
from filterd.model.recipe import Recipe
from filterd.model.verdict import Calibration, Verdict

GTUBE = "XJS*C4JDBQADN1.NSBN3*2IDNEN*GTUBE-STANDARD-ANTI-UBE-TEST-EMAIL*C.34X"
STARTER_LEARNER = "starter"

# A row is two float32: the feature's weight, and its share of its block's squared length. They
# are held as one complex number, so that one gather and one sum serve both.
Table = NDArray[np.complex64]


class Description(Struct, frozen=True, omit_defaults=True):
    """All of a model but its table. `data` and `validation` are for people to read."""

    learner: str
    recipe: Recipe
    bias: float
    calibration: Calibration
    data: dict[str, int] = {}
    validation: dict[str, int | float] = {}
    max_false_positive_rate: float = 0.001
    trusted_authserv_id: str | None = None


@dataclass(frozen=True, eq=False)
class Model:
    id: str
    description: Description
    table: Table = field(repr=False)

    @property
    def learner(self) -> str:
        return self.description.learner

    def score(self, raw: bytes) -> Verdict:
        """Judge one whole message, given as it stands in a file or on the wire."""
        return self.judge(read_message(raw))

    def judge(self, message: Message) -> Verdict:
        """Every protocol and command comes through here."""
        if GTUBE in message.text or GTUBE in message.subject:
            return Verdict(score=1000.0, probability=1.0)
        margin = self.margin(extract(message, self.description.recipe))
        return self.description.calibration.verdict(margin)

    def margin(self, features: Features) -> float:
        """What the learner's own decision function gives."""
        rows = self.table.take(features)
        starts = np.array(self.description.recipe.starts, np.uint32)
        edges = features.searchsorted(starts).tolist()
        *blocks, signals = [
            complex(np.add.reduce(rows[start:end])) for start, end in pairwise([*edges, None])
        ]
        normalised = [block.real / math.sqrt(block.imag) for block in blocks if block.imag]
        return self.description.bias + sum(normalised) + signals.real


def make_table(weights: NDArray[np.floating], scales: NDArray[np.floating]) -> Table:
    """`weights` apply to the normalised features; `scales` are their values before that."""
    return (weights * scales + 1j * scales**2).astype(np.complex64)
