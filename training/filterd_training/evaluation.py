"""How often a model is wrong."""

from dataclasses import dataclass
from operator import itemgetter

import numpy as np
from scipy.special import betaincinv

from filterd.model.verdict import THRESHOLD
from filterd_training.arrays import Floats, Labels
from filterd_training.corpus import Corpus, Example

_WORST_SHOWN = 5


@dataclass(frozen=True)
class Evaluation:
    """`one_minus_auc` is the chance that a ham outscores a spam. It needs both classes."""

    ham: int
    spam: int
    false_positives: int
    false_negatives: int
    one_minus_auc: float | None

    @property
    def caught(self) -> int:
        return self.spam - self.false_negatives

    @property
    def flagged(self) -> int:
        return self.caught + self.false_positives

    @property
    def mistakes(self) -> int:
        return self.false_positives + self.false_negatives


def worst_mistakes(corpus: Corpus, scores: Floats) -> list[tuple[Example, float]]:
    """The few of each class that are furthest on the wrong side, false positives first."""
    ranked = sorted(zip(corpus.examples, scores.tolist(), strict=True), key=itemgetter(1))
    junked = [(each, score) for each, score in ranked if score >= THRESHOLD and not each.spam]
    missed = [(each, score) for each, score in ranked if score < THRESHOLD and each.spam]
    return junked[::-1][:_WORST_SHOWN] + missed[:_WORST_SHOWN]


def tally(spam: Labels, flagged: Labels, scores: Floats) -> Evaluation:
    has_both = spam.any() and not spam.all()
    return Evaluation(
        ham=int((~spam).sum()),
        spam=int(spam.sum()),
        false_positives=int((flagged & ~spam).sum()),
        false_negatives=int((~flagged & spam).sum()),
        one_minus_auc=one_minus_auc(scores[~spam], scores[spam]) if has_both else None,
    )


def one_minus_auc(ham: Floats, spam: Floats) -> float:
    """From the scores of each class. A tie counts half."""
    ham = np.sort(ham)
    beaten = (ham.searchsorted(spam, "left") + ham.searchsorted(spam, "right")) / 2
    return float(1 - beaten.mean() / len(ham))


def interval(count: int, total: int) -> tuple[float, float]:
    """The exact (Clopper-Pearson) 95% interval of a rate."""
    low = betaincinv(count, total - count + 1, 0.025) if count else 0.0
    high = betaincinv(count + 1, total - count, 0.975) if count < total else 1.0
    return float(low), float(high)
