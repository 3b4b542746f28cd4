"""What the order of the mail in time means for training: folds, weights, and the shared period."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from filterd_training.arrays import Floats, Labels
from filterd_training.corpus import Example

FOLDS = 5
UNVALIDATED = -1
# The period starts here among each class's times, so that a few stray dates do not stretch it.
_STRAY = 0.05
_MOST_BOOST = 10
_OLDEST_WEIGHT = 0.5


@dataclass(frozen=True)
class Timeline:
    """`recent` marks mail from the period that both classes cover."""

    folds: NDArray[np.intp]
    weights: Floats
    recent: Labels


def make_timeline(examples: Sequence[Example], among: Labels | None = None) -> Timeline:
    """The examples are in time order. Those not `among` the marked get no fold and no weight."""
    among = np.ones(len(examples), bool) if among is None else among
    folds, weights = np.full(len(among), UNVALIDATED), np.zeros(len(among))
    recent = np.zeros(len(among), bool)
    folds[among], weights[among], recent[among] = _arrange(list(compress(examples, among)))
    return Timeline(folds, weights, recent)


def _arrange(examples: Sequence[Example]) -> tuple[NDArray[np.intp], Floats, Labels]:
    spam = np.array([example.spam for example in examples])
    confirmed = np.array([example.confirmed for example in examples])
    weights = np.array([example.weight for example in examples])
    recent = _shared_period(np.array([example.received for example in examples], float), spam)
    count = min(FOLDS, int((confirmed & spam).sum()), int((confirmed & ~spam).sum()))
    folds = np.full(len(spam), UNVALIDATED)
    for members in (spam, ~spam):
        weights[members] *= np.geomspace(_OLDEST_WEIGHT, 1, members.sum())
        old, new = weights[members & ~recent].sum(), weights[members & recent].sum()
        weights[members & recent] *= np.clip(old / (new or 1), 1, _MOST_BOOST)
        # Cut in order: a random cut would share out each spam campaign. Each fold gets a stretch
        # of the shared period, or the one that held it all would be judged without it.
        eras = [members & recent, members & ~recent]
        for era in eras if old > new and (eras[0] & confirmed).sum() >= count else [members]:
            cut = np.flatnonzero(era & confirmed)
            folds[cut] = np.arange(len(cut)) * count // max(len(cut), 1)
    return folds, weights, recent


def _shared_period(times: Floats, spam: Labels) -> Labels:
    known = [times[members & ~np.isnan(times)] for members in (spam, ~spam)]
    if not all(map(len, known)):
        return np.ones(len(spam), bool)
    start = max(np.quantile(each, _STRAY) for each in known)
    recent: Labels = times >= start
    return recent
