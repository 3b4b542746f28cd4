"""Fit a candidate, and set it beside the active model on mail that neither had seen."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from filterd.feedback.labels import LABELS
from filterd.model.file import encode_model
from filterd.model.scoring import STARTER_LEARNER, Model
from filterd.model.verdict import THRESHOLD
from filterd_training.corpus import Corpus, scores_of, without_duplicates
from filterd_training.fitting import LEAST_OF_EACH, Fitted
from filterd_training.method import Fit, Method
from filterd_training.retraining.lessons import Lesson, Lessons, Opinion, differing, lessons_of
from filterd_training.retraining.promotion import LEAST_JUDGES, MOST_BLUR, Comparison, compare
from filterd_training.retraining.reuse import Standing
from filterd_training.retraining.versions import Record

LEAST_TO_REPLACE_STARTER = 30
# In false-positive budgets. Ham that was flagged as it came is no anchor, so among the rest, the
# false positives that the budget allows would all look like a loss.
_ANCHORS_LEEWAY = 2


@dataclass(frozen=True)
class Candidate:
    """`offered` is in time order. `record` is the active model's.

    One that is `forced` builds on nothing: neither the last validation nor the anchors.
    """

    offered: Corpus
    active: Model
    opinion: Opinion
    method: Method
    record: Record | None
    forced: bool

    @cached_property
    def corpus(self) -> Corpus:
        return without_duplicates(self.offered)

    @cached_property
    def fitted(self) -> Fitted:
        return self._fit(None)

    @cached_property
    def changes(self) -> list[tuple[bool, float | None]]:
        """The labels that came or went, each with the active model's score."""
        before = self.record.lessons if self.record else {}
        now = lessons_of(self.offered, self.corpus)
        came = differing(now, before)
        new = {e.gist.digest: e for e in self.offered.examples if e.gist.digest in came}
        return [
            *((came[digest].spam, self.opinion.score(e)) for digest, e in new.items()),
            *((gone.spam, gone.score) for gone in differing(before, now).values()),
        ]

    @cached_property
    def reused(self) -> Standing | None:
        """The active model's validation, if it still stands."""
        standing = self.record.standing if self.record and not self.forced else None
        return standing and standing.after(self.changes)

    @property
    def has_reused(self) -> bool:
        """The fit validates afresh all the same if its features or members have changed."""
        return self.reused is not None and self.fitted.blend is self.reused.blend

    @property
    def standing(self) -> Standing | None:
        return self.reused if self.has_reused else Standing.afresh(self.fitted)

    @cached_property
    def lessons(self) -> Lessons:
        before = self.opinion if self.record and not self.forced else None
        return lessons_of(self.offered, self.corpus, self.fitted, before)

    @cached_property
    def encoded(self) -> tuple[str, bytes]:
        return encode_model(self.fitted.description, self.fitted.table)

    def comparisons(self) -> Iterator[Comparison]:
        """It must pass both, so that bad labels cannot vouch for what they taught."""
        if recent := self._on_recent_labels():
            yield recent
        yield self._on_settled_mail()

    def against_anchors(self) -> Comparison | None:
        """Each message's score when it was first learnt, which no promotion moves.

        So losses that are each too small to count add up here. None while the active model's own
        scores are the anchors.
        """
        if all(then.first is None for then, _own in self._settled):
            return None
        judged = [
            (then.spam, anchor, own)
            for then, own in self._settled
            if (anchor := then.anchor) is not None
        ]
        return replace(
            compare("the earlier mail, over several retrainings", judged),
            rival="each message's first score",
            leeway=_ANCHORS_LEEWAY * self.method.budget,
            blur=MOST_BLUR,
        )

    @cached_property
    def _fit(self) -> Fit:
        reused, active = self.reused, self.active.description
        earlier = reused.earlier(self.corpus, self.opinion, active) if reused else None
        return self.method.prepare(self.corpus, earlier)

    def _on_recent_labels(self) -> Comparison | None:
        """The newer half of what the active model never saw, kept from a trial fit."""
        fresh = [e for e in self.corpus.examples if e.confirmed and not self.opinion.lesson(e)]
        judges = fresh[len(fresh) // 2 :]
        held_out = {example.gist.content for example in judges}
        rest = np.array([example.gist.content not in held_out for example in self.corpus.examples])
        confirmed = Corpus([e for e in compress(self.corpus.examples, rest) if e.confirmed])
        if len(judges) < LEAST_JUDGES or confirmed.rarer < LEAST_OF_EACH:
            return None
        trial = scores_of(judges, self._fit(rest).model)
        return compare(
            "the newest labels",
            ((e.spam, self.opinion.score(e), own) for e, own in zip(judges, trial, strict=True)),
        )

    def _on_settled_mail(self) -> Comparison:
        """What the active model learnt, under the labels that it learnt, whatever is said now.

        Each model's score comes from the round of its validation that held the message out. While
        that is reused, only the threshold differs, which the new labels have a say in.
        """
        return compare(
            "held-out parts of the earlier mail",
            ((then.spam, then.score, own) for then, own in self._settled if then.score is not None),
        )

    @cached_property
    def _settled(self) -> list[tuple[Lesson, float]]:
        """The active model's validated lessons, each with the candidate's score of that message."""
        settled, unvalidated = [], []
        for example in {e.gist.content: e for e in self.offered.examples}.values():
            then, now = self.opinion.lesson(example), self.lessons.get(example.gist.digest)
            if then is None or then.score is None:
                continue
            if now is None or now.score is None:
                unvalidated.append((then, example))
            else:
                settled.append((then, now.score))
        scores = scores_of([example for _then, example in unvalidated], self.fitted.model)
        return settled + [(then, own) for (then, _e), own in zip(unvalidated, scores, strict=True)]

    def shortage(self, limit: int) -> str | None:
        """Why there is too little mail. A paired test cannot see what is no longer there."""
        if self.active.learner == STARTER_LEARNER:
            # Reports alone are all of mistakes, and show nothing of ordinary good mail.
            confirmed = [example for example in self.corpus.examples if example.confirmed]
            spam = sum(example.spam for example in confirmed)
            ham = sum(not e.spam and self.opinion.score(e) < THRESHOLD for e in confirmed)
            if min(ham, spam) >= LEAST_TO_REPLACE_STARTER:
                return None
            return (
                f"{spam:,} spam and {ham:,} ordinary good messages are labelled, and it takes"
                f" {LEAST_TO_REPLACE_STARTER} of each to replace the starter"
            )
        for label in LABELS:
            now, before = self.corpus.count(label), self.active.description.data.get(label, 0)
            if 2 * now < min(before, limit // 4):
                return f"only {now:,} {label} was found, where the active model had {before:,}"
        return None
