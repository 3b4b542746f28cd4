"""Choose the threshold and the probabilities from margins on mail that the learner had not seen.

Lengths here are in units of half the way from the median ham to the median spam.
"""

import math

import numpy as np
from numpy.typing import NDArray

from filterd.model.verdict import Calibration
from filterd.rate import DEFAULT_BUDGET
from filterd_training.arrays import Floats, Labels
from filterd_training.solvers import logistic_curve

_CERTAIN_LOG_ODDS = math.log(999)
_LEAST_WAY_TO_CERTAIN = 0.5

# The tail is the highest-scoring ham: this share of it, and at least this many.
_TAIL_SHARE, _LEAST_TAIL = 0.02, 5
# Its usual spread counts as much as this many messages, and one message for this many spreads.
_USUAL_SPREAD, _USUAL_COUNTS_AS, _MOST_SPREADS = 0.125, 20, 3.5
_SMALLEST_BUDGET = 1e-6
# With ten ham the threshold is at least here, and lower by the second for each tenfold of ham.
_FLOOR_AT_TEN, _FLOOR_FALLS = 0.4, 0.45
# A blend's floor lies between the first two, and needs no more than the third above tail or blank.
_LOW_FLOOR, _HIGH_FLOOR, _ROOM = 0.4, 0.5, 0.3
# It falls by the first for each tenfold of the second.
_BLEND_FLOOR_FALLS, _MUCH_HAM = 0.3, 2000
# A handful of ham shows little of where the rest will lie.
_FLOOR_AT_TWO, _FEW_HAM = 1.8, 20
# At the default budget, mail at the threshold is twenty times as likely to be spam as ham.
_USUAL_LOG_ODDS, _FURTHEST_ODDS = 3.0, 0.25
# A label is in doubt if the message outscores this share of the other class.
_DOUBTFUL = 0.2
_MOST_MISLABELLED, _FEW = 0.01, 5


def choose_threshold(
    margins: Floats, spam: Labels, budget: float, weights: Floats, blank: float = -math.inf
) -> float:
    """Fit an exponential tail to the ham, and go as far along it as the budget asks.

    The few highest margins alone would give a noisy threshold, and one wrong label a useless one.
    `blank` is the margin of a message with nothing known in it, which is never flagged.
    """
    budget = max(budget, _SMALLEST_BUDGET)
    middle, unit = class_scale(margins, spam)
    ham = np.flatnonzero(~spam)
    ham = ham[np.argsort(-margins[ham], kind="stable")]
    most_doubted = min(max(_FEW, int(len(ham) * _MOST_MISLABELLED)), len(ham) // 10)
    ham = ham[min((~spam[look_mislabelled(margins, spam)]).sum(), most_doubted) :]
    places, counts = (margins[ham] - middle) / unit, weights[ham] / weights[ham].mean()
    by_weight = int(counts.cumsum().searchsorted(len(ham) * max(_TAIL_SHARE, budget)))
    size = min(max(by_weight, _LEAST_TAIL), len(ham) - 1)
    # Where the classes overlap, the ham is wider than the unit suggests.
    usual = max(_USUAL_SPREAD, float(np.quantile(places, 0.9) - np.median(places)) / 4)
    excess = np.minimum(places[:size] - places[size], _MOST_SPREADS * usual)
    spread = (excess.sum() + _USUAL_COUNTS_AS * usual) / (size + _USUAL_COUNTS_AS)
    tail_share = (counts[:size].sum() + 1) / (len(ham) + 1)
    place = places[size] + spread * math.log(tail_share / budget)
    floor = _FLOOR_AT_TEN - _FLOOR_FALLS * max(math.log10(len(ham) / 10), 0)
    return max(middle + unit * max(float(place), floor), blank + unit * _USUAL_SPREAD)


def blend_threshold(
    margins: Floats,
    spam: Labels,
    budget: float,
    weights: Floats,
    blank: float,
    least: float = -math.inf,
) -> float:
    """A blend's margins have much the same scale on any mail, so more is known than their tail.

    A few odd ham move the tail far. The place where spam becomes likely enough rests on both
    classes, and is steadier, so it has up to half of the say until there is much ham.
    """
    tail, above_blank = choose_threshold(margins, spam, budget, weights), blank + _USUAL_SPREAD
    by_tail = max(tail, above_blank)
    stricter = math.log(DEFAULT_BUDGET / max(budget, _SMALLEST_BUDGET))
    curve, ham = calibrate(margins, spam, by_tail), int((~spam).sum())
    by_odds = (_USUAL_LOG_ODDS + stricter - curve.log_odds_intercept) / curve.log_odds_slope
    way = min(max(by_odds - by_tail, -_FURTHEST_ODDS), _FURTHEST_ODDS)
    steadied = by_tail + way * _MUCH_HAM / (_MUCH_HAM + max(ham, _MUCH_HAM))
    # A low tail is no promise, as ham of a new kind will come. Only much ham makes it one.
    floor = min(max(tail + _ROOM, _LOW_FLOOR), _HIGH_FLOOR, blank + _ROOM)
    floor -= _BLEND_FLOOR_FALLS * max(math.log10(ham / _MUCH_HAM), 0)
    if ham < _FEW_HAM:
        # Typical spam lies at 1. Other ham lands past that only if spam outnumbered the ham.
        highest = max(int(spam.sum()) / ham, 1)
        floor = max(floor, min(_FLOOR_AT_TWO / math.sqrt(max(ham - 1, 1)), highest))
    return max(steadied, floor + _USUAL_SPREAD * stricter, above_blank, least)


def look_mislabelled(margins: Floats, spam: Labels) -> NDArray[np.intp]:
    """The messages that lie well inside the other class, the deepest first."""
    middle, _unit = class_scale(margins, spam)
    among_spam = max(np.quantile(margins[spam], _DOUBTFUL), middle)
    among_ham = min(np.quantile(margins[~spam], 1 - _DOUBTFUL), middle)
    depths = np.where(spam, among_ham - margins, margins - among_spam)
    return np.argsort(-depths, kind="stable")[: (depths > 0).sum()]


def calibrate(margins: Floats, spam: Labels, threshold: float) -> Calibration:
    middle, unit = class_scale(margins, spam)
    places = (margins - middle) / unit
    # Platt's soft targets keep the curve finite when the classes do not overlap.
    targets = np.where(spam, 1 - 1 / (spam.sum() + 2), 1 / ((~spam).sum() + 2))
    slope, intercept = logistic_curve(places, targets, penalty=1e-4)
    slope = max(slope, 0.01) / unit
    intercept -= slope * middle
    certain = max((_CERTAIN_LOG_ODDS - intercept) / slope, threshold + unit * _LEAST_WAY_TO_CERTAIN)
    return Calibration(threshold, certain, slope, intercept)


def bar_for(ham: Floats, rate: float) -> float:
    """The lowest value that at most `rate` of the ham exceeds."""
    return float(np.sort(ham)[-1 - int(len(ham) * rate)])


def class_scale(margins: Floats, spam: Labels) -> tuple[float, float]:
    """The middle between the classes' medians, and the way from there to either."""
    low, high = float(np.median(margins[~spam])), float(np.median(margins[spam]))
    return (low + high) / 2, (high - low) / 2 if high > low else 1.0
