"""Weigh a feature by its IDF and by how well it tells the classes apart; normalise by block.

Features that training never saw count for nothing, so made-up words dilute nothing.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from filterd.model.scoring import Table, make_table
from filterd_training.arrays import Floats, Labels, Singles
from filterd_training.eras import is_lopsided, ratio_bounds
from filterd_training.presence import Presence

SMOOTHING = 0.2
IDF_POWER = 1.25
# Of the median message's squared length.
FLOOR = 0.05


@dataclass(frozen=True)
class Weighting:
    """`seen` and `scales` are by column, like `rows` and `blocks`. The rest is by block."""

    rows: NDArray[np.intp]
    blocks: NDArray[np.uint8]
    seen: Labels
    scales: Singles
    block_weights: Floats
    floors: Floats

    def factors(self, squares: Floats) -> Floats:
        """What normalises cells of these squared lengths."""
        return self.block_weights / np.sqrt(squares + self.floors)

    def fold(self, coefficients: Singles, size: int, most_pull: float) -> Table:
        """One table that does this step's work and a linear learner's.

        Even alone in its block, no feature then adds more than `most_pull` to the margin.
        """
        by_block = np.array([self.block_weights, self.floors], np.float32)
        block_weights, floors = by_block.take(self.blocks, axis=1)
        weights = coefficients * block_weights
        alone = self.scales / np.sqrt(self.scales**2 + floors)
        weights /= np.maximum(np.abs(weights) * alone / most_pull, 1)
        table = np.zeros(size, np.complex64)
        table[self.rows[1:]] = make_table(weights, self.scales)[1:]
        return table


class Weighted:
    """All the messages, with the values that those which have a weight give their features."""

    def __init__(self, presence: Presence, weights: Floats, recent: Labels | None = None) -> None:
        self.presence, self.weights = presence, weights
        self.taught = taught = weights > 0
        seen, scales = _scales(presence, taught, recent)
        squares = presence.cell_sums(scales**2, np.ones(len(taught), bool))
        usual = [np.median(each[each > 0]) if each.any() else 1 for each in squares[taught].T]
        block_weights = np.array([block.weight for block in presence.recipe.blocks])
        self.weighting = Weighting(
            presence.rows, presence.blocks, seen, scales, block_weights, FLOOR * np.array(usual)
        )
        self._factors = self.weighting.factors(squares)
        self._single_factors = self._factors.astype(np.float32)
        self.squared_lengths = squares * self._factors**2
        self._messages: dict[int, tuple[NDArray[np.int32], Singles, list[int]]] = {}

    def margins(self, coefficients: Singles, among: Labels) -> Floats:
        """Only those of the messages `among` the marked are of use."""
        sums = self.presence.cell_sums(coefficients * self.weighting.scales, among)
        margins: Floats = np.einsum("ij,ij->i", sums, self._factors)
        return margins

    def class_sums(self, weights: Floats) -> Singles:
        """The weighted sum of the ham's features, and that of the spam's."""
        sums = self.presence.column_sums(self._factors * weights[:, None])
        return sums * self.weighting.scales

    @cached_property
    def totals(self) -> Singles:
        """`class_sums` of all that is taught."""
        return self.class_sums(self.weights)

    def columns(self, blocks: range) -> slice:
        spans = self.presence.spans
        return slice(spans[blocks.start].start, spans[blocks.stop - 1].stop)

    def message(self, number: int, blocks: range) -> tuple[NDArray[np.intp], Singles]:
        """Its columns in these blocks, and their values."""
        if not (found := self._messages.get(number)):
            columns, edges = self.presence.columns_of(number)
            values = self.weighting.scales.take(columns)
            values *= self._single_factors[number].repeat(edges[1:] - edges[:-1])
            found = self._messages[number] = columns, values, edges.tolist()
        span = slice(found[2][blocks.start], found[2][blocks.stop])
        return found[0][span].astype(np.intp), found[1][span]


def _scales(presence: Presence, taught: Labels, recent: Labels | None) -> tuple[Labels, Singles]:
    counts, spam = presence.counts(taught), presence.spam[taught]
    in_all = counts[0] + counts[1]
    seen = in_all >= presence.least_count
    ham_shares, spam_shares = (_shares(each, seen, presence) for each in counts)
    log_ratios = np.abs(np.log(spam_shares / ham_shares))
    if recent is not None and is_lopsided(spam, recent[taught]):
        lately = presence.counts(taught & recent)
        bounds = ratio_bounds(counts[::-1], lately[::-1], spam, recent[taught])
        log_ratios = np.minimum(log_ratios, bounds)
    idf = 1 + np.log((1 + len(spam)) / (1 + in_all))
    return seen, idf**IDF_POWER * np.sqrt(log_ratios) * seen


def _shares(counts: Singles, seen: Labels, presence: Presence) -> Singles:
    """Each feature's share of its block."""
    smoothed = counts + np.float32(SMOOTHING)
    for span in presence.spans:
        smoothed[span] /= float(smoothed[span].sum(where=seen[span], dtype=float)) or 1
    return smoothed
