"""Which features each message has: one matrix that all folds and all learners share.

It holds no values. A feature's value is its column's scale times a factor for its *cell*, which is
one block of one message, and both are applied to the vectors that go in and come out.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from filterd.model.features import STAGE_BITS, Features
from filterd.model.recipe import Recipe
from filterd_training.arrays import Floats, Labels, Singles

# With more messages than this, a feature that only one of them has is dropped.
MANY_MESSAGES = 10_000
_FEATURES_IN_A_PART = 2**22
# So many are renumbered at a time, within the processor's cache.
_CACHED = 2**15
_COMMON = 255


class _Part(NamedTuple):
    """Some messages of one class, with a row for each of their cells."""

    messages: NDArray[np.intp]
    spam: bool
    cells: csr_matrix

    def narrowed(self, among: Labels) -> tuple[NDArray[np.intp], csr_matrix]:
        """Only these messages, if copying them costs less than passing over the others."""
        wanted = among[self.messages]
        if wanted.mean() > 0.5:
            return self.messages, self.cells
        return self.messages[wanted], self.cells[wanted.repeat(self.cells.shape[0] // len(wanted))]


class Presence:
    """`rows` and `blocks` give each column's place in a model, `spans` each block's columns.

    Column 0 stands for all that is dropped, signals included, and is never counted.
    """

    def __init__(self, features: Sequence[Features], spam: Labels, recipe: Recipe) -> None:
        self.recipe, self.spam = recipe, spam
        self.least_count = 1 + (len(spam) > MANY_MESSAGES)
        self._parts = list(_parts(features, spam, recipe))
        counts = self.column_sums(np.ones((len(spam), len(recipe.blocks))))
        in_all = counts.sum(axis=0)[: recipe.starts[-1]]
        rows = np.flatnonzero(in_all >= self.least_count)
        # Common features side by side stay in the processor's cache.
        rarity = (_COMMON - np.minimum(in_all[rows], _COMMON)).astype(np.uint8)
        sizes = np.diff(rows.searchsorted(recipe.starts))
        blocks = np.repeat(np.arange(len(sizes), dtype=np.uint8), sizes)
        order = np.argsort(blocks.astype(np.uint16) << 8 | rarity, kind="stable")
        self.rows, self.blocks = np.append(0, rows[order]), np.append(np.uint8(0), blocks)
        self.spans = [slice(*ends) for ends in pairwise([1, *(1 + sizes.cumsum())])]
        self._counts = counts[:, self.rows]
        self._number_columns()

    def counts(self, among: Labels) -> Singles:
        """How many of these messages have each feature, in a row for ham and one for spam."""
        others = np.repeat(~among[:, None], len(self.recipe.blocks), axis=1)
        counts = self._counts - self.column_sums(others.astype(float))
        counts[:, 0] = 0
        return counts

    def cell_sums(self, by_column: Singles, among: Labels) -> Floats:
        """Only the sums of the messages `among` those marked are of use."""
        sums = np.zeros((len(self.spam), len(self.recipe.blocks)))
        for part in self._parts:
            messages, cells = part.narrowed(among)
            sums[messages] = (cells @ by_column).reshape(-1, sums.shape[1])
        return sums

    def column_sums(self, by_cell: Floats) -> Singles:
        """In a row for ham and one for spam."""
        sums = np.zeros((2, self._parts[0].cells.shape[1]), np.float32)
        used = np.abs(by_cell).sum(axis=1) > 0
        for part in self._parts:
            messages, cells = part.narrowed(used)
            if len(messages):
                sums[int(part.spam)] += by_cell[messages].ravel().astype(np.float32) @ cells
        return sums

    def columns_of(self, message: int) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Its columns, and where among them each of its cells starts and the last ends."""
        cells, first = self._places[message]
        edges = cells.indptr[first : first + len(self.recipe.blocks) + 1]
        return cells.indices[edges[0] : edges[-1]], edges - edges[0]

    def _number_columns(self) -> None:
        columns = np.zeros(self.recipe.rows, np.int32)
        columns[self.rows[1:]] = np.arange(1, len(self.rows))
        self._places: dict[int, tuple[csr_matrix, int]] = {}
        for place, part in enumerate(self._parts):
            old, width = part.cells, len(self.recipe.blocks)
            for start in range(0, old.nnz, _CACHED):
                old.indices[start : start + _CACHED] = columns.take(
                    old.indices[start : start + _CACHED]
                )
            cells = _ones_at(old.indices, old.indptr, len(self.rows), old.data)
            self._parts[place] = part._replace(cells=cells)
            for number, message in enumerate(part.messages.tolist()):
                self._places[message] = cells, number * width


def _parts(features: Sequence[Features], spam: Labels, recipe: Recipe) -> Iterator[_Part]:
    sizes = np.array([len(each) for each in features])
    ones = np.ones(min(sizes.sum(), _FEATURES_IN_A_PART + sizes.max()), np.float32)
    firsts = np.array(recipe.starts[:-1], np.uint32) << STAGE_BITS
    for is_spam in (False, True):
        members = np.flatnonzero(spam == is_spam)
        cuts = np.flatnonzero(np.diff(sizes[members].cumsum() // _FEATURES_IN_A_PART)) + 1
        for start, end in pairwise([0, *cuts, len(members)]):
            own = [features[message] for message in members[start:end]]
            ends = sizes[members[start:end]].cumsum()
            edges = np.array([each.searchsorted(firsts) for each in own])
            edges[1:] += ends[:-1, None]
            rows = np.concatenate(own)
            rows >>= STAGE_BITS
            # Features may come from a file, and SciPy's products check no bounds.
            if rows.max(initial=0) >= recipe.rows:
                raise ValueError("the features do not fit the recipe")
            starts = np.append(edges, ends[-1]).astype(np.int32)
            cells = _ones_at(rows.view(np.int32), starts, recipe.rows, ones)
            yield _Part(members[start:end], is_spam, cells)


def _ones_at(
    columns: NDArray[np.int32], starts: NDArray[np.int32], width: int, ones: Singles
) -> csr_matrix:
    return csr_matrix((ones[: len(columns)], columns, starts), (len(starts) - 1, width))
