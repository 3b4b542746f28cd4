"""The paired test: is the candidate significantly worse than the active model on the same mail?"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
from scipy.special import bdtr

from filterd.model.verdict import THRESHOLD

SIGNIFICANCE = 0.01
# With fewer messages than this, no result could be significant.
LEAST_JUDGES = 7
# Two clean fits differ by a few points in the spam that they catch, since the threshold rests on
# a handful of good messages. On thousands of messages, that alone would be significant.
TOLERATED_MISSES = 0.10
# Wrong labels blur the classes first, and a higher threshold can hide that from the counts. With
# this many messages of each class, such a loss is far beyond chance.
TOLERATED_BLUR, _LEAST_FOR_SEPARATION = 1 / 3, 30


@dataclass
class Mistakes:
    """On one class of mail. `worse` are the candidate's alone, and `better` the active model's."""

    messages: int = 0
    shared: int = 0
    worse: int = 0
    better: int = 0
    scores: list[list[float]] = field(default_factory=list, repr=False)

    @property
    def active(self) -> int:
        return self.shared + self.better

    @property
    def candidate(self) -> int:
        return self.shared + self.worse

    def is_worse(self, tolerated: float) -> bool:
        return self.worse - self.better > tolerated * self.messages and self.chance < SIGNIFICANCE

    @property
    def chance(self) -> float:
        """Of a difference this large in this direction, between equals: McNemar's exact test."""
        return float(bdtr(min(self.better, self.worse), self.better + self.worse, 0.5))


@dataclass(frozen=True)
class Comparison:
    title: str
    ham: Mistakes
    spam: Mistakes

    @property
    def separations(self) -> list[float]:
        """For each model, how many standard deviations lie between the classes' mean scores."""
        if min(self.ham.messages, self.spam.messages) < _LEAST_FOR_SEPARATION:
            return []
        ham, spam = np.array(self.ham.scores), np.array(self.spam.scores)
        spread = np.sqrt((ham.var(0) + spam.var(0)) / 2)
        return list((spam.mean(0) - ham.mean(0)) / np.maximum(spread, 1e-9))

    def faults(self) -> Iterator[str]:
        if (apart := self.separations) and apart[1] < (1 - TOLERATED_BLUR) * apart[0]:
            fall = f"from {apart[0]:.1f} to {apart[1]:.1f}"
            yield f"the separation of ham and spam fell {fall} on {self.title}"
        for name, mistakes, tolerated in self._rows():
            if mistakes.is_worse(tolerated):
                rise = f"from {mistakes.active:,} to {mistakes.candidate:,}"
                yield f"{name} rose {rise} on {self.title}"

    def describe(self) -> Iterator[str]:
        yield f"On {self.title}, the active model and then the candidate:"
        for name, mistakes, tolerated in self._rows():
            figures = f"{mistakes.active:,} -> {mistakes.candidate:,} of {mistakes.messages:,}"
            yield f"  {name:16} {figures}{', significantly worse' * mistakes.is_worse(tolerated)}"
        if apart := self.separations:
            yield f"  {'separation':16} {apart[0]:.1f} -> {apart[1]:.1f} standard deviations"

    def _rows(self) -> list[tuple[str, Mistakes, float]]:
        return [("false positives", self.ham, 0.0), ("missed spam", self.spam, TOLERATED_MISSES)]


def compare(title: str, judged: Iterable[tuple[bool, float, float]]) -> Comparison:
    """Each item is whether a message is spam, the active model's score, and the candidate's."""
    comparison = Comparison(title, Mistakes(), Mistakes())
    for spam, *scores in judged:
        active_errs, candidate_errs = ((score >= THRESHOLD) != spam for score in scores)
        mistakes = comparison.spam if spam else comparison.ham
        mistakes.messages += 1
        mistakes.scores.append(scores)
        mistakes.shared += active_errs and candidate_errs
        mistakes.worse += candidate_errs and not active_errs
        mistakes.better += active_errs and not candidate_errs
    return comparison
