"""The label store's SQLite file: its tables, and making, opening and upgrading it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from filterd.errors import FilterdError
from filterd.files import give_to_folder_owner

FORMAT_VERSION = 2
_LOCK_WAIT_SECONDS = 30
_ADVICE = {
    sqlite3.SQLITE_IOERR: " See if its disk is full.",
    **dict.fromkeys(
        [sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB],
        " Restore it, or move it away to start anew.",
    ),
}

_TABLES = f"""
    -- actual and source are what the votes come to. model and predicted are NULL for a message
    -- that is not counted, and delivered_at for one without a valid stamp.
    CREATE TABLE messages (
        key TEXT PRIMARY KEY, actual TEXT NOT NULL, source TEXT NOT NULL, model TEXT,
        predicted TEXT, delivered_at INTEGER, labelled_at INTEGER NOT NULL) WITHOUT ROWID;
    CREATE INDEX messages_by_age ON messages (labelled_at);
    CREATE TABLE contents (
        message TEXT PRIMARY KEY REFERENCES messages ON DELETE CASCADE, zlib BLOB NOT NULL);
    CREATE TABLE fingerprints (
        message TEXT PRIMARY KEY REFERENCES messages ON DELETE CASCADE, value BLOB NOT NULL);
    CREATE TABLE votes (
        message TEXT NOT NULL REFERENCES messages ON DELETE CASCADE, reporter TEXT NOT NULL,
        actual TEXT NOT NULL, source TEXT NOT NULL, cast_at INTEGER NOT NULL,
        PRIMARY KEY (message, reporter)) WITHOUT ROWID;
    CREATE INDEX reports_by_age ON votes (cast_at) WHERE source IN ('operator', 'report');
    -- Hashes of the messages, labels and reporters
    -- that the sweep, or a late report, must not bring back.
    CREATE TABLE forgotten (hash BLOB PRIMARY KEY, at INTEGER NOT NULL) WITHOUT ROWID;
    -- Running totals, so that a scrape reads no table that grows.
    CREATE TABLE IF NOT EXISTS confusion (
        model TEXT NOT NULL, predicted TEXT NOT NULL, actual TEXT NOT NULL,
        messages INTEGER NOT NULL, last_delivered_at INTEGER NOT NULL,
        PRIMARY KEY (model, predicted, actual)) WITHOUT ROWID;
    CREATE TABLE sources (
        source TEXT NOT NULL, actual TEXT NOT NULL, messages INTEGER NOT NULL,
        PRIMARY KEY (source, actual)) WITHOUT ROWID;
    CREATE TABLE delivered (
        model TEXT PRIMARY KEY, messages INTEGER NOT NULL,
        last_delivered_at INTEGER NOT NULL) WITHOUT ROWID;
    CREATE TABLE times (name TEXT PRIMARY KEY, at INTEGER NOT NULL) WITHOUT ROWID;
    PRAGMA user_version = {FORMAT_VERSION};
"""
_FROM_FORMAT_1 = f"""
    ALTER TABLE messages RENAME TO old;
    {_TABLES}
    INSERT INTO messages
        SELECT key, old.actual,
            IIF(MAX(reporter = '' AND reports.actual = old.actual), 'operator', 'report'),
            model, predicted, delivered_at, MAX(reported_at)
        FROM old JOIN reports ON message = key GROUP BY key;
    INSERT INTO contents SELECT key, zlib_content FROM old;
    INSERT INTO votes
        SELECT message, reporter, actual, IIF(reporter = '', 'operator', 'report'), reported_at
        FROM reports;
    INSERT INTO sources SELECT source, actual, COUNT(*) FROM messages GROUP BY source, actual;
    DROP TABLE old;
    DROP TABLE reports;
"""


@contextmanager
def open_database(path: Path) -> Iterator[sqlite3.Connection]:
    """Open the file, and make it if there is none."""
    try:
        if not path.exists():
            _create(path)
        with _connect(path) as database:
            if _version(database) == 1:
                _upgrade(database)
            if (version := _version(database)) != FORMAT_VERSION:
                advice = "Upgrade filterd" if version else "Restore it, or remove it"
                raise FilterdError(f"the label store {path} has format {version}. {advice}.")
            database.execute("PRAGMA foreign_keys = ON")
            # What is forgotten or expires must not linger in free pages.
            database.execute("PRAGMA secure_delete = ON")
            yield database
    except sqlite3.Error as error:
        advice = _ADVICE.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, "")
        raise FilterdError(f"cannot use the label store {path}: {error}.{advice}") from None


@contextmanager
def writing(database: sqlite3.Connection) -> Iterator[None]:
    """One transaction, which is on the disk when the block ends."""
    with database:
        database.execute("BEGIN IMMEDIATE")
        yield


def _create(path: Path) -> None:
    """It appears whole, and if several processes make one at once, the first stands."""
    with NamedTemporaryFile(dir=path.parent, prefix=".labels.") as file:
        draft = Path(file.name)
        with _connect(draft) as database:
            # Without WAL, a long run of reports keeps a scrape waiting for seconds.
            database.executescript(f"BEGIN; {_TABLES} COMMIT; PRAGMA journal_mode = WAL;")
        give_to_folder_owner(draft)
        with suppress(FileExistsError):
            path.hardlink_to(draft)


def _upgrade(database: sqlite3.Connection) -> None:
    with writing(database):
        if _version(database) == 1:  # Another process may have been first.
            # Not executescript, which would end the transaction.
            for statement in _FROM_FORMAT_1.split(";"):
                database.execute(statement)


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def _connect(path: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(path, timeout=_LOCK_WAIT_SECONDS, isolation_level=None))
