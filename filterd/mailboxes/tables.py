"""Read a table of labels and texts, as a spreadsheet or a data set saves it."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from unicodedata import normalize

from filterd.errors import FilterdError
from filterd.mailboxes.cells import Reading, readings
from filterd.mailboxes.stored import Skipped, Stored
from filterd.message.reader import text_as_message

Meanings = dict[str, bool]

_WORDS = {"ham": False, "spam": True, "not spam": False, "not_spam": False, "non-spam": False}
# These mean spam only under a name that says so, or under none.
_FLAGS = {
    **dict.fromkeys(["0", "false", "no"], False),
    **dict.fromkeys(["1", "true", "yes"], True),
}
_LABEL_NAMES = {
    *"label labels label_num category class target v1 y".split(),
    *(f"{verb}spam{mark}" for verb in ("", "is", "is ", "is_", "is-") for mark in ("", "?")),
}
_TEXT_NAMES = ("text", "message", "body", "content", "sms", "v2", "email")
_COLUMN_NAMES = _LABEL_NAMES.union(_TEXT_NAMES)
# As spreadsheets and numpy write 0 and 1.
_WHOLE_NUMBER = re.compile(r"\+?(-?\d)(?:[.,]0+)?(?:e[+-]?0+)?")
# An address, with or without a name, or one word with a digit in it.
_IDENTIFIER = re.compile(r"[^<>]*<[^\s@]+@\S+>|[^\s@\d]*[@\d]\S*")
# How far down a header is looked for: titles and notes may stand above it.
_TOP_ROWS = 20


@dataclass(frozen=True)
class Layout:
    """What the user says of a table, each by the flag of its name. The rest is worked out."""

    label_column: str | None = None
    text_column: str | None = None
    spam_label: tuple[str, ...] = ()
    ham_label: tuple[str, ...] = ()
    separator: str | None = None
    encoding: str | None = None


AS_FOUND = Layout()


def read_table(path: Path, layout: Layout = AS_FOUND) -> Iterator[tuple[bool, Stored] | Skipped]:
    """Yield each row as (is spam, message)."""
    reading = _best_reading(path, layout)
    _require_rows(path, reading)
    column, labels = _labels(path, reading, layout)
    header_line = _header_line(reading, labels, layout)
    header = [_key(cell) for cell in reading.rows.get(header_line, [])]
    labels.pop(header_line, None)
    rows = [reading.rows[line] for line in labels]
    if not rows:
        raise FilterdError(f"{path} has a header and no rows. Pass a table that holds some.")
    name = header[column] if len(header) > max(column, 1) else ""
    is_flag = _key(rows[0][column]) in _FLAGS and not (layout.spam_label or layout.ham_label)
    if is_flag and name and name not in _LABEL_NAMES:
        yes = next((row[column] for row in rows if _FLAGS[_key(row[column])]), "1").strip()
        raise FilterdError(
            f"{path}: cannot tell whether {yes} means spam in the column {name!r}."
            f" Pass --spam-label {yes} or --ham-label {yes}."
        )
    start = _text_column(path, reading, rows, header, column, layout)
    end = _end_of_spill(rows, header, start, column) if reading.separator else start + 1
    subject = header.index("subject") if "subject" in header else start
    for line, row in reading.rows.items():
        origin = f"{path}:{line}"
        body = f"{reading.separator} ".join(cell for cell in row[start:end] if cell.strip())
        title = " ".join(row[subject].split()) if start != subject < len(row) else ""
        if line == header_line or [_key(cell) for cell in row] == header:
            continue
        if line not in labels:
            yield Skipped(origin, "row without a ham or spam label")
        elif not (body or title):
            yield Skipped(origin, "row without text")
        else:
            field = f"Subject: {title}\n".encode(errors="replace") if title else b""
            yield labels[line], Stored(origin, field + text_as_message(body))


def _key(cell: str) -> str:
    key = normalize("NFKC", cell).strip().rstrip(".").lower() if len(cell) < 80 else ""
    number = _WHOLE_NUMBER.fullmatch(key)
    return number[1] if number else key


def _stated(layout: Layout) -> Meanings:
    ham, spam = map(_key, layout.ham_label), map(_key, layout.spam_label)
    return dict.fromkeys(ham, False) | dict.fromkeys(spam, True)


def _best_reading(path: Path, layout: Layout) -> Reading:
    known = _stated(layout) or _WORDS | _FLAGS

    def labelled_rows(reading: Reading) -> int:
        rows = reading.rows.values()
        return sum(len(row) > 1 and any(_key(cell) in known for cell in row) for row in rows)

    found = readings(path, layout.separator, layout.encoding)
    reading = max(found, key=lambda reading: (labelled_rows(reading), not reading.broken))
    if reading.broken and labelled_rows(reading):
        raise FilterdError(f"{path}:{reading.broken}. Check the quotes in that row.")
    return reading


def _require_rows(path: Path, reading: Reading) -> None:
    if not (reading.rows or reading.broken):
        raise FilterdError(f"{path} is empty. Pass a table of labels and texts.")
    if len(reading.rows) == 1:
        # With no label to go by, the separator may be the wrong one.
        [row] = reading.rows.values()
        names = set(map(_key, re.split(r"[\t,;|]", ",".join(row))))
        if names & (_LABEL_NAMES - _WORDS.keys()) and not names.isdisjoint(_TEXT_NAMES):
            raise FilterdError(f"{path} has a header and no rows. Pass a table that holds some.")


def _labels(path: Path, reading: Reading, layout: Layout) -> tuple[int, dict[int, bool]]:
    """The column that most rows fill with labels, and its labels by line."""
    columns: dict[int, dict[int, str]] = {}
    rows = {line: row for line, row in reading.rows.items() if len(row) > 1 and line}
    for line, row in rows.items():
        for index, cell in enumerate(row):
            columns.setdefault(index, {})[line] = _key(cell)
    if layout.label_column:
        chosen = _named_column(path, reading, layout.label_column, "--label-column")
        columns = {chosen: columns.get(chosen, {})}
    stated = _stated(layout)
    for meanings in [stated] if stated else [_WORDS, _FLAGS]:
        found = {}
        for index, keys in columns.items():
            known = _with_the_other_label(keys, meanings) if stated else meanings
            labels = {line: known[key] for line, key in keys.items() if key in known}
            if labels and 2 * len(labels) >= len(rows):
                found[index] = labels
        top = [cell for row in islice(reading.rows.values(), 5) for cell in enumerate(row)]
        names = {index for index, cell in top if _key(cell) in _LABEL_NAMES - {"spam"}}
        names = names or {index for index, cell in top if _key(cell) == "spam"}
        candidates = [index for index in found if index in names] or list(found)
        if len(candidates) > 1:
            raise FilterdError(
                f"{path}: more than one column looks like labels ({_places(candidates)})."
                " Pass --label-column with a name or number."
            )
        if candidates:
            _refuse_unknown_labels(path, columns[candidates[0]], found[candidates[0]], layout)
            return candidates[0], found[candidates[0]]
    wanted = " or ".join(stated) if stated else "ham/spam or 0/1"
    raise FilterdError(
        f"{path} is not a table of labels ({wanted}) and texts. Name other labels with"
        " --spam-label and --ham-label, or another --separator. Pass mail with --ham and --spam."
    )


def _with_the_other_label(keys: dict[int, str], stated: Meanings) -> Meanings:
    """With one class named, the column's commonest other value is the other class."""
    # From the end, so that in a tie a row outranks the header.
    counts = Counter(reversed(keys.values()))
    if counts.keys().isdisjoint(stated):
        return {}
    others = [key for key, _count in counts.most_common() if key and key not in stated]
    if len(set(stated.values())) == 2 or not others:
        return stated
    return stated | {others[0]: not any(stated.values())}


