"""Both filters' verdicts on the newer mail, against where people left it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from filterd.model.scoring import Model
from filterd.model.verdict import THRESHOLD
from filterd_training.audit.old_filters import OldFilter, Readings, find_old_filter
from filterd_training.audit.split import Split
from filterd_training.corpus import Example
from filterd_training.evaluation import interval
from filterd_training.progress import track
from filterd_training.retraining.promotion import Comparison, Mistakes, compare

# Of a difference in either direction.
SIGNIFICANCE = 0.05
CAVEAT = (
    "Mistakes that nobody noticed favour the old filter: a good message that it put in Junk, and"
    " that nobody took out, counts here as spam that it caught, and as a miss for filterd. Mail"
    " that it refused outright, and spam that people deleted, is not here at all."
)


@dataclass(frozen=True)
class Judged:
    example: Example
    score: float
    old: bool | None

    @property
    def is_wrong(self) -> bool:
        return (self.score >= THRESHOLD) != self.example.spam

    @property
    def old_is_wrong(self) -> bool:
        return self.old is not None and self.old != self.example.spam


@dataclass(frozen=True)
class Rate:
    count: int
    total: int

    @property
    def share(self) -> float:
        return self.count / (self.total or 1)

    @property
    def interval(self) -> tuple[float, float]:
        return interval(self.count, self.total)


@dataclass(frozen=True)
class Findings:
    """With an old filter, `judged` is the mail that has a verdict from it: `unmarked` has none."""

    split: Split
    old_filter: OldFilter | None
    judged: list[Judged]
    unmarked: int

    @cached_property
    def comparison(self) -> Comparison:
        scores = ((j.example.spam, THRESHOLD * bool(j.old), j.score) for j in self.judged)
        return compare("the newer mail", scores)

    @property
    def rates(self) -> dict[str, tuple[Rate, Rate]]:
        """Each filter's false positives, and its missed spam."""
        ham, spam = self.comparison.ham, self.comparison.spam
        rates = {
            "filterd": (Rate(ham.candidate, ham.messages), Rate(spam.candidate, spam.messages))
        }
        if self.old_filter:
            old = Rate(ham.active, ham.messages), Rate(spam.active, spam.messages)
            rates[self.old_filter.name] = old
        return rates

    def conclusions(self) -> Iterator[str]:
        if not self.old_filter:
            yield "No other filter's verdicts were found in this mail, so filterd stands alone."
            return
        name = self.old_filter.name
        yield _conclusion(self.comparison.ham, "junked", "good messages", name)
        yield _conclusion(self.comparison.spam, "missed", "spam messages", name)


def judge(
    split: Split, model: Model, readings: Mapping[str, Readings], wanted: str | None
) -> Findings:
    """`readings` is by each message's origin."""
    newer = split.newer.examples
    old = find_old_filter([readings[example.origin] for example in newer], wanted)
    judged = [
        Judged(e, model.judge(e.message).score, old.verdict(readings[e.origin]) if old else None)
        for e in track(newer, "Scoring")
    ]
    marked = [one for one in judged if not old or one.old is not None]
    return Findings(split, old, marked, len(judged) - len(marked))


def _conclusion(mistakes: Mistakes, verb: str, kind: str, old: str) -> str:
    if mistakes.worse == mistakes.better:
        answer = "a draw"
    elif 2 * mistakes.chance >= SIGNIFICANCE:
        answer = "a difference that could be chance"
    else:
        answer = f"{'filterd' if mistakes.better > mistakes.worse else old} does better"
    return (
        f"Of {mistakes.messages:,} {kind}, filterd would have {verb} {mistakes.candidate:,}, and"
        f" {old} {verb} {mistakes.active:,}: {answer}."
    )
