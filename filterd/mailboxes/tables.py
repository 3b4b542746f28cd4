"""Read a table of labels and texts, as a spreadsheet or a data set saves it."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from unicodedata import normalize

from bs4 import UnicodeDammit

from filterd.errors import FilterdError
from filterd.mailboxes.stored import Skipped, Stored
from filterd.message.reader import text_as_message

_WORDS = {"ham": False, "spam": True}
_DIGITS = {"0": False, "1": True, "0.0": False, "1.0": True}
_LABEL_NAMES = {"label", "label_num", "category", "class", "spam", "is_spam", "target", "v1", "y"}
_TEXT_NAMES = ("text", "message", "body", "content", "sms", "v2", "email")
_COLUMN_NAMES = _LABEL_NAMES.union(_TEXT_NAMES)
# In tab-separated data sets a quote is often plain text. Spreadsheets do quote.
_DIALECTS = [(separator, True) for separator in "\t,;|"] + [("\t", False)]


@dataclass(frozen=True)
class _Reading:
    """The table as one dialect sees it. Rows are keyed by their first line."""

    separator: str
    rows: dict[int, list[str]]
    broken: str | None


@dataclass(frozen=True)
class _LabelColumn:
    index: int
    labels: dict[int, bool]


def read_table(path: Path) -> Iterator[tuple[bool, Stored] | Skipped]:
    """Yield each row as (is spam, message)."""
    # Latin-1 takes any bytes, so a charset named inside the text is never consulted.
    encodings = ["utf-8", "windows-1252", "latin-1"]
    text = UnicodeDammit(path.read_bytes(), user_encodings=encodings).unicode_markup or ""
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    readings = [_read(text, *dialect) for dialect in _DIALECTS]
    reading = max(readings, key=lambda reading: (_labelled_rows(reading), not reading.broken))
    if reading.broken and _labelled_rows(reading):
        raise FilterdError(f"{path}:{reading.broken}. Check the quotes in that row.")
    column = _label_column(path, reading)
    first = min(column.labels)
    above = [row for line, row in reading.rows.items() if line < first]
    header = [_key(cell) for cell in above[-1]] if above else []
    rows = [reading.rows[line] for line in column.labels]
    name = header[column.index] if len(header) > max(column.index, 1) else ""
    if name and name not in _LABEL_NAMES and _key(rows[0][column.index]) in _DIGITS:
        raise FilterdError(
            f"{path}: cannot tell whether 1 means spam in the column {name!r}."
            " If it does, name the column 'spam'. If not, write ham and spam."
        )
    start, end = _text_columns(rows, header, column.index)
    for line, row in reading.rows.items():
        origin = f"{path}:{line}"
        body = f"{reading.separator} ".join(cell for cell in row[start:end] if cell.strip())
        if line not in column.labels:
            is_header = line < first and not _COLUMN_NAMES.isdisjoint(map(_key, row))
            if not is_header:
                yield Skipped(origin, "row without a ham or spam label")
        elif not body:
            yield Skipped(origin, "row without text")
        else:
            yield column.labels[line], Stored(origin, text_as_message(body))


def _read(text: str, separator: str, quoted: bool) -> _Reading:
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    lines = io.StringIO(text, newline="")
    reader = csv.reader(
        lines, delimiter=separator, quoting=quoting, strict=True, skipinitialspace=True
    )
    rows, line = {}, 1
    try:
        for row in reader:
            if any(cell.strip() for cell in row):
                rows[line] = row
            line = reader.line_num + 1
    except csv.Error as error:
        return _Reading(separator, rows, f"{line}: {error}")
    return _Reading(separator, rows, None)


def _key(cell: str) -> str:
    return normalize("NFKC", cell).strip().rstrip(".").lower() if len(cell) < 40 else ""


def _labelled_rows(reading: _Reading) -> int:
    return sum(
        len(row) > 1 and any(_key(cell) in _WORDS or _key(cell) in _DIGITS for cell in row)
        for row in reading.rows.values()
    )


def _label_column(path: Path, reading: _Reading) -> _LabelColumn:
    """The column that most rows fill with ham or spam or, failing that, with 0 or 1."""
    rows = {line: row for line, row in reading.rows.items() if len(row) > 1}
    for meanings in (_WORDS, _DIGITS):
        cells = [cell for row in rows.values() for cell in enumerate(map(_key, row))]
        counts = Counter(index for index, key in cells if key in meanings)
        columns = [index for index, count in counts.items() if 2 * count >= len(rows)]
        if len(columns) > 1:
            named = {index for index, key in cells[: 5 * len(counts)] if key in _LABEL_NAMES}
            columns = [index for index in columns if index in named] or columns
        if len(columns) > 1:
            raise FilterdError(
                f"{path}: more than one column looks like labels. Name the right one 'label'."
            )
        if columns:
            index = columns[0]
            keys = {line: _key(row[index]) for line, row in rows.items() if len(row) > index}
            return _LabelColumn(
                index, {line: meanings[key] for line, key in keys.items() if key in meanings}
            )
    raise FilterdError(
        f"{path} is not a table of labels (ham/spam or 0/1) and texts."
        " Pass messages with --ham and --spam."
    )


def _text_columns(rows: list[list[str]], header: list[str], label: int) -> tuple[int, int]:
    """The text's column, and the end of the stray ones that a separator in it spills into."""
    width = max(map(len, rows))
    filled = Counter(index for row in rows for index, cell in enumerate(row) if cell.strip())
    others = [index for index in range(width) if index != label]
    named = [index for name in _TEXT_NAMES for index in others if name in header[index : index + 1]]
    lengths = Counter[int]()
    for row in rows:
        lengths.update({index: len(cell) for index, cell in enumerate(row)})
    start = named[0] if named else max(others, key=lambda index: lengths[index])
    end = start + 1
    while end in others and not any(header[end : end + 1]) and filled[end] < len(rows):
        end += 1
    return start, end
