"""Several linear learners, each on some of the blocks, and the shares that they get in the blend.

All see the same scaled features, so the blend is one weight vector, and costs nothing to serve.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from filterd_training.arrays import Floats, Labels
from filterd_training.learners import LEARNERS
from filterd_training.solvers import (
    Linear,
    descend,
    logistic_step,
    naive_bayes,
    squared_hinge_step,
)
from filterd_training.weighting import Weighted

_STEPS = {"svm": squared_hinge_step, "logistic": logistic_step}
_BODY = frozenset({"spaced", "shape", "details"})
_HEAD = frozenset({"details", "headers"})
# How hard the shares are held to their usual values, against the log loss of the validation.
PULL_TO_USUAL = 50.0
_MISLABELLED = 0.002


@dataclass(frozen=True)
class Member:
    """Headers decide on some mail and mislead on other mail, so members differ in reading them."""

    name: str
    learner: str
    sources: frozenset[str]
    usual_share: float

    def fit(self, mail: Weighted, start: Floats) -> Linear:
        """`start` has the pulls of an earlier fit on much the same mail, or zeros."""
        recipe, spam = mail.presence.recipe, mail.presence.spam
        read = [place for place, block in enumerate(recipe.blocks) if block.source in self.sources]
        # The recipe keeps each member's blocks together.
        blocks, weights = range(read[0], read[-1] + 1), mail.weights
        parameters: dict[str, Any] = LEARNERS[self.learner].parameters
        if self.learner not in _STEPS:
            return naive_bayes(mail, blocks, parameters["alpha"])
        balanced = weights * weights.sum() / 2 / np.bincount(spam, weights)[spam.astype(int)]
        cost = parameters["C"] if self.learner == "svm" else 1 / parameters["alpha"]
        return descend(mail, blocks, _STEPS[self.learner], cost * balanced, start)


def members_for(learner: str, has_headers: bool) -> list[Member]:
    if learner == "svm":
        members = [
            Member("svm on the text", "svm", _BODY, 0.35 if has_headers else 0.65),
            Member("nb on the text", "nb", _BODY, 0.27 if has_headers else 0.35),
            Member("svm on text and headers", "svm", _BODY | _HEAD, 0.25),
            Member("nb on the headers", "nb", _HEAD, 0.13),
        ]
    else:
        members = [
            Member(f"{learner} on the text", learner, _BODY, 0.75),
            Member(f"{learner} on the headers", learner, _HEAD, 0.25),
        ]
    return [member for member in members if has_headers or member.sources == _BODY]


def choose_shares(margins: Floats, spam: Labels, weights: Floats, usual: Sequence[float]) -> Floats:
    """`margins` has a column for each member, on mail that it had not seen.

    Mistakes are too few to trust alone, so it takes several to move a share far. One that is
    usually 0 stays so.
    """
    # A retraining that keeps its blend need not wait for this.
    from scipy.optimize import minimize

    start = np.array(usual) / sum(usual)
    signs = np.where(spam, 1, -1)
    weights = weights / weights.mean()

    def loss(values: Floats) -> float:
        shares, slope, intercept = values[:-2] / (values[:-2].sum() or 1), values[-2], values[-1]
        right = expit(signs * (slope * (margins @ shares) + intercept))
        misfit = -weights @ np.log(_MISLABELLED + (1 - 2 * _MISLABELLED) * right)
        return float(misfit + PULL_TO_USUAL * ((shares - start) ** 2).sum())

    bounds = [*[(0, 1 if share else 0) for share in start], (1, 20), (None, None)]
    best = minimize(loss, np.append(start, [8, 0]), bounds=bounds).x[:-2]
    # Rounded, so that every machine makes the same model.
    shares: Floats = np.round(best / best.sum(), 2)
    return shares
