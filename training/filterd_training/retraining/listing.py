"""The kept models, with their figures."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from filterd.errors import FilterdError
from filterd.model.file import load_model
from filterd_training.retraining.versions import Versions

_ROW = "{:1} {:12}  {:16}  {:7}  {:13}  {:>7}  {:>7}  {:>15}  {:>11}  {:>7}"


def list_models(versions: Versions) -> list[dict[str, Any]]:
    """The newest first."""
    active = versions.state.model_in_force().resolve()
    rows = [_row(versions, path, path.resolve() == active) for path in versions.files().values()]
    return sorted(rows, key=lambda row: row["made_at"], reverse=True)


def describe_models(rows: list[dict[str, Any]]) -> Iterator[str]:
    titles = "model", "made (UTC)", "by", "learner", "ham", "spam", "false positives", "spam caught"
    yield _ROW.format("", *titles, "1-AUC")
    for row in rows:
        made = time.strftime("%Y-%m-%d %H:%M", time.gmtime(row["made_at"]))
        start = "*" * row["active"], row["model"], made, row["made_by"] or "-", row["learner"]
        counts = [f"{row['data'].get(label, 0):,}" for label in ("ham", "spam")]
        yield _ROW.format(*start, *counts, *_rates(row["validation"]))
    yield "* is active. The rates are from each model's own validation, on mail it had not seen."


def _row(versions: Versions, path: Path, is_active: bool) -> dict[str, Any]:
    row = {"model": path.stem, "active": is_active, "made_at": path.stat().st_mtime}
    row |= {"made_by": None, "sources": [], "learner": "damaged", "data": {}, "validation": {}}
    try:
        record, made = versions.record(path.stem), load_model(path).description
    except FilterdError:
        return row
    if record:
        row |= {"made_at": record.made_at, "made_by": record.made_by}
        row |= {"sources": record.sources.locations}
    return row | {"learner": made.learner, "data": made.data, "validation": made.validation}


def _rates(figures: dict[str, float]) -> list[str]:
    if not (figures.get("ham") and figures.get("spam") and "one_minus_auc" in figures):
        return ["-"] * 3
    return [
        f"{figures['false_positives'] / figures['ham']:.2%}",
        f"{1 - figures['false_negatives'] / figures['spam']:.2%}",
        f"{figures['one_minus_auc']:.3%}",
    ]
