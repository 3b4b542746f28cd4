"""The label store: SQLite, with the confusion tally kept in each label's own transaction."""

import sqlite3
import time
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NamedTuple

from filterd.errors import FilterdError
from filterd.feedback.labels import Label
from filterd.files import give_to_folder_owner

FORMAT_VERSION = 1
MODELS_SHOWN = 10
_LOCK_WAIT_SECONDS = 30

_SCHEMA = f"""
    -- model, predicted and delivered_at are NULL for a message without a valid stamp.
    CREATE TABLE messages (
        key TEXT PRIMARY KEY, actual TEXT NOT NULL, model TEXT, predicted TEXT,
        delivered_at INTEGER, zlib_content BLOB);
    CREATE TABLE reports (
        message TEXT NOT NULL, reporter TEXT NOT NULL, actual TEXT NOT NULL,
        reported_at INTEGER NOT NULL, PRIMARY KEY (message, reporter)) WITHOUT ROWID;
    CREATE TABLE confusion (
        model TEXT NOT NULL, predicted TEXT NOT NULL, actual TEXT NOT NULL,
        messages INTEGER NOT NULL, last_delivered_at INTEGER NOT NULL,
        PRIMARY KEY (model, predicted, actual)) WITHOUT ROWID;
    PRAGMA user_version = {FORMAT_VERSION};
    -- Without it, a long run of reports keeps a scrape waiting for seconds.
    PRAGMA journal_mode = WAL;
"""
_MAJORITY = """SELECT CASE WHEN 2 * SUM(actual = 'spam') > COUNT(*) THEN 'spam' ELSE 'ham' END
    FROM reports WHERE message = ?"""
_TALLY = """INSERT INTO confusion VALUES (?, ?, ?, ?, ?) ON CONFLICT (model, predicted, actual)
    DO UPDATE SET messages = messages + excluded.messages,
        last_delivered_at = MAX(last_delivered_at, excluded.last_delivered_at)"""


class Cell(NamedTuple):
    model: str
    predicted: str
    actual: str


class LabelStore:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def record(self, label: Label) -> str:
        """Keep this reporter's latest word. Return the message's label: a tie is ham."""
        run, key, stamp = self._database.execute, label.message_key, label.stamp
        content = zlib.compress(label.raw)
        with self._database:
            run("BEGIN IMMEDIATE")
            report = key, label.reporter, label.actual, int(time.time())
            run("INSERT OR REPLACE INTO reports VALUES (?, ?, ?, ?)", report)
            actual: str = run(_MAJORITY, [key]).fetchone()[0]
            earlier = run("SELECT actual FROM messages WHERE key = ?", [key]).fetchone()
            if earlier:
                run("UPDATE messages SET actual = ? WHERE key = ?", [actual, key])
            else:
                delivery = (stamp.model_id, stamp.verdict, stamp.time) if stamp else [None] * 3
                row = key, actual, *delivery, content
                run("INSERT INTO messages VALUES (?, ?, ?, ?, ?, ?)", row)
            if stamp:
                run(_TALLY, [stamp.model_id, stamp.verdict, actual, 1, stamp.time])
                if earlier:
                    run(_TALLY, [stamp.model_id, stamp.verdict, earlier[0], -1, stamp.time])
        return actual

    def confusion(self) -> Counter[Cell]:
        """Labelled deliveries by cell. Models before the last ten fold into `older`."""
        rows = self._database.execute(
            "SELECT model, predicted, actual, messages FROM confusion"
            " ORDER BY last_delivered_at DESC, model"
        ).fetchall()
        shown = list(dict.fromkeys(row[0] for row in rows))[:MODELS_SHOWN]
        cells = Counter[Cell]()
        for model, predicted, actual, messages in rows:
            cells[Cell(model if model in shown else "older", predicted, actual)] += messages
        return cells


@contextmanager
def open_store(path: Path) -> Iterator[LabelStore]:
    """Open the store, and make it if there is none."""
    try:
        if not path.exists():
            _create(path)
        with _connect(path) as database:
            version = database.execute("PRAGMA user_version").fetchone()[0]
            if version != FORMAT_VERSION:
                advice = "Upgrade filterd" if version else "Restore it, or remove it"
                raise FilterdError(f"the label store {path} has format {version}. {advice}.")
            yield LabelStore(database)
    except sqlite3.Error as error:
        raise FilterdError(f"cannot use the label store {path}: {error}.") from None


def _create(path: Path) -> None:
    """It appears whole, and if several processes make one at once, the first stands."""
    with NamedTemporaryFile(dir=path.parent, prefix=".labels.") as file:
        draft = Path(file.name)
        with _connect(draft) as database:
            database.executescript(_SCHEMA)
        give_to_folder_owner(draft)
        with suppress(FileExistsError):
            path.hardlink_to(draft)


def _connect(path: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(path, timeout=_LOCK_WAIT_SECONDS, isolation_level=None))
