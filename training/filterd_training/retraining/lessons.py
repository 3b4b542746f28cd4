"""What a model learnt, and what it would have said of each message had it not learnt it."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from filterd.model.scoring import Model
from filterd.model.verdict import THRESHOLD
from filterd_training.corpus import Corpus, Example, scores_of

if TYPE_CHECKING:  # A rollback should not wait for SciPy to load.
    from filterd_training.fitting import Fitted


class Lesson(Struct, frozen=True, array_like=True, gc=False):
    """`score` is from the round of validation that left it out, if one did.

    `pulls` are the members', for the next fit to start from. Most mail has none.

    `first` is the score that the message had when this label came, unless that was in this very
    fit. The label is `disputed` if the model of that time said the opposite.
    """

    spam: bool
    confirmed: bool
    score: float | None = None
    pulls: tuple[float, ...] = ()
    first: float | None = None
    disputed: bool = False

    @property
    def first_score(self) -> float | None:
        return self.score if self.first is None else self.first

    @property
    def anchor(self) -> float | None:
        """The score that later models answer to. A disputed label may be wrong, so judges none."""
        return None if self.disputed else self.first_score


# By the digest of the message's content.
Lessons = dict[str, Lesson]


def lessons_of(
    offered: Corpus, learnt: Corpus, fitted: Fitted | None = None, before: Opinion | None = None
) -> Lessons:
    """`learnt` is `offered` without its duplicates. Every copy shares the one lesson.

    Without the opinion of the model `before`, every label is taken on trust and anchored anew.
    """
    count = len(learnt.examples)
    scores = fitted.unseen_scores.tolist() if fitted else [math.nan] * count
    pulls = fitted.pulls.round(3).tolist() if fitted and fitted.pulls is not None else [()] * count
    by_content = {
        example.gist.content: Lesson(
            example.spam,
            example.confirmed,
            None if math.isnan(score) else score,
            tuple(own) if any(own) else (),
            *(before.history(example) if before else ()),
        )
        for example, score, own in zip(learnt.examples, scores, pulls, strict=True)
    }
    pairs = (
        (example.gist.digest, by_content.get(example.gist.content)) for example in offered.examples
    )
    return {digest: lesson for digest, lesson in pairs if lesson}


def differing(lessons: Lessons, others: Lessons) -> Lessons:
    """The lessons that the others lack, or label otherwise."""
    return {
        digest: one
        for digest, one in lessons.items()
        if not (other := others.get(digest))
        or (one.spam, one.confirmed) != (other.spam, other.confirmed)
    }


def labels_in(lessons: Lessons) -> set[tuple[str, bool]]:
    return {(digest, lesson.spam) for digest, lesson in lessons.items()}


class Opinion:
    """A model's scores, unflattered: on mail that it learnt, they are those from validation."""

    def __init__(self, model: Model, lessons: Lessons, examples: Sequence[Example]) -> None:
        self._learnt = {
            e.gist.content: lessons[e.gist.digest] for e in examples if e.gist.digest in lessons
        }
        self._scores = {c: one.score for c, one in self._learnt.items() if one.score is not None}
        # Of duplicates, the first stands for all.
        rest = {e.gist.content: e for e in reversed(examples) if e.gist.content not in self._scores}
        self._scores.update(zip(rest, scores_of(list(rest.values()), model), strict=True))

    def lesson(self, example: Example) -> Lesson | None:
        return self._learnt.get(example.gist.content)

    def score(self, example: Example) -> float:
        return self._scores[example.gist.content]

    def is_news(self, example: Example) -> bool:
        lesson = self.lesson(example)
        return lesson is None or lesson.spam != example.spam

    def history(self, example: Example) -> tuple[float | None, bool]:
        """`first` and `disputed`, for the next model's lesson."""
        lesson = self.lesson(example)
        if lesson and lesson.spam == example.spam:
            return lesson.first_score, lesson.disputed
        score = self.score(example)
        return (score, True) if (score >= THRESHOLD) != example.spam else (None, False)
