"""Name the reporters and the labels that the candidate had, and the active model disputes."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from filterd.model.verdict import THRESHOLD
from filterd_training.corpus import Example
from filterd_training.retraining.lessons import Opinion
from filterd_training.sources.shelves import STORE

_SUSPECTS_SHOWN = 10
_LABELS_SHOWN = 5


@dataclass(frozen=True)
class Suspect:
    """`labels` has the least believable first, each with the active model's score."""

    name: str
    labels: list[tuple[float, Example]]


def find_suspects(learnt: list[Example], opinion: Opinion) -> list[Suspect]:
    """Those whose labels lie farthest from the active model's scores, in sum, come first."""
    disputed = defaultdict(list)
    for example in filter(opinion.is_news, learnt):
        score = opinion.score(example)
        if (score >= THRESHOLD) != example.spam:
            own = "the operator" if example.source == STORE else f"the folder {example.source}"
            for name in example.reporters or [own]:
                disputed[name].append((score, example))
    suspects = [
        Suspect(name, sorted(labels, key=_surprise, reverse=True))
        for name, labels in disputed.items()
    ]
    return sorted(suspects, key=lambda one: sum(map(_surprise, one.labels)), reverse=True)


def describe_suspects(suspects: list[Suspect]) -> Iterator[str]:
    if not suspects:
        yield "The active model disputes no new label. Has mail gone from the folders?"
        return
    yield "New labels that the active model disputes, with its scores:"
    for suspect in suspects[:_SUSPECTS_SHOWN]:
        spam = sum(example.spam for _score, example in suspect.labels)
        yield f"  {suspect.name}: {spam:,} as spam and {len(suspect.labels) - spam:,} as ham"
        for score, example in suspect.labels[:_LABELS_SHOWN]:
            yield f"    {example.label:4} {score:6.1f}  {example.origin}  {example.gist.opening}"
    if len(suspects) > _SUSPECTS_SHOWN:
        yield f"  and {len(suspects) - _SUSPECTS_SHOWN:,} more reporters"
    yield (
        "Take wrong labels back with `filterd forget --reporter NAME`, `--operator` or `--id ID`,"
        " and move misfiled mail. If they are right, run `filterd-train retrain --force`."
    )


def _surprise(label: tuple[float, Example]) -> float:
    return abs(label[0] - THRESHOLD)
