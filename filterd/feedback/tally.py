"""The store's running totals. They change in each label's own transaction."""

import sqlite3
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

MODELS_SHOWN = 10

_ADD = """DO UPDATE SET messages = messages + excluded.messages,
    last_delivered_at = MAX(last_delivered_at, excluded.last_delivered_at)"""


class Cell(NamedTuple):
    model: str
    predicted: str
    actual: str


@dataclass(frozen=True)
class Totals:
    """`models` has the newest first. Those before the last ten fold into `older`."""

    models: list[str]
    confusion: Counter[Cell]
    delivered: Counter[str]
    sources: Counter[tuple[str, str]]


def count_message(database: sqlite3.Connection, key: str, amount: int) -> None:
    """Add a message's row, as it stands, to the totals, or with -1 take it out."""
    database.execute(
        "INSERT INTO confusion SELECT model, predicted, actual, ?, delivered_at FROM messages"
        " WHERE key = ? AND model NOT NULL AND source != 'unconfirmed'"
        f" ON CONFLICT (model, predicted, actual) {_ADD}",
        [amount, key],
    )
    count_source(database, key, amount)


def count_source(database: sqlite3.Connection, key: str, amount: int) -> None:
    database.execute(
        "INSERT INTO sources SELECT source, actual, ? FROM messages WHERE key = ?"
        " ON CONFLICT (source, actual) DO UPDATE SET messages = messages + excluded.messages",
        [amount, key],
    )


def count_delivered(database: sqlite3.Connection, by_model: Mapping[str, int]) -> None:
    rows = [(model, messages, int(time.time())) for model, messages in by_model.items()]
    database.executemany(f"INSERT INTO delivered VALUES (?, ?, ?) ON CONFLICT (model) {_ADD}", rows)


def read_totals(database: sqlite3.Connection) -> Totals:
    with database:
        database.execute("BEGIN")
        rows = database.execute(
            "SELECT model, predicted, actual, messages, last_delivered_at FROM confusion"
            " UNION ALL SELECT model, NULL, NULL, messages, last_delivered_at FROM delivered"
            " ORDER BY last_delivered_at DESC, model"
        ).fetchall()
        kept = database.execute("SELECT source, actual, messages FROM sources").fetchall()
    models = list(dict.fromkeys(row[0] for row in rows))
    if len(models) > MODELS_SHOWN:
        models[MODELS_SHOWN:] = ["older"]
    sources = Counter({(source, actual): messages for source, actual, messages in kept})
    totals = Totals(models, Counter(), Counter(), sources)
    for model, predicted, actual, messages, _time in rows:
        shown = model if model in models else "older"
        if predicted:
            totals.confusion[Cell(shown, predicted, actual)] += messages
        else:
            totals.delivered[shown] += messages
    return totals