def _refuse_unknown_labels(
    path: Path, keys: dict[int, str], labels: dict[int, bool], layout: Layout
) -> None:
    """A slip is skipped and reported. A whole class, such as -1 or "junk", must be explained."""
    if layout.spam_label and layout.ham_label:
        return
    unknown = Counter(key for line, key in keys.items() if key and line not in labels)
    for key, count in unknown.most_common(1):
        if count >= max(2, len(labels) / 20) and key not in _COLUMN_NAMES:
            line = next(at for at, other in keys.items() if other == key)
            raise FilterdError(
                f"{path}:{line}: {count:,} rows have the label {key!r}."
                " Name the labels to use with --spam-label and --ham-label."
            )


def _header_line(reading: Reading, labels: dict[int, bool], layout: Layout) -> int:
    """The line that names the columns, or -1."""
    first = min(labels)
    names = _COLUMN_NAMES | {_key(name or "") for name in (layout.label_column, layout.text_column)}
    names -= {""}
    above = [line for line, row in reading.rows.items() if line < first and len(row) > 1]
    named = [line for line in above if not names.isdisjoint(map(_key, reading.rows[line]))]
    if named or 0 in above:
        return max(named, default=0)
    # In "text,spam" the column's name is itself a label.
    keys = set(map(_key, reading.rows[first]))
    if "spam" in keys and not keys.isdisjoint(_TEXT_NAMES):
        return first
    # Over flags, any word is a name. Over ham and spam, it may be a mistyped label.
    return above[-1] if above and keys.isdisjoint(_WORDS) else -1


