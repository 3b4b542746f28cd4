"""Choose the threshold and the probabilities from margins on mail that the learner had not seen."""

import math

import numpy as np
from sklearn.linear_model import LogisticRegression

from filterd.model.verdict import Calibration
from filterd_training.pipeline import Floats, Labels

FALSE_POSITIVE_BUDGET = 0.001
_CERTAIN_LOG_ODDS = math.log(999)

# These are places on a scale where the median ham is -1 and the median spam is 1.
_LOWEST_THRESHOLD = 0.0
_LOWEST_WITH_LITTLE_HAM = 0.3
# Ham above this is taken for mislabelled, or a few slips would let nearly all spam through.
_HIGHEST_THRESHOLD = 0.6
_MOST_MISLABELLED = 0.01
_LEAST_WAY_TO_CERTAIN = 0.5


def choose_threshold(margins: Floats, spam: Labels) -> float:
    middle, unit = _scale(margins, spam)
    ham = margins[~spam]
    is_enough = len(ham) * FALSE_POSITIVE_BUDGET >= 1
    lowest = middle + unit * (_LOWEST_THRESHOLD if is_enough else _LOWEST_WITH_LITTLE_HAM)
    highest = max(middle + unit * _HIGHEST_THRESHOLD, bar_for(ham, _MOST_MISLABELLED))
    # The step keeps the ham that set the bar, and mail just like it, below the threshold.
    return min(max(bar_for(ham, FALSE_POSITIVE_BUDGET), lowest), highest) + unit / 100


def calibrate(margins: Floats, spam: Labels, threshold: float) -> Calibration:
    middle, unit = _scale(margins, spam)
    places = (margins - middle) / unit
    # Platt's soft targets keep the curve finite when the classes do not overlap.
    targets = np.where(spam, 1 - 1 / (spam.sum() + 2), 1 / ((~spam).sum() + 2))
    curve = LogisticRegression(C=1e4).fit(
        np.tile(places, 2)[:, None],
        np.repeat([True, False], len(places)),
        sample_weight=np.concatenate([targets, 1 - targets]),
    )
    slope = max(float(curve.coef_[0, 0]), 0.01) / unit
    intercept = float(curve.intercept_[0]) - slope * middle
    certain = max((_CERTAIN_LOG_ODDS - intercept) / slope, threshold + unit * _LEAST_WAY_TO_CERTAIN)
    return Calibration(threshold, certain, slope, intercept)


def bar_for(ham: Floats, rate: float) -> float:
    """The lowest value that at most `rate` of the ham exceeds."""
    return float(np.sort(ham)[-1 - int(len(ham) * rate)])


def _scale(margins: Floats, spam: Labels) -> tuple[float, float]:
    low, high = float(np.median(margins[~spam])), float(np.median(margins[spam]))
    return (low + high) / 2, (high - low) / 2 if high > low else 1.0
