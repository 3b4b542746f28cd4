"""The comparison as one HTML page that needs no other file."""

from collections.abc import Sequence

import numpy as np

from filterd_training.corpus import Example
from filterd_training.lab import plots, summary
from filterd_training.lab.ranking import Result
from filterd_training.lab.splits import share_of
from filterd_training.lab.trials import Bench, Task, Trial
from filterd_training.pages import rendering

_PLOTTED, _CURVES, _MISTAKES = 6, 4, 10
_SHARES = 0.05, 0.2, 0.5


def render(
    bench: Bench,
    results: Sequence[Result],
    notes: Sequence[str],
    texts: Sequence[str],
    command: str | None,
) -> bytes:
    shown = _varied(results)
    messages = [example.message for example in bench.examples]
    networks = [result for result in results if result.trial.losses]
    return rendering.render(
        "filterd_training.lab",
        "compare.html",
        best=results[0],
        results=results,
        notes=notes,
        command=command,
        ranking=summary.ranked_table(results),
        verdicts=[(text, summary.verdict_table(results, at)) for at, text in enumerate(texts)],
        mail=plots.balance_and_lengths(messages, bench.spam),
        clouds=plots.word_clouds(messages, bench.spam),
        roc=plots.roc_curves(shown[:_PLOTTED], bench.spam),
        learning=plots.learning_curves(_learning_curves(bench, shown[:_CURVES]), bench.spam),
        losses=plots.losses(networks) if networks else None,
        mistakes={
            "Good mail called spam": _worst(bench, results[0].trial, spam=False),
            "Spam called good mail": _worst(bench, results[0].trial, spam=True),
        },
    )


def _varied(results: Sequence[Result]) -> list[Result]:
    """The best of each recipe comes first: one recipe's learners draw much the same curve."""
    leaders = {result.trial.recipe.name: result.name for result in reversed(results)}
    return sorted(results, key=lambda result: result.name not in leaders.values())


def _learning_curves(bench: Bench, results: Sequence[Result]) -> dict[str, list[Trial]]:
    tasks = [
        Task(trial.recipe, [trial.learner], share_of(trial.split, bench.spam, share))
        for trial in (result.trial for result in results)
        for share in _SHARES
    ]
    trials = iter(bench.run(tasks, "Drawing learning curves"))
    curves = {each.name: [*(next(trials) for _ in _SHARES), each.trial] for each in results}
    return {name: [each for each in own if not each.failure] for name, own in curves.items()}


def _worst(bench: Bench, trial: Trial, spam: bool) -> list[tuple[float, Example]]:
    """The surest mistakes on one class."""
    order = np.argsort(trial.margins if spam else -trial.margins, kind="stable")
    judged = [(trial.margins[at], bench.examples[trial.split.test[at]]) for at in order]
    return [each for each in judged if each[1].spam == spam != (each[0] > 0)][:_MISTAKES]
