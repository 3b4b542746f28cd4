"""`filterd status`: the dashboard's figures, at a terminal."""

import json
import time
from argparse import Namespace
from collections import Counter
from itertools import product
from typing import Any

import msgspec
from rich.console import Console
from rich.table import Table

from filterd.commands.label_flags import owned_state
from filterd.commands.traffic import listed, read_traffic, traffic_lines
from filterd.feedback.labels import LABELS, SOURCES
from filterd.feedback.overlay import load_overlay
from filterd.feedback.retraining import read_retraining
from filterd.feedback.store import open_store
from filterd.feedback.sweeping import LAST_SWEEP
from filterd.feedback.tally import Totals
from filterd.model.file import load_model
from filterd.server.settings import Settings, load_settings
from filterd.text import printable

Facts = dict[str, Any]


def run(arguments: Namespace) -> None:
    facts = _gather(load_settings(vars(arguments)))
    if arguments.json:
        print(json.dumps(facts))
        return
    for name, text in _summary(facts):
        print(printable(f"{name:11} {text}"))
    console = Console(markup=False, highlight=False, width=100)
    for table in (_matrix(facts["all"]), _rates({"all": facts["all"], **facts["models"]})):
        print()
        console.print(table)
    print(
        "\nErrors are lower bounds: a mistake that nobody noticed counts as right, or not at all."
    )
    if not facts["last_sweep"]:
        print("People report only mistakes, so the rates look too bad until filterd sweep has run.")


def _gather(settings: Settings) -> Facts:
    state = owned_state(settings)
    path = settings.model or state.model_in_force()
    model = load_model(path)
    with open_store(state.labels) as store:
        totals, swept_at = store.totals(), store.time_of(LAST_SWEEP)
    return {
        "state": str(state.root),
        "model": {"id": model.id, "learner": model.learner, "time": int(path.stat().st_mtime)},
        "labels": {
            source: sum(totals.sources[source, label] for label in LABELS) for source in SOURCES
        },
        "overlay": load_overlay(state.overlay_with(settings.model)).sizes,
        "last_sweep": swept_at,
        "last_retraining": msgspec.to_builtins(read_retraining(state.retraining)),
        "traffic": settings.metrics and read_traffic(settings.metrics),
        "all": _figures(totals, totals.models),
        "models": {name: _figures(totals, [name]) for name in totals.models},
    }


def _figures(totals: Totals, models: list[str]) -> Facts:
    cells = Counter[tuple[str, str]]()
    for cell, messages in totals.confusion.items():
        cells[cell.predicted, cell.actual] += messages * (cell.model in models)
    kept, missed, flagged, caught = (cells[key] for key in product(LABELS, LABELS))
    judged = sum(totals.delivered[model] for model in models)
    return {
        "true_negatives": kept,
        "false_negatives": missed,
        "false_positives": flagged,
        "true_positives": caught,
        "judged": judged,
        "labelled": cells.total(),
        "coverage": _share(cells.total(), judged),
        "false_positive_rate": _share(flagged, flagged + kept),
        "precision": _share(caught, caught + flagged),
        "recall": _share(caught, caught + missed),
    }


def _share(part: int, whole: int) -> float | None:
    # Other hosts' mail is labelled here too, but was not judged here.
    return part / whole if part <= whole > 0 else None


def _summary(facts: Facts) -> list[tuple[str, str]]:
    model, retraining = facts["model"], facts["last_retraining"]
    outcome = f", {retraining['outcome']}: {retraining['reason']}" if retraining["time"] else ""
    return [
        ("state", facts["state"]),
        ("model", f"{model['id']} ({model['learner']}), of {_when(model['time'])}"),
        ("retraining", _when(retraining["time"]) + outcome),
        ("sweep", _when(facts["last_sweep"])),
        ("labels", listed(facts["labels"])),
        ("overlay", listed(facts["overlay"])),
        *traffic_lines(facts["traffic"]),
    ]


def _when(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(moment)) if moment else "never"


def _matrix(figures: Facts) -> Table:
    table = _table("", "tagged ham", "tagged spam")
    table.add_row("really ham", f"{figures['true_negatives']:,}", f"{figures['false_positives']:,}")
    table.add_row(
        "really spam", f"{figures['false_negatives']:,}", f"{figures['true_positives']:,}"
    )
    return table


def _rates(by_model: dict[str, Facts]) -> Table:
    counts, shares = (
        ("judged", "labelled"),
        ("coverage", "false_positive_rate", "precision", "recall"),
    )
    table = _table("model", *(name.replace("_", " ") for name in (*counts, *shares)))
    for model, figures in by_model.items():
        table.add_row(
            model,
            *(f"{figures[name]:,}" for name in counts),
            *("-" if figures[name] is None else f"{figures[name]:.2%}" for name in shares),
        )
    return table


def _table(first: str, *others: str) -> Table:
    table = Table(first, box=None, pad_edge=False)
    for heading in others:
        table.add_column(heading, justify="right")
    return table
