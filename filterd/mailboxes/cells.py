"""Cut a table's file into rows of cells: CSV and its kin, or JSON Lines."""

import csv
import io
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from filterd.errors import FilterdError

_SEPARATORS = "\t,;|"
_JSON_START = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_MOST_JSON_NAMES = 200


@dataclass(frozen=True)
class Reading:
    """The table as one dialect sees it. Rows are keyed by their first line, JSON's names by 0."""

    separator: str
    rows: dict[int, list[str]]
    broken: str | None = None


def readings(path: Path, separator: str | None, encoding: str | None) -> list[Reading]:
    """Each way in which the file could be meant, the likelier first."""
    text = _decode(path, encoding)
    if separator is None and _JSON_START.match(text):
        return [_read_json(path, text)]
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    separators = separator or _SEPARATORS
    found = [_read_separated(text, each, csv.QUOTE_MINIMAL) for each in separators]
    # In tab-separated data sets a quote is often plain text. Spreadsheets do quote.
    return [*found, _read_separated(text, "\t", csv.QUOTE_NONE)] if "\t" in separators else found


def _decode(path: Path, encoding: str | None) -> str:
    data = path.read_bytes()
    if encoding is None:
        text = data.decode("utf-8-sig", "replace")
        damaged = text.count("\ufffd")
        # A cut or stray byte must not garble all the other letters of a file in UTF-8.
        if len(text) - len(text.encode("ascii", "ignore")) >= 3 * damaged:
            return text
        from bs4 import UnicodeDammit

        # Latin-1 takes any bytes, so a charset named inside the text is never consulted.
        encodings = ["utf-8", "windows-1252", "latin-1"]
        return UnicodeDammit(data, user_encodings=encodings).unicode_markup or ""
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except (LookupError, UnicodeError) as error:
        raise FilterdError(f"cannot read {path}: {error}. Pass another --encoding.") from None


def _read_separated(text: str, separator: str, quoting: Literal[0, 3]) -> Reading:
    lines = io.StringIO(text, newline="")
    reader = csv.reader(
        lines, delimiter=separator, quoting=quoting, strict=True, skipinitialspace=separator != " "
    )
    rows, line = {}, 1
    try:
        for row in reader:
            if any(cell.strip() for cell in row):
                rows[line] = row
            line = reader.line_num + 1
    except csv.Error as error:
        return Reading(separator, rows, f"{line}: {error}")
    return Reading(separator, rows)


def _read_json(path: Path, text: str) -> Reading:
    records = {}
    # Not splitlines, which also cuts at characters that JSON allows inside a string.
    for line, content in enumerate(io.StringIO(text, newline=None), 1):
        try:
            record = json.loads(content.strip() or "{}")
        except ValueError, RecursionError:
            record = None
        if not isinstance(record, dict):
            raise FilterdError(
                f"{path}:{line}: not a JSON record. JSON Lines has one whole record on each line."
            )
        if record:
            records[line] = {name.strip().lower(): _cell(value) for name, value in record.items()}
    names = list(dict.fromkeys(name for record in records.values() for name in record))
    if len(names) > _MOST_JSON_NAMES:
        raise FilterdError(
            f"{path}: its records have over {_MOST_JSON_NAMES} names. Keep the label and the text."
        )
    rows = {line: [record.get(name, "") for name in names] for line, record in records.items()}
    return Reading("", {0: names, **rows})


def _cell(value: object) -> str:
    return str(value) if isinstance(value, str | int | float) else ""
