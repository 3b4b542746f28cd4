"""Name the reporters and the labels that the candidate had, and a model disputed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import filterfalse

from filterd.model.verdict import THRESHOLD
from filterd_training.corpus import Example
from filterd_training.retraining.lessons import Opinion
from filterd_training.sources.shelves import STORE

_SUSPECTS_SHOWN = 10
_LABELS_SHOWN = 5


@dataclass(frozen=True)
class Suspect:
    """`labels` has the least believable first, each with the score that disputed it."""

    name: str
    labels: list[tuple[float, Example]]


@dataclass(frozen=True)
class Blame:
    """Those behind the new labels, and behind the labels that earlier retrainings took in."""

    new: list[Suspect]
    earlier: list[Suspect]

    def names(self) -> list[str]:
        suspects = sorted([*self.new, *self.earlier], key=_weight, reverse=True)
        return list(dict.fromkeys(suspect.name for suspect in suspects))

    def describe(self) -> Iterator[str]:
        if self.new:
            yield "New labels that the active model disputes, with its scores:"
            yield from _describe(self.new)
        if self.earlier:
            yield "The active model has learnt these, which were disputed when they came:"
            yield from _describe(self.earlier)
        if self.new or self.earlier:
            yield (
                "Take wrong labels back with `filterd forget --reporter NAME`, `--operator` or"
                " `--id ID`, move misfiled mail, and retrain. If they are right, run"
                " `filterd-train retrain --force`."
            )
        else:
            yield (
                "The active model disputes no new label. Has mail gone from the folders?"
                " If they are as they should be, run `filterd-train retrain --force`."
            )


def find_blame(learnt: list[Example], opinion: Opinion, is_worn: bool) -> Blame:
    """If the model `is_worn` by several retrainings, the labels that those took in count too."""
    new = _suspects(filter(opinion.is_news, learnt), opinion)
    return Blame(new, _suspects(filterfalse(opinion.is_news, learnt), opinion) if is_worn else [])


def _suspects(examples: Iterable[Example], opinion: Opinion) -> list[Suspect]:
    """Those whose labels lie farthest from the scores, in sum, come first."""
    disputed = defaultdict(list)
    for example in examples:
        score, is_disputed = opinion.history(example)
        if is_disputed and score is not None:
            own = "the operator" if example.source == STORE else f"the folder {example.source}"
            for name in example.reporters or [own]:
                disputed[name].append((score, example))
    suspects = [
        Suspect(name, sorted(labels, key=_surprise, reverse=True))
        for name, labels in disputed.items()
    ]
    return sorted(suspects, key=_weight, reverse=True)


def _describe(suspects: list[Suspect]) -> Iterator[str]:
    for suspect in suspects[:_SUSPECTS_SHOWN]:
        spam = sum(example.spam for _score, example in suspect.labels)
        yield f"  {suspect.name}: {spam:,} as spam and {len(suspect.labels) - spam:,} as ham"
        for score, example in suspect.labels[:_LABELS_SHOWN]:
            yield f"    {example.label:4} {score:6.1f}  {example.origin}  {example.gist.opening}"
    if len(suspects) > _SUSPECTS_SHOWN:
        yield f"  and {len(suspects) - _SUSPECTS_SHOWN:,} more reporters"


def _weight(suspect: Suspect) -> float:
    return sum(map(_surprise, suspect.labels))


def _surprise(label: tuple[float, Example]) -> float:
    return abs(label[0] - THRESHOLD)
