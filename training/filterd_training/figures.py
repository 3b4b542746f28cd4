"""The figures that `eval` reports, each with its 95% interval."""

from typing import NamedTuple

import numpy as np

from filterd_training.arrays import Floats, Labels
from filterd_training.calibration import bar_for
from filterd_training.evaluation import Evaluation, interval, one_minus_auc

FALSE_POSITIVE_RATES = (0, 0.001, 0.01)
_RESAMPLES = 400


class Figure(NamedTuple):
    value: float
    low: float
    high: float


def measure(result: Evaluation, spam: Labels, scores: Floats) -> dict[str, Figure]:
    figures = rates(result)
    if result.one_minus_auc is None:
        return figures
    return figures | _ranking(scores[~spam], scores[spam])


def rates(result: Evaluation) -> dict[str, Figure]:
    """A figure that the mail cannot give, such as precision with no ham, is left out."""
    counts = {
        "false_positive_rate": (result.false_positives, result.ham),
        "recall": (result.caught, result.spam),
    }
    if not (result.ham and result.spam):
        return {name: _rate(*count) for name, count in counts.items() if count[1]}
    counts["precision"] = result.caught, result.flagged
    figures = {name: _rate(*count) for name, count in counts.items() if count[1]}
    # F1 rises with this one rate, so that rate's exact interval carries over.
    overlap = _rate(result.caught, result.caught + result.mistakes)
    return figures | {"f1": Figure(*[2 * rate / (1 + rate) for rate in overlap])}


def caught_at(ham: Floats, spam: Floats, rate: float) -> float:
    """The share of spam above the lowest bar that at most `rate` of the ham exceeds."""
    return float((spam > bar_for(ham, rate)).mean())


def caught_name(rate: float) -> str:
    return f"caught_at_{rate:g}"


def _rate(count: int, total: int) -> Figure:
    return Figure(count / total, *interval(count, total))


def _ranking(ham: Floats, spam: Floats) -> dict[str, Figure]:
    """By resampling, which alone would claim certainty where it sees no mistake."""
    chance = np.random.default_rng(0)
    again = [
        _ranking_of(chance.choice(ham, len(ham)), chance.choice(spam, len(spam)))
        for _ in range(_RESAMPLES)
    ]
    found = zip(_ranking_of(ham, spam), *np.quantile(again, [0.025, 0.975], axis=0), strict=True)
    auc, *caught = [Figure(*map(float, figure)) for figure in found]
    if not auc.value:
        auc = _rate(0, min(len(ham), len(spam)))
    figures = {"one_minus_auc": auc}
    for rate, figure in zip(FALSE_POSITIVE_RATES, caught, strict=True):
        low, high = interval(round(figure.value * len(spam)), len(spam))
        widest = figure._replace(low=min(low, figure.low), high=max(high, figure.high))
        figures[caught_name(rate)] = widest
    return figures


def _ranking_of(ham: Floats, spam: Floats) -> list[float]:
    """1-AUC, then the spam caught at each rate."""
    caught = [caught_at(ham, spam, rate) for rate in FALSE_POSITIVE_RATES]
    return [one_minus_auc(ham, spam), *caught]
