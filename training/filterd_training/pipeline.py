"""The lab's scikit-learn steps: messages, binary features, TF-IDF by block, a linear learner."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.naive_bayes import BernoulliNB, ComplementNB, MultinomialNB

from filterd.message.reader import Message
from filterd.model.features import STAGE_BITS, STAGES, Features, extract_all
from filterd.model.recipe import Recipe
from filterd_training.arrays import Floats, Labels
from filterd_training.presence import Presence
from filterd_training.weighting import Weighted


class Extractor(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """The daemon's own extractor, as a transformer. A value is the feature's stage plus one."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def fit(self, messages: Iterable[Message], spam: Labels | None = None) -> Self:
        return self

    def transform(self, messages: Iterable[Message]) -> csr_matrix:
        rows = extract_all(list(messages), self.recipe)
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
    """The weighting of `fit`, as a transformer. It keeps only the features that training saw."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe

    def fit(self, features: csr_matrix, spam: Labels) -> Self:
        rows = [as_extracted(features, row) for row in range(len(spam))]
        everything = np.ones(len(spam))
        self.weighting_ = Weighted(Presence(rows, spam, self.recipe), everything).weighting
        self.columns_ = self.weighting_.rows[1:].argsort() + 1
        self.seen_ = self.weighting_.rows[self.columns_]
        self.scales_ = self.weighting_.scales[self.columns_]
        self.floors_ = self.weighting_.floors
        return self

    def transform(self, features: csr_matrix) -> csr_matrix:
        kept, blocks = features[:, self.seen_], len(self.floors_)
        values = self.scales_.take(kept.indices)
        cells = np.repeat(np.arange(kept.shape[0]) * blocks, np.diff(kept.indptr))
        cells += self.weighting_.blocks[self.columns_].take(kept.indices)
        squares = np.bincount(cells, values**2, kept.shape[0] * blocks).reshape(-1, blocks)
        values *= self.weighting_.factors(squares.astype(float)).astype(np.float32).take(cells)
        return csr_matrix((values, kept.indices, kept.indptr), kept.shape)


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
