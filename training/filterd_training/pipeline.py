"""The scikit-learn pipeline: messages, binary features, TF-IDF by block, a linear learner."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import Pipeline

from filterd.message.reader import Message
from filterd.model.features import extract
from filterd.model.recipe import Recipe
from filterd.model.scoring import Table, make_table
from filterd_training.learners import LEARNERS

Floats = NDArray[np.float64]
Labels = NDArray[np.bool_]


class Extractor(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """The daemon's own extractor, as a transformer."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe

    def fit(self, messages: Iterable[Message], spam: Labels | None = None) -> Self:
        return self

    def transform(self, messages: Iterable[Message]) -> csr_matrix:
        rows = [extract(message, self.recipe) for message in messages]
        columns = np.concatenate(rows).view(np.int32)
        starts = np.cumsum([0, *map(len, rows)])
        shape = len(rows), self.recipe.rows
        return csr_matrix((np.ones(len(columns), bool), columns, starts), shape)


class BlockTfidf(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Weigh a feature by its IDF and by how well it tells the classes apart; normalise by block.

    Features that training never saw are dropped, so made-up words dilute nothing.
    """

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe

    def fit(self, features: csr_matrix, spam: Labels) -> Self:
        in_spam, in_ham = (
            np.bincount(features[rows].indices, minlength=features.shape[1])
            for rows in (spam, ~spam)
        )
        self.seen_ = np.flatnonzero(in_spam + in_ham)
        in_spam, in_ham = in_spam[self.seen_], in_ham[self.seen_]
        self.blocks_ = np.searchsorted(self.recipe.starts, self.seen_, side="right") - 1
        self.block_weights_ = np.array([block.weight for block in self.recipe.blocks])
        idf = 1 + np.log((1 + len(spam)) / (1 + in_spam + in_ham))
        log_ratio = self._log_shares(in_spam + 1) - self._log_shares(in_ham + 1)
        self.scales_ = idf * np.sqrt(np.abs(log_ratio))
        return self

    def transform(self, features: csr_matrix) -> csr_matrix:
        kept = features[:, self.seen_]
        values = self.scales_[kept.indices]
        blocks = len(self.block_weights_)
        # Each value's cell in a table of messages by blocks.
        cells = np.repeat(np.arange(kept.shape[0]) * blocks, np.diff(kept.indptr))
        cells += self.blocks_[kept.indices]
        lengths = np.sqrt(np.bincount(cells, values**2, kept.shape[0] * blocks))
        factors = np.tile(self.block_weights_, kept.shape[0]) / np.where(lengths, lengths, 1)
        values *= factors[cells]
        return csr_matrix((values, kept.indices, kept.indptr), kept.shape)

    def fold(self, coefficients: Floats) -> Table:
        """One table that does this step's work and a linear learner's."""
        table = np.zeros(self.recipe.rows, np.complex64)
        weights = coefficients * self.block_weights_[self.blocks_]
        table[self.seen_] = make_table(weights, self.scales_)
        return table

    def _log_shares(self, counts: NDArray[np.intp]) -> Floats:
        shares: Floats = np.log(counts / np.bincount(self.blocks_, counts)[self.blocks_])
        return shares


def make_pipeline(recipe: Recipe, learner: str) -> Pipeline:
    steps = Extractor(recipe), BlockTfidf(recipe), LEARNERS[learner].build()
    return Pipeline(list(zip(("extract", "tfidf", "learn"), steps, strict=True)))


def linear_form(learner: Any) -> tuple[Floats, float]:
    """The coefficients and bias of a fitted learner. For Naive Bayes they give the log odds."""
    if isinstance(learner, MultinomialNB):
        (ham, spam), (ham_prior, spam_prior) = learner.feature_log_prob_, learner.class_log_prior_
        return spam - ham, float(spam_prior - ham_prior)
    return learner.coef_[0], float(learner.intercept_[0])
