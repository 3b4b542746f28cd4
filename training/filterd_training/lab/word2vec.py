"""Word vectors by word2vec's method: each word is told from noise by the mean of its neighbours."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.special import expit

from filterd_training.arrays import Singles

Ids = NDArray[np.intp]

DIMENSIONS = 100
# A small corpus needs many passes, and a large one cannot afford them.
_WORDS_TO_TRAIN_ON = 3_000_000
_FEWEST_EPOCHS, _MOST_EPOCHS = 5, 30
_OFFSETS = np.array([*range(-5, 0), *range(1, 6)])
_NOISE_WORDS, _NOISE_POWER = 5, 0.75
# Words that are commoner than this share of the text are thinned out.
_COMMON = 0.001
_FIRST_RATE = 0.05
# A batch's steps are added up, so a word that fills it would overshoot without the second limit.
_BATCH, _MOST_STEPS = 1024, 16


def learn_vectors(sentences: Sequence[Sequence[int]], size: int) -> Singles:
    """A row for each of the words 0 to `size`. The same text always gives the same vectors."""
    chance = np.random.default_rng(0)
    words = np.fromiter((word for sentence in sentences for word in sentence), np.intp)
    owners = np.arange(len(sentences)).repeat([len(sentence) for sentence in sentences])
    shares = np.bincount(words, minlength=size) / len(words)
    kept_shares = np.sqrt(_COMMON / shares) + _COMMON / shares
    noise = np.cumsum(shares**_NOISE_POWER)
    inner = (chance.random((size, DIMENSIONS), np.float32) * 2 - 1) / DIMENSIONS
    outer = np.zeros_like(inner)
    epochs = min(max(_WORDS_TO_TRAIN_ON // len(words), _FEWEST_EPOCHS), _MOST_EPOCHS)
    for epoch in range(epochs):
        kept = chance.random(len(words)) < kept_shares[words]
        rate = _FIRST_RATE * (1 - epoch / epochs)
        for middle, around, is_near in _windows(words[kept], owners[kept], chance):
            drawn = noise.searchsorted(chance.random((len(middle), _NOISE_WORDS)) * noise[-1])
            asked = np.column_stack([middle, drawn])
            neighbours = _Words(around, is_near)
            means = neighbours.sums(inner) / np.maximum(is_near.sum(1, keepdims=True), 1)
            answers = outer[asked]
            errors = -expit(np.matvec(answers, means))
            errors[:, 0] += 1
            errors *= rate
            _Words(asked, errors).step(outer, means)
            neighbours.step(inner, np.vecmat(errors, answers))
    return inner


def _windows(
    words: Ids, owners: Ids, chance: np.random.Generator
) -> Iterator[tuple[Ids, Ids, Singles]]:
    """Batches of words, the words around each, and 1 for those within its reach and sentence."""
    order = chance.permutation(len(words))
    for start in range(0, len(words), _BATCH):
        middle = order[start : start + _BATCH, None]
        places = middle + _OFFSETS
        inside = places.clip(0, len(words) - 1)
        is_near = abs(_OFFSETS) <= chance.integers(1, _OFFSETS[-1] + 1, middle.shape)
        is_near &= (places == inside) & (owners[inside] == owners[middle])
        yield words[middle[:, 0]], words[inside], is_near.astype(np.float32)


class _Words:
    """Some weighted words for each example of a batch."""

    def __init__(self, words: Ids, weights: Singles) -> None:
        self._rows, columns = np.unique(words.ravel(), return_inverse=True)
        self._uses = np.bincount(columns, weights.ravel() != 0).astype(np.float32)
        starts = np.arange(0, words.size + 1, words.shape[1])
        self._matrix = csr_matrix((weights.ravel(), columns, starts))

    def sums(self, vectors: Singles) -> Singles:
        sums: Singles = self._matrix @ vectors[self._rows]
        return sums

    def step(self, vectors: Singles, by_example: Singles) -> None:
        damping = np.maximum(self._uses / _MOST_STEPS, 1)
        vectors[self._rows] += self._matrix.T @ by_example / damping[:, None]
