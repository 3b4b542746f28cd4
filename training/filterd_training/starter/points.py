"""Fit the points that each signal is worth, and the total that makes a message spam."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from filterd.model.signals import SIGNAL_NAMES, WEAK_SIGNALS
from filterd_training.arrays import Floats, Labels
from filterd_training.calibration import bar_for
from filterd_training.starter.sources import Source

# The corpora are a few people's mail, so they may move a weight only a little from its start.
_START = np.array([0.5 if name in WEAK_SIGNALS else 1.0 for name in SIGNAL_NAMES])
_MOST_CHANGE = 0.2
_PULL_TO_START = 0.02
_LOG_ODDS_PER_POINT = 2.0
# Well under the 0.5% that an unseen source is allowed.
_FLAGGED_PER_SOURCE = 0.002
# Above what any two signals give, whatever the corpora would allow.
_LEAST_TOTAL = 2 * (1 + _MOST_CHANGE)
# Weights are rounded to this, so that every machine builds the same model.
_STEP = 0.05


@dataclass(frozen=True)
class Points:
    weights: Floats
    threshold: float

    def flags(self, signals: Floats) -> Labels:
        flagged: Labels = signals @ self.weights >= self.threshold
        return flagged


def fit_points(sources: Sequence[Source]) -> Points:
    weights = _fit_weights(sources)
    bars = [
        bar_for(source.signals @ weights, _FLAGGED_PER_SOURCE)
        for source in sources
        if not source.spam
    ]
    # Half a step up lies between two totals, where rounding cannot turn a verdict.
    return Points(weights, round(max(_LEAST_TOTAL, *bars) + _STEP / 2, 3))


def stacked(sources: Sequence[Source]) -> tuple[Floats, Labels]:
    signals = np.concatenate([source.signals for source in sources])
    spam = np.concatenate([np.full(len(source.signals), source.spam) for source in sources])
    return signals, spam


def _fit_weights(sources: Sequence[Source]) -> Floats:
    """Bounded logistic regression, in which the classes, and the sources of each, count alike."""
    signals, spam = stacked(sources)
    sizes = [len(source.signals) for source in sources]
    peers = [sum(other.spam == source.spam for other in sources) for source in sources]
    shares = np.repeat(1 / np.multiply(sizes, peers), sizes)

    def loss(values: Floats) -> tuple[float, Floats]:
        weights, change = values[:-1], values[:-1] - _START
        log_odds = _LOG_ODDS_PER_POINT * (signals @ weights) + values[-1]
        errors = shares * (expit(log_odds) - spam)
        misfit = shares @ (np.logaddexp(0, log_odds) - spam * log_odds)
        slopes = _LOG_ODDS_PER_POINT * (errors @ signals) + 2 * _PULL_TO_START * change
        return float(misfit + _PULL_TO_START * change @ change), np.append(slopes, errors.sum())

    bounds = [(start * (1 - _MOST_CHANGE), start * (1 + _MOST_CHANGE)) for start in _START]
    best = minimize(loss, np.append(_START, 0), jac=True, bounds=[*bounds, (None, None)], tol=1e-12)
    weights: Floats = np.round(best.x[:-1] / _STEP) * _STEP
    return weights
