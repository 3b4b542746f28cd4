"""While little has changed, the last validation is still true, and a retraining builds on it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from filterd.feedback.labels import LABELS
from filterd.model.scoring import Description
from filterd.model.verdict import CERTAIN, THRESHOLD
from filterd_training.blending import Blend, Earlier
from filterd_training.corpus import Corpus
from filterd_training.edition import edition
from filterd_training.retraining.lessons import Opinion

if TYPE_CHECKING:
    from filterd_training.fitting import Fitted

# Since the last validation: the labels that came or went, as a share of their class.
MOST_CHANGED = 0.05
# Those among them that the active model disputed, of ham and of spam, as a share of the rarer
# class. Spam that is called ham lifts the threshold, and so does harm much sooner.
MOST_DISPUTED = 0.0025, 0.015


class Standing(Struct, frozen=True):
    """The last validation, and what has changed since. Pairs are of ham and spam."""

    edition: str
    blend: Blend
    validated: tuple[int, int]
    changed: tuple[int, int] = (0, 0)
    disputed: tuple[int, int] = (0, 0)

    @classmethod
    def afresh(cls, fitted: Fitted) -> Standing | None:
        ham, spam = (fitted.description.data[label] for label in LABELS)
        return cls(edition(), fitted.blend, (ham, spam)) if fitted.blend else None

    def after(self, changes: Sequence[tuple[bool, float | None]]) -> Standing | None:
        """Each is a label that came or went, with the active model's score. None if too many."""
        changed, disputed = list(self.changed), list(self.disputed)
        for spam, score in changes:
            changed[spam] += 1
            disputed[spam] += score is not None and (score >= THRESHOLD) != spam
        is_near = all(
            changed[label] <= MOST_CHANGED * self.validated[label]
            and disputed[label] <= MOST_DISPUTED[label] * min(self.validated)
            for label in (0, 1)
        )
        if not is_near or self.edition != edition():
            return None
        return replace(self, changed=tuple(changed), disputed=tuple(disputed))

    def earlier(self, corpus: Corpus, opinion: Opinion, active: Description) -> Earlier:
        """The active model had not seen the new mail, so its scores of that are as good.

        GTUBE's fixed score says nothing of a margin, and would bend the calibration.
        """
        scores = np.full(len(corpus.examples), np.nan)
        pulls = np.zeros((len(scores), len(self.blend.factors) - 1))
        for row, example in enumerate(corpus.examples):
            lesson = opinion.lesson(example)
            is_judge = lesson.score is not None if lesson else not example.gist.is_gtube
            if example.confirmed and is_judge:
                scores[row] = opinion.score(example)
            if lesson and lesson.pulls and lesson.spam == example.spam:
                pulls[row] = lesson.pulls
        calibration = active.calibration
        unit = (calibration.certain - calibration.threshold) / (CERTAIN - THRESHOLD)
        margins = calibration.threshold + (scores - THRESHOLD) * unit
        return Earlier(active.recipe.blocks, self.blend, margins, pulls)
