"""A linear model, folded into one table, and the scoring of a message with it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from filterd.message.reader import Message, read_message
from filterd.model.features import BATCH, STAGE_BITS, STAGES, Features, extract_all
from filterd.model.recipe import Recipe
from filterd.model.verdict import GTUBE_SCORE, LARGEST, Bounded, Calibration, Verdict
from filterd.model.words import word_sum

GTUBE = "XJS*C4JDBQADN1.NSBN3*2IDNEN*GTUBE-STANDARD-ANTI-UBE-TEST-EMAIL*C.34X"
_GTUBE_VERDICT = Verdict(score=GTUBE_SCORE, probability=1.0)
STARTER_LEARNER = "starter"

# A row is two float32: the feature's weight, and its share of its block's squared length. They
# are held as one complex number, so that one gather and one sum serve both.
Table = NDArray[np.complex64]
NotNegative = Annotated[float, Meta(ge=0, le=LARGEST)]


class Description(Struct, frozen=True, omit_defaults=True):
    """All of a model but its table. Scoring does not use `data`, `validation` or `blend`.

    A block's entry in `floors` is added to its squared length, so that a few words cannot count
    as much as a page. The margin is at least that of the text up to any stage that has an entry in
    `opening_discounts`, less that entry: so appended text can take little away.
    """

    learner: str
    recipe: Recipe
    bias: Bounded
    calibration: Calibration
    data: dict[str, int] = {}
    validation: dict[str, int | float] = {}
    max_false_positive_rate: float = 0.001
    floors: tuple[NotNegative, ...] = ()
    opening_discounts: Annotated[tuple[NotNegative, ...], Meta(max_length=STAGES - 1)] = ()
    blend: dict[str, float] = {}
    # How a classic recipe was trained, so that retraining can do the same.
    training: dict[str, str | int | bool | None] = {}

    def __post_init__(self) -> None:
        if len(self.floors) not in (0, len(self.recipe.blocks)):
            raise ValueError("its floors do not fit its blocks")

    @property
    def trusted_authserv_id(self) -> str | None:
        return self.recipe.trusted_authserv_id


class Reading(NamedTuple):
    """By message, and by the stage that its text is read up to. The highest margin decides.

    `lengths` has, between those two axes, what each block's weights were divided by.
    """

    margins: NDArray[np.float64]
    lengths: NDArray[np.float64]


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
        return self.judge_all([message])[0]

    def judge_all(self, messages: Sequence[Message]) -> list[Verdict]:
        """Every protocol and command comes through here."""
        recipe, calibration = self.description.recipe, self.description.calibration
        margins = self.margins(extract_all(messages, recipe))
        return [
            _GTUBE_VERDICT if is_gtube(message) else calibration.verdict(margin)
            for message, margin in zip(messages, margins, strict=True)
        ]

    def margins(self, extracted: Sequence[Features]) -> list[float]:
        if words := self.description.recipe.words:
            return [self.description.bias + word_sum(self.table, each, words) for each in extracted]
        margins: list[float] = []
        for first in range(0, len(extracted), BATCH):
            margins += np.maximum.reduce(
                self.read(extracted[first : first + BATCH]).margins, 1
            ).tolist()
        return margins

    def read(self, extracted: Sequence[Features]) -> Reading:
        shift, cell_of, floors, offsets = self.constants
        rows = np.concatenate(extracted, dtype=np.intp)
        # The sums of each message's blocks, and last of its signals, at each stage.
        sums = np.zeros((len(extracted), len(floors), STAGES), np.complex128)
        cells = np.arange(0, sums.size, len(floors) * STAGES).repeat(list(map(len, extracted)))
        cells += rows & (STAGES - 1)
        rows >>= STAGE_BITS
        cells += cell_of.take(rows >> shift)
        np.add.at(sums.ravel(), cells, self.table.take(rows).astype(np.complex128))
        so_far = np.add.accumulate(sums, 2)
        lengths = np.sqrt(so_far.imag + floors)
        lengths[:, -1] = 1
        return Reading(np.add.reduce(so_far.real / lengths, 1) + offsets, lengths)

    @cached_property
    def constants(self) -> tuple[int, NDArray[np.intp], NDArray[np.float64], NDArray[np.float64]]:
        description, recipe = self.description, self.description.recipe
        # Rows that are alike after this shift lie in the same block.
        shift = min([block.bits for block in recipe.blocks], default=0)
        blocks = np.searchsorted(recipe.starts[1:], np.arange(0, recipe.rows, 1 << shift), "right")
        # An empty block must come to 0, not to 0 / 0.
        floors = np.full((len(recipe.starts), 1), np.finfo(float).tiny)
        floors[: len(description.floors), 0] += description.floors
        discounts = np.append(np.full(STAGES - 1, np.inf), 0)
        discounts[: len(description.opening_discounts)] = description.opening_discounts
        return shift, blocks * STAGES, floors, description.bias - discounts


def is_gtube(message: Message) -> bool:
    return GTUBE in message.text or GTUBE in message.subject


def make_table(weights: NDArray[np.floating], scales: NDArray[np.floating]) -> Table:
    """`weights` apply to the normalised features; `scales` are their values before that."""
    table: Table = (weights * scales + 1j * scales**2).astype(np.complex64)
    return table