def _named_column(path: Path, reading: Reading, name: str, flag: str) -> int:
    top = list(islice(reading.rows.values(), _TOP_ROWS))
    width = max(map(len, top), default=0)
    if name.isdecimal() and len(name) < 9 and 1 <= int(name) <= width:
        return int(name) - 1
    for row in top:
        if _key(name) in (keys := [_key(cell) for cell in row]) and len(row) > 1:
            return keys.index(_key(name))
    raise FilterdError(
        f"{path} has no column {name!r}. Pass {flag} a name in its header, or 1 to {width}."
    )


def _text_column(
    path: Path,
    reading: Reading,
    rows: list[list[str]],
    header: list[str],
    label: int,
    layout: Layout,
) -> int:
    if layout.text_column:
        index = _named_column(path, reading, layout.text_column, "--text-column")
        if index == label:
            raise FilterdError(f"{path}: that column holds the labels. Pass another --text-column.")
        return index
    named = [header.index(name) for name in _TEXT_NAMES if name in header]
    named = [index for index in named if index != label]
    for index in named:
        if not _holds_identifiers(rows, index):
            return index
    # Letters, since dates and numbers can be longer than a short message.
    letters, filled = Counter[int](), Counter[int]()
    for row in rows:
        for index, cell in enumerate(row):
            if index != label and header[index : index + 1] != ["subject"]:
                letters[index] += sum(map(str.isalpha, cell))
                filled[index] += bool(cell.strip())
    ranked = [index for index, count in letters.most_common() if count]
    if named:
        # "email" may be the sender, and "message" a serial number.
        worded = [index for index in ranked if not _holds_identifiers(rows, index)]
        if not worded:
            return named[0]
        raise FilterdError(
            f"{path}: the column {header[named[0]]!r} holds addresses or numbers."
            f" Pass --text-column {worded[0] + 1} if that is the text, or another name or number."
        )
    if not ranked:
        if "subject" in header:
            return header.index("subject")
        raise FilterdError(f"{path} has labels but no column of words. Pass --text-column.")
    best = ranked[0]
    rivals = [i for i in ranked if 2 * letters[i] > letters[best] and filled[i] >= filled[best]]
    if len(rivals) > 1:
        raise FilterdError(
            f"{path}: more than one column looks like the text ({_places(rivals)})."
            " Pass --text-column with a name or number."
        )
    return best


def _holds_identifiers(rows: list[list[str]], index: int) -> bool:
    cells = [cell for row in rows if index < len(row) and (cell := row[index].strip())]
    found = sum(bool(_IDENTIFIER.fullmatch(cell)) for cell in cells if len(cell) < 200)
    return 2 * found > len(cells)


def _end_of_spill(rows: list[list[str]], header: list[str], start: int, label: int) -> int:
    """The end of the stray columns that a separator in the text spills into."""
    filled = Counter(index for row in rows for index, cell in enumerate(row) if cell.strip())
    width, end = max(map(len, rows)), start + 1
    while label != end < width and filled[end] < len(rows) and _is_unnamed(header[end : end + 1]):
        end += 1
    return end


def _is_unnamed(names: list[str]) -> bool:
    # pandas saves a column that had no name as "Unnamed: 2".
    return all(not name or name.startswith("unnamed:") for name in names)


def _places(columns: list[int]) -> str:
    return " and ".join(str(index + 1) for index in sorted(columns)[:5])
