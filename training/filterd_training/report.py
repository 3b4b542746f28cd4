"""The lines that `fit` and `eval` end with."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from filterd.feedback.labels import LABELS
from filterd.model.scoring import Description
from filterd_training.corpus import Corpus, Example
from filterd_training.evaluation import Evaluation, interval
from filterd_training.figures import FALSE_POSITIVE_RATES, Figure, caught_name

_SOURCES_SHOWN = 20
_SUBJECT_CHARACTERS = 50
_TITLES = {"precision": "precision", "recall": "recall", "f1": "F1", "one_minus_auc": "1-AUC"} | {
    caught_name(rate): f"caught at {rate * 100:g}%" for rate in FALSE_POSITIVE_RATES
}


def sources(title: str, corpus: Corpus) -> Iterator[str]:
    ham, spam = map(corpus.count, LABELS)
    yield f"{title} {ham:,} ham and {spam:,} spam:"
    counts = Counter((example.label, example.source) for example in corpus.examples)
    for (label, source), count in sorted(counts.most_common(_SOURCES_SHOWN)):
        yield f"  {count:7,} {label:4}  {source}"
    if len(counts) > _SOURCES_SHOWN:
        yield f"  and mail from {len(counts) - _SOURCES_SHOWN:,} more paths"


def skipped(corpus: Corpus) -> Iterator[str]:
    yield f"Skipped {len(corpus.skipped):,}:" if corpus.skipped else "Skipped nothing."
    examples = {item.reason: item.origin for item in reversed(corpus.skipped)}
    for reason, count in Counter(item.reason for item in corpus.skipped).most_common():
        yield f"  {count:7,} {reason}{', such as' if count > 1 else ':'} {examples[reason]}"


def figures(result: Evaluation) -> Iterator[str]:
    if result.ham:
        yield f"  false positives  {_rate(result.false_positives, result.ham)}"
    if result.spam:
        yield f"  spam caught      {_rate(result.caught, result.spam)}"
    if result.one_minus_auc is not None:
        yield f"  1-AUC            {result.one_minus_auc:.3%} (lower is better)"


def measured(result: Evaluation, found: dict[str, Figure]) -> Iterator[str]:
    yield f"{'as ham':>26}{'as spam':>10}"
    yield f"  really ham {result.ham - result.false_positives:13,}{result.false_positives:10,}"
    yield f"  really spam{result.false_negatives:13,}{result.caught:10,}"
    yield from figures(replace(result, one_minus_auc=None))
    for name, title in _TITLES.items():
        if name in found:
            digits = 3 if name == "one_minus_auc" else 2
            value, low, high = (f"{each:.{digits}%}" for each in found[name])
            yield f"  {title:16} {value} (95% interval {low} to {high})"


def mistakes(worst: Sequence[tuple[Example, float]]) -> Iterator[str]:
    if worst:
        yield "The worst mistakes (filterd explain says why):"
    for example, score in worst:
        yield f"  {example.label:4} scored {score:5.1f}  {_named(example)}"


def blend(description: Description) -> Iterator[str]:
    if shares := [f"{share:.0%} {name}" for name, share in description.blend.items() if share]:
        yield f"The model is a blend: {', '.join(shares)}."


def caution(result: Evaluation, budget: float) -> Iterator[str]:
    """How sure the estimate of false positives is."""
    aim = f"The threshold aims at {budget * 100:.3g}% false positives."
    low, high = interval(result.false_positives, result.ham)
    if high <= budget:
        yield f"{aim} On mail like this, that holds with 95% confidence."
    elif low > budget:
        yield (
            f"{aim} It missed that here, as it does when ham of a new kind arrives or spam lies"
            " among the ham. A lower --max-false-positive-rate raises it."
        )
    else:
        # With no mistake among this many, the rate is within the budget at 95% confidence.
        needed = math.ceil(3 / budget) if budget else 0
        more = f" It takes at least {needed:,} ham to show the aim." if needed > result.ham else ""
        yield f"{aim} {result.ham:,} ham show only that the rate is under {high:.2%}.{more}"


def mislabelled(suspects: Sequence[Example]) -> Iterator[str]:
    if suspects:
        yield f"{len(suspects):,} may be mislabelled. If so, move them and train again:"
    for example in suspects[:_SOURCES_SHOWN]:
        other = LABELS[not example.spam]
        yield f"  {example.label} that looks like {other}: {_named(example)}"
    if len(suspects) > _SOURCES_SHOWN:
        yield f"  and {len(suspects) - _SOURCES_SHOWN:,} more"


def _named(example: Example) -> str:
    return f'{example.origin}  "{example.gist.opening[:_SUBJECT_CHARACTERS]}"'


def _rate(count: int, total: int) -> str:
    low, high = interval(count, total)
    return f"{count:,} of {total:,} = {count / total:.2%} (95% interval {low:.2%} to {high:.2%})"
