"""While little has changed, the last validation is still true, and a retraining builds on it."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct

from filterd.feedback.labels import LABELS
from filterd.model.verdict import CERTAIN, THRESHOLD, Calibration
from filterd_training.blending import Blend, Earlier
from filterd_training.corpus import Corpus
from filterd_training.edition import edition
from filterd_training.retraining.lessons import Opinion

if TYPE_CHECKING:
    from filterd_training.fitting import Fitted

# Since the last validation: labels that came or went, as a share of their class, and those among
# them that the model of the day disputed, as a share of the rarer class.
MOST_CHANGED, MOST_DISPUTED = 0.05, 0.015


class Standing(Struct, frozen=True):
    """The last validation, and what has changed since. Pairs are of ham and spam."""

    edition: str
    blend: Blend
    validated: tuple[int, int]
    changed: tuple[int, int] = (0, 0)
    disputed: int = 0

    @classmethod
    def afresh(cls, fitted: "Fitted") -> "Standing | None":
        ham, spam = (fitted.description.data[label] for label in LABELS)
        return cls(edition(), fitted.blend, (ham, spam)) if fitted.blend else None

    def after(self, changes: Sequence[tuple[bool, float | None]]) -> "Standing | None":
        """Each is a label that came or went, with the active model's score. None if too many."""
        counts = Counter(spam for spam, _score in changes)
        changed = self.changed[0] + counts[False], self.changed[1] + counts[True]
        disputed = self.disputed + sum(
            score is not None and (score >= THRESHOLD) != spam for spam, score in changes
        )
        is_near = disputed <= MOST_DISPUTED * min(self.validated) and all(
            count <= MOST_CHANGED * size
            for count, size in zip(changed, self.validated, strict=True)
        )
        if not is_near or self.edition != edition():
            return None
        return Standing(self.edition, self.blend, self.validated, changed, disputed)

    def earlier(self, corpus: Corpus, opinion: Opinion, calibration: Calibration) -> Earlier:
        """The active model had not seen the new mail, so its scores of that are as good."""
        scores = np.full(len(corpus.examples), np.nan)
        pulls = np.zeros((len(scores), len(self.blend.factors) - 1))
        for row, example in enumerate(corpus.examples):
            lesson = opinion.lesson(example)
            if example.confirmed and (not lesson or lesson.score is not None):
                scores[row] = opinion.score(example)
            if lesson and lesson.pulls and lesson.spam == example.spam:
                pulls[row] = lesson.pulls
        unit = (calibration.certain - calibration.threshold) / (CERTAIN - THRESHOLD)
        margins = calibration.threshold + (scores - THRESHOLD) * unit
        return Earlier(self.blend, margins, pulls)
