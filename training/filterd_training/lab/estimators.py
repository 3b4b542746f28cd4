"""Two learners whose scikit-learn forms do not suit sparse text."""

from typing import Any, Self

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import pairwise_distances_chunked
from sklearn.utils.sparsefuncs import mean_variance_axis

from filterd_training.arrays import Floats, Labels

_VARIANCE_SMOOTHING = 1e-9
_DISTANCES_MB = 32
TIE = 1e-6


class SignOfMargin(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    classes_ = np.array([False, True])

    def predict(self, features: Any) -> Labels:
        return np.asarray(self.decision_function(features) > 0)


class SparseGaussianNB(SignOfMargin):
    """scikit-learn's GaussianNB, without the dense matrix that it demands.

    The log odds of two Gaussians are a quadratic in each feature, so zeros add only a constant.
    """

    def fit(self, features: Any, spam: Labels) -> Self:
        features, spam = csr_matrix(features, dtype=float), np.asarray(spam, bool)
        smoothing = _VARIANCE_SMOOTHING * (mean_variance_axis(features, 0)[1].max() or 1)
        self.n_features_in_ = features.shape[1]
        self.squared_, self.linear_ = np.zeros((2, self.n_features_in_))
        self.constant_ = 0.0
        for sign, rows in ((1, spam), (-1, ~spam)):
            mean, variance = mean_variance_axis(features[rows], 0)
            variance += smoothing
            self.squared_ -= sign / (2 * variance)
            self.linear_ += sign * mean / variance
            spread = (mean**2 / variance + np.log(variance)).sum() / 2
            self.constant_ += sign * (np.log(rows.mean()) - spread)
        return self

    def decision_function(self, features: Any) -> Floats:
        features = csr_matrix(features, dtype=float)
        odds = features.power(2) @ self.squared_ + features @ self.linear_ + self.constant_
        return np.asarray(odds)


class NearestNeighbours(SignOfMargin):
    """Each neighbour votes with its cosine similarity, and so does any row that ties with one.

    Short texts tie often. KNeighborsClassifier would then ask arbitrary rows, and no export
    could match it.
    """

    def __init__(self, neighbours: int = 5) -> None:
        self.neighbours = neighbours

    def fit(self, features: Any, spam: Labels) -> Self:
        self.n_features_in_ = features.shape[1]
        self.count_ = min(self.neighbours, len(spam))
        self.rows_, self.votes_ = features, np.where(spam, 1, -1) / self.count_
        return self

    def decision_function(self, features: Any) -> Floats:
        chunks = pairwise_distances_chunked(
            features, self.rows_, metric="cosine", working_memory=_DISTANCES_MB
        )
        return np.concatenate([self._vote(1 - distances) for distances in chunks])

    def _vote(self, similarities: Floats) -> Floats:
        least = np.partition(similarities, -self.count_)[:, [-self.count_]]
        return np.asarray(np.where(similarities > least - TIE, similarities, 0) @ self.votes_)
