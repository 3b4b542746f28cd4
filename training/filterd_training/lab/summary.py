"""A comparison in words and figures, for the terminal, the JSON and the report alike."""

import shlex
from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from filterd_training.lab.ranking import Result
from filterd_training.lab.trials import Trial
from filterd_training.table_flags import layout_from

Table = list[list[str]]
_SETTINGS = "max_false_positive_rate", "trusted_authserv_id", "config"
_LEFT_ALIGNED = ("recipe", "learner")


def ranked_table(results: Sequence[Result]) -> Table:
    heads = "#|recipe|learner|accuracy|95%|precision|recall|F1|1-AUC|caught|95%|train|score|size"
    table = [[*heads.split("|"), "servable"]]
    for place, result in enumerate(results, 1):
        figures = result.figures
        spans = {name: f"{100 * a:.1f}-{100 * b:.1f}" for name, (a, b) in result.intervals.items()}
        table.append(
            [
                str(place),
                result.trial.recipe.name,
                result.trial.learner,
                f"{figures.accuracy:.2%}",
                spans["accuracy"],
                *(f"{rate:.1%}" for rate in (figures.precision, figures.recall, figures.f1)),
                f"{figures.one_minus_auc:.2%}",
                f"{figures.caught:.1%}",
                spans["caught"],
                f"{figures.train_seconds:.1f} s",
                f"{figures.score_seconds * 1000:.2f} ms",
                f"{figures.size_bytes / 1e6:.1f} MB",
                "yes" if result.servable else "no",
            ]
        )
    return table


def verdict_table(results: Sequence[Result], text: int) -> Table:
    table = [["recipe", "learner", "verdict", "score"]]
    for trial in (result.trial for result in results):
        margin = trial.text_margins[text]
        verdict = "spam" if margin > 0 else "ham"
        table.append([trial.recipe.name, trial.learner, verdict, f"{margin:+.3g}"])
    return table


def aligned(table: Table) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    pads = [str.ljust if head in _LEFT_ALIGNED else str.rjust for head in table[0]]
    for row in table:
        yield "  ".join(
            pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True)
        )


def legend(budget: float) -> list[str]:
    return [
        "Accuracy, precision, recall and F1 are at each learner's own cut.",
        f"Caught is the spam that outscores all but {100 * budget:g}% of the test ham:"
        " the daemon's threshold aims there.",
        "Times are CPU, for all of training and for scoring one message.",
    ]


def left_out(trials: Sequence[Trial]) -> Iterator[str]:
    names: dict[str, dict[str, None]] = {}
    for trial in trials:
        if trial.failure:
            names.setdefault(trial.failure, {})[f"{trial.recipe.name} / {trial.learner}"] = None
    for failure, candidates in names.items():
        yield f"Left out {', '.join(candidates)}: {failure}."


def record(place: int, result: Result, texts: Sequence[str]) -> dict[str, object]:
    trial = result.trial
    verdicts = [
        {"text": text, "spam": margin > 0, "score": margin}
        for text, margin in zip(texts, trial.text_margins.tolist(), strict=True)
    ]
    return {
        "rank": place,
        "recipe": trial.recipe.name,
        "learner": trial.learner,
        **asdict(result.figures),
        "intervals": result.intervals,
        "servable": result.servable,
        "texts": verdicts,
    }


def fit_command(results: Sequence[Result], arguments: Namespace) -> str | None:
    """It trains the best candidate that the daemon can serve, on the same mail."""
    best = next((result.trial for result in results if result.servable), None)
    if best is None:
        return None
    given = {name: getattr(arguments, name) for name in ("ham", "spam", "data")}
    given |= asdict(layout_from(arguments))
    given |= {name: getattr(arguments, name) for name in _SETTINGS}
    given |= {"recipe": best.recipe.name, "learner": best.learner}
    words = ["filterd-train", "fit"]
    for name, values in given.items():
        flag = f"--{name.replace('_', '-')}"
        for value in values if isinstance(values, list | tuple) else [values] if values else []:
            text = "tab" if value == "\t" else str(value)
            words += [f"{flag}={text}"] if text.startswith("-") else [flag, text]
    return shlex.join(words)
