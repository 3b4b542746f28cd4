"""The scikit-learn pipeline: messages, binary features, TF-IDF by block, a linear learner."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.naive_bayes import BernoulliNB, ComplementNB, MultinomialNB
from sklearn.pipeline import Pipeline

from filterd.message.reader import Message
from filterd.model.features import STAGE_BITS, STAGES, Features, extract
from filterd.model.recipe import Recipe
from filterd.model.scoring import Table, make_table
from filterd_training.eras import is_lopsided, ratio_bounds
from filterd_training.learners import LEARNERS

Floats = NDArray[np.float64]
Labels = NDArray[np.bool_]

SMOOTHING = 0.2
IDF_POWER = 1.25
# Of the median message's squared length.
FLOOR = 0.05
# With more messages than this, a feature that only one of them has is dropped.
MANY_MESSAGES = 10_000
_SAMPLE_FOR_FLOORS = 500


class Extractor(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """The daemon's own extractor, as a transformer. A value is the feature's stage plus one."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def fit(self, messages: Iterable[Message], spam: Labels | None = None) -> Self:
        return self

    def transform(self, messages: Iterable[Message]) -> csr_matrix:
        rows = [extract(message, self.recipe) for message in messages]
        starts, features = np.cumsum([0, *map(len, rows)]), np.concatenate(rows)
        del rows
        stages = features.astype(np.uint8) % STAGES + 1
        features >>= STAGE_BITS
        shape = len(starts) - 1, self.recipe.rows
        return csr_matrix((stages, features.view(np.int32), starts), shape)


def as_extracted(matrix: csr_matrix, row: int) -> Features:
    span = slice(matrix.indptr[row], matrix.indptr[row + 1])
    features: Features = matrix.indices[span].astype(np.uint32) << STAGE_BITS
    features |= matrix.data[span] - 1
    return features


class BlockTfidf(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Weigh a feature by its IDF and by how well it tells the classes apart; normalise by block.

    Features that training never saw are dropped, so made-up words dilute nothing. So are signals.
    """

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe

    def fit(self, features: csr_matrix, spam: Labels, recent: Labels | None = None) -> Self:
        in_spam, in_ham = (self._counts(features, members) for members in (spam, ~spam))
        in_all = in_spam + in_ham
        self.seen_ = np.flatnonzero(in_all > (len(spam) > MANY_MESSAGES))
        self.blocks_ = np.searchsorted(self.recipe.starts, self.seen_, side="right") - 1
        self.block_weights_ = np.array([block.weight for block in self.recipe.blocks])
        in_spam, in_ham, in_all = in_spam[self.seen_], in_ham[self.seen_], in_all[self.seen_]
        log_ratios = np.abs(self._log_shares(in_spam) - self._log_shares(in_ham))
        if recent is not None and is_lopsided(spam, recent):
            lately = [self._counts(features, m & recent)[self.seen_] for m in (spam, ~spam)]
            bounds = ratio_bounds(np.array([in_spam, in_ham]), np.array(lately), spam, recent)
            log_ratios = np.minimum(log_ratios, bounds)
        idf = 1 + np.log((1 + len(spam)) / (1 + in_all))
        self.scales_ = idf**IDF_POWER * np.sqrt(log_ratios)
        _kept, _cells, squares = self._scale(features[:: 1 + len(spam) // _SAMPLE_FOR_FLOORS])
        usual = [np.median(block[block > 0]) if block.any() else 1 for block in squares.T]
        self.floors_ = FLOOR * np.array(usual)
        return self

    def transform(self, features: csr_matrix) -> csr_matrix:
        scaled, cells, squares = self._scale(features)
        factors = self.block_weights_ / np.sqrt(squares + self.floors_)
        scaled.data *= factors.astype(np.float32).take(cells)
        return scaled

    def fold(self, coefficients: Floats, most_pull: float = np.inf) -> Table:
        """One table that does this step's work and a linear learner's.

        Even alone in its block, no feature then adds more than `most_pull` to the margin.
        """
        weights = coefficients * self.block_weights_[self.blocks_]
        alone = self.scales_ / np.sqrt(self.scales_**2 + self.floors_[self.blocks_])
        weights /= np.maximum(np.abs(weights) * alone / most_pull, 1)
        table = np.zeros(self.recipe.rows, np.complex64)
        table[self.seen_] = make_table(weights, self.scales_)
        return table

    def _scale(self, features: csr_matrix) -> tuple[csr_matrix, NDArray[np.intp], Floats]:
        """Also each value's cell in a table of messages by blocks, and their squared lengths."""
        kept, blocks = features[:, self.seen_], len(self.block_weights_)
        values = self.scales_.astype(np.float32).take(kept.indices)
        cells = np.repeat(np.arange(kept.shape[0]) * blocks, np.diff(kept.indptr))
        cells += self.blocks_.astype(np.uint8).take(kept.indices)
        squares = np.bincount(cells, values**2, kept.shape[0] * blocks).astype(float)
        scaled = csr_matrix((values, kept.indices, kept.indptr), kept.shape)
        return scaled, cells, squares.reshape(-1, blocks)

    def _counts(self, features: csr_matrix, members: Labels) -> NDArray[np.intp]:
        counts = np.bincount(features[members].indices, minlength=self.recipe.rows)
        return counts[: self.recipe.starts[-1]]

    def _log_shares(self, counts: NDArray[np.intp]) -> Floats:
        smoothed = counts + SMOOTHING
        shares: Floats = np.log(smoothed / np.bincount(self.blocks_, smoothed)[self.blocks_])
        return shares


def make_pipeline(recipe: Recipe, learner: str) -> Pipeline:
    steps = Extractor(recipe), BlockTfidf(recipe), LEARNERS[learner].build()
    return Pipeline(list(zip(("extract", "tfidf", "learn"), steps, strict=True)))


def linear_form(learner: Any) -> tuple[Floats, float]:
    """The coefficients and bias of a fitted learner. For Naive Bayes they give the log odds."""
    if isinstance(learner, BernoulliNB):
        # These apply to a feature's presence, whatever its value.
        absent = np.log1p(-np.exp(learner.feature_log_prob_))
        ham, spam = learner.feature_log_prob_ - absent
        return spam - ham, float(np.diff(learner.class_log_prior_ + absent.sum(axis=1))[0])
    if isinstance(learner, ComplementNB):
        ham, spam = learner.feature_log_prob_
        return spam - ham, 0.0
    if isinstance(learner, MultinomialNB):
        (ham, spam), (ham_prior, spam_prior) = learner.feature_log_prob_, learner.class_log_prior_
        return spam - ham, float(spam_prior - ham_prior)
    return learner.coef_[0], float(learner.intercept_[0])
