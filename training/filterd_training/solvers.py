"""The linear learners of the blend, on the shared matrix. Tests hold them to scikit-learn's.

liblinear would copy the matrix for each fold and learner, at 16 bytes a value, and start from
nothing each time. This is its method, dual coordinate descent, taking up where another fit stopped.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from filterd_training.arrays import Floats, Singles
from filterd_training.weighting import Weighted

# It has settled once no message's own step would move its margin by more than this.
TOLERANCE = 0.2
_WORTH_A_STEP = 0.025
# Near-copies with opposite labels settle slowly. Validation shows whether that matters.
_MOST_SWEEPS = 40
# From nothing, a sample shows which messages are too easy to be worth a visit.
_FIRST_SWEEP = 1000


class Linear(NamedTuple):
    """`pulls` has how much each message adds to the coefficients, where that must be sought."""

    coefficients: Singles
    bias: float
    pulls: Floats


# From a pull, the margin on the right side, the cost of a mistake and the squared length, to the
# change in the pull. It takes numbers or arrays.
Step = Callable[[Any, Any, Any, Any], Any]


def squared_hinge_step(pull: Any, margin: Any, cost: Any, length: Any) -> Any:
    wanted = pull + (2 * cost * (1 - margin) - pull) / (1 + 2 * cost * length)
    return wanted * (wanted > 0) - pull


def logistic_step(pull: Any, margin: Any, cost: Any, length: Any) -> Any:
    wanted = cost * (1 - np.tanh(margin / 2)) / 2
    # The loss curves no more than this on the way, so the step never overshoots.
    curvature = np.minimum(np.maximum(wanted, pull), cost / 4)
    return (wanted - pull) / (1 + curvature * length)


def descend(mail: Weighted, blocks: range, step: Step, costs: Floats, start: Floats) -> Linear:
    """`costs` are 0 for the messages that are left out. The bias is a feature that all have."""
    signs = np.where(mail.presence.spam, 1.0, -1.0)
    lengths = mail.squared_lengths[:, blocks].sum(axis=1) + 1
    pulls = start * (costs > 0)
    coefficients, bias = np.zeros_like(mail.weighting.scales), float(pulls @ signs)
    ham, spam = mail.class_sums(pulls)[:, mail.columns(blocks)]
    coefficients[mail.columns(blocks)] = spam - ham
    # Class by class: how the two happen to interleave must not change the model.
    by_class, chance = np.argsort(signs, kind="stable"), np.random.default_rng(0)
    for _sweep in range(_MOST_SWEEPS):
        margins = mail.margins(coefficients, mail.taught) + bias
        moves = np.abs(step(pulls, signs * margins, costs, lengths)) * lengths
        if moves.max() < TOLERANCE:
            break
        visits = chance.permutation(by_class[moves[by_class] > _WORTH_A_STEP])
        visits = visits[: max(_FIRST_SWEEP, 3 * np.count_nonzero(pulls))]
        known = (each[visits].tolist() for each in (pulls, signs, costs, lengths))
        for number, pull, sign, cost, length in zip(visits.tolist(), *known, strict=True):
            columns, values = mail.message(number, blocks)
            own = coefficients.take(columns)
            if change := float(step(pull, sign * (float(own.dot(values)) + bias), cost, length)):
                pulls[number] = pull + change
                bias += sign * change
                own += values * (sign * change)
                coefficients[columns] = own
    return Linear(coefficients, bias, pulls)


def naive_bayes(mail: Weighted, blocks: range, smoothing: float) -> Linear:
    """Multinomial, with equal priors. With two classes, complement Naive Bayes is the same."""
    own = mail.columns(blocks)
    seen, coefficients = mail.weighting.seen[own], np.zeros_like(mail.weighting.scales)
    if seen.any():
        ham, spam = mail.totals[:, own] + np.float32(smoothing)
        ham_total, spam_total = (float(each.sum(where=seen, dtype=float)) for each in (ham, spam))
        coefficients[own] = np.log(spam / ham * (ham_total / spam_total)) * seen
    return Linear(coefficients, 0.0, np.zeros(len(mail.weights)))


def logistic_curve(places: Floats, targets: Floats, penalty: float) -> tuple[float, float]:
    """The slope and intercept of the log odds, by Newton's method. `penalty` is on the slope."""
    inputs, ridge = np.array([places, np.ones(len(places))]), np.diag([penalty, 1e-9])

    def loss(line: Floats) -> float:
        log_odds = line @ inputs
        return float(
            (np.logaddexp(0, log_odds) - targets * log_odds).sum() + line @ ridge @ line / 2
        )

    line = np.zeros(2)
    best = loss(line)
    for _ in range(100):
        said = (1 + np.tanh(line @ inputs / 2)) / 2
        slope = inputs @ (said - targets) + ridge @ line
        change = np.linalg.solve((inputs * said * (1 - said)) @ inputs.T + ridge, slope)
        if np.abs(change).max() < 1e-4:
            break
        while (found := loss(line - change)) > best:
            change /= 2
        line, best = line - change, found
    return float(line[0]), float(line[1])
