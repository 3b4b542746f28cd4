"""What a model learnt, and what it would have said of each message had it not learnt it."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from filterd.model.scoring import Model
from filterd_training.corpus import Corpus, Example
from filterd_training.progress import track

if TYPE_CHECKING:  # A rollback should not wait for scikit-learn to load.
    from filterd_training.fitting import Fitted


class Lesson(Struct, frozen=True, array_like=True):
    """`score` is from the round of validation that left it out, if one did."""

    spam: bool
    confirmed: bool
    score: float | None = None


# By the digest of the message's content.
Lessons = dict[str, Lesson]


def lessons_of(offered: Corpus, learnt: Corpus, fitted: "Fitted | None" = None) -> Lessons:
    """`learnt` is `offered` without its duplicates. Every copy shares the one lesson."""
    scores = fitted.unseen_scores.tolist() if fitted else [math.nan] * len(learnt.examples)
    by_content = {
        example.content: Lesson(
            example.spam, example.confirmed, None if math.isnan(score) else score
        )
        for example, score in zip(learnt.examples, scores, strict=True)
    }
    pairs = ((example.digest, by_content.get(example.content)) for example in offered.examples)
    return {digest: lesson for digest, lesson in pairs if lesson}


def labels_in(lessons: Lessons) -> set[tuple[str, bool]]:
    return {(digest, lesson.spam) for digest, lesson in lessons.items()}


class Opinion:
    """A model's scores, unflattered: on mail that it learnt, they are those from validation."""

    def __init__(self, model: Model, lessons: Lessons, examples: Sequence[Example]) -> None:
        self._learnt = {e.content: lessons[e.digest] for e in examples if e.digest in lessons}
        self._scores: dict[object, float] = {}
        for example in track(examples, "Scoring"):
            if example.content not in self._scores:
                lesson = self.lesson(example)
                score = lesson.score if lesson else None
                fresh = model.judge(example.message).score if score is None else score
                self._scores[example.content] = fresh

    def lesson(self, example: Example) -> Lesson | None:
        return self._learnt.get(example.content)

    def score(self, example: Example) -> float:
        return self._scores[example.content]

    def is_news(self, example: Example) -> bool:
        lesson = self.lesson(example)
        return lesson is None or lesson.spam != example.spam
