"""The paired test: is the candidate significantly worse than the active model on the same mail?"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
from scipy.special import bdtr

from filterd.model.verdict import THRESHOLD
from filterd_training.arrays import Floats

SIGNIFICANCE = 0.01
# With fewer messages than this, no result could be significant.
LEAST_JUDGES = 7
# Two clean fits differ by a few points in the spam that they catch, since the threshold rests on
# a handful of good messages. On thousands of messages, that alone would be significant.
TOLERATED_MISSES = 0.10
# Wrong labels blur the classes first, and a higher threshold can hide that from the counts. Honest
# mail of a new kind costs up to about the first. Chance adds to that, but never up to the second.
USUAL_BLUR, MOST_BLUR = 1 / 6, 1 / 3
_LEAST_FOR_SEPARATION = 30


@dataclass
class Mistakes:
    """On one class of mail. `worse` are the candidate's alone, and `better` the active model's."""

    messages: int
    shared: int
    worse: int
    better: int
    scores: Floats = field(default_factory=lambda: np.empty((0, 2)), repr=False)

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
    """`rival` names what the candidate is set beside, and `leeway` is a share of the ham."""

    title: str
    ham: Mistakes
    spam: Mistakes
    rival: str = "the active model"
    leeway: float = 0.0
    blur: float = USUAL_BLUR

    @property
    def separations(self) -> list[float]:
        """For each model, how many standard deviations lie between the classes' mean scores."""
        if min(self.ham.messages, self.spam.messages) < _LEAST_FOR_SEPARATION:
            return []
        ham, spam = self.ham.scores, self.spam.scores
        spread = np.sqrt((ham.var(0) + spam.var(0)) / 2)
        return list((spam.mean(0) - ham.mean(0)) / np.maximum(spread, 1e-9))

    @property
    def _tolerated_blur(self) -> float:
        return min(self.blur + 1 / math.sqrt(min(self.ham.messages, self.spam.messages)), MOST_BLUR)

    def faults(self) -> Iterator[str]:
        if (apart := self.separations) and apart[1] < (1 - self._tolerated_blur) * apart[0]:
            fall = f"from {apart[0]:.1f} to {apart[1]:.1f}"
            yield f"the separation of ham and spam fell {fall} on {self.title}"
        for name, mistakes, tolerated in self._rows():
            if mistakes.is_worse(tolerated):
                rise = f"from {mistakes.active:,} to {mistakes.candidate:,}"
                yield f"{name} rose {rise} on {self.title}"

    def describe(self) -> Iterator[str]:
        yield f"On {self.title}, {self.rival} and then the candidate:"
        for name, mistakes, tolerated in self._rows():
            figures = f"{mistakes.active:,} -> {mistakes.candidate:,} of {mistakes.messages:,}"
            yield f"  {name:16} {figures}{', significantly worse' * mistakes.is_worse(tolerated)}"
        if apart := self.separations:
            yield f"  {'separation':16} {apart[0]:.1f} -> {apart[1]:.1f} standard deviations"

    def _rows(self) -> list[tuple[str, Mistakes, float]]:
        return [
            ("false positives", self.ham, self.leeway),
            ("missed spam", self.spam, TOLERATED_MISSES),
        ]


def compare(title: str, judged: Iterable[tuple[bool, float, float]]) -> Comparison:
    """Each item is whether a message is spam, the rival's score, and the candidate's."""
    table = np.fromiter(chain.from_iterable(judged), float).reshape(-1, 3)
    ham, spam = (_mistakes(table[table[:, 0] == label, 1:], label) for label in (False, True))
    return Comparison(title, ham, spam)


def _mistakes(scores: Floats, spam: bool) -> Mistakes:
    active, candidate = ((scores >= THRESHOLD) != spam).T
    kinds = active & candidate, candidate & ~active, active & ~candidate
    shared, worse, better = (int(kind.sum()) for kind in kinds)
    return Mistakes(len(scores), shared, worse, better, scores)
