"""The lines that `fit` and `eval` end with."""

from collections import Counter
from collections.abc import Iterator

from filterd_training.calibration import DEFAULT_BUDGET
from filterd_training.corpus import LABELS, Corpus
from filterd_training.evaluation import Evaluation, interval

_SOURCES_SHOWN = 20
# With no mistake among this many, the rate is within the budget at 95% confidence.
_HAM_TO_SHOW_BUDGET = round(3 / DEFAULT_BUDGET)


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


def caution(result: Evaluation) -> Iterator[str]:
    if result.ham < _HAM_TO_SHOW_BUDGET:
        yield (
            f"The threshold aims at {DEFAULT_BUDGET:.1%} false positives."
            f" It takes about {_HAM_TO_SHOW_BUDGET:,} ham to show that."
        )


def _rate(count: int, total: int) -> str:
    low, high = interval(count, total)
    return f"{count:,} of {total:,} = {count / total:.2%} (95% interval {low:.2%} to {high:.2%})"
