"""Read the mail at a path: a message, a folder of them, a Maildir or an mbox."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from filterd.errors import FilterdError
from filterd.mailboxes.mbox import read_messages
from filterd.mailboxes.stored import Skipped, Stored
from filterd.message.reader import read_header

_MAIL_FIELDS = (
    b"from to subject date received message-id content-type return-path delivered-to".split()
)
_COMPRESSED_OR_ENCRYPTED = (b"\x1f\x8b", b"BZh", b"\x28\xb5\x2f\xfd", b"\xfd7zXZ", b"CRYPTED")
_NUMBER = re.compile(r"\d+")


def read_path(path: Path, exclude: Collection[Path] = ()) -> Iterator[Stored | Skipped]:
    """Yield in the order of names. `exclude` holds resolved paths below `path` to leave out.

    A file that is named is yielded whatever it holds. In a folder, only mail is.
    """
    try:
        if path.is_dir():
            yield from _read_folder(path, {path.resolve(), *exclude})
        else:
            yield from _read_file(path)
    except OSError as error:
        raise FilterdError(f"cannot read {error.filename or path}: {error.strerror}.") from None


def only_mail(found: Stored | Skipped) -> Stored | Skipped:
    """Turn what is not mail, such as a mail server's index file, into a Skipped."""
    if isinstance(found, Skipped):
        return found
    if not found.raw.strip():
        return Skipped(found.origin, "empty")
    if found.raw.startswith(_COMPRESSED_OR_ENCRYPTED):
        return Skipped(found.origin, "compressed or encrypted")
    headers, _body = read_header(found.raw)
    if not any(name in headers for name in _MAIL_FIELDS):
        return Skipped(found.origin, "not mail (no mail header)")
    return found


def is_maildir(path: Path) -> bool:
    # Unlike Path.is_dir, this does not raise on a folder that we may not enter.
    cur, new, tmp = (os.path.isdir(path / name) for name in ("cur", "new", "tmp"))  # noqa: PTH112
    return cur or (new and tmp)


def _read_folder(folder: Path, passed: set[Path]) -> Iterator[Stored | Skipped]:
    # A Maildir's other entries are indexes, drafts in tmp, and other folders such as .Junk.
    maildir = is_maildir(folder)
    places = [folder / name for name in ("cur", "new") if (folder / name).is_dir()]
    entries = [entry for place in (places if maildir else [folder]) for entry in _list(place)]
    if maildir:
        yield from _beside_maildir(folder, passed)
    real_folder = folder.resolve()
    for entry in sorted(entries, key=_natural_order):
        path = Path(entry.path)
        real = path.resolve() if entry.is_symlink() or maildir else real_folder / entry.name
        if entry.name.startswith("."):
            yield Skipped(entry.path, "hidden")
        elif real in passed:
            continue
        elif entry.is_dir():
            passed.add(real)  # Links may form a loop.
            yield from _read_folder(path, passed)
        elif not entry.is_file():
            yield Skipped(entry.path, "not a regular file")
        else:
            try:
                yield from map(only_mail, _read_file(path))
            except OSError as error:
                # In a live mailbox, a file may be renamed at any moment.
                yield Skipped(entry.path, f"unreadable ({error.strerror})")


def _beside_maildir(folder: Path, passed: set[Path]) -> Iterator[Skipped]:
    """Name the mail that the user may have expected to be read."""
    for path in sorted(folder.iterdir()):
        is_mail = path.suffix.lower() in (".eml", ".mbox") or is_maildir(path)
        if is_mail and path.resolve() not in passed:
            yield Skipped(str(path), "outside the Maildir's cur and new")


def _list(folder: Path) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        return list(entries)


def _natural_order(entry: os.DirEntry[str]) -> tuple[str, str]:
    return _NUMBER.sub(lambda number: number[0].zfill(20), entry.name), entry.name


def _read_file(path: Path) -> Iterator[Stored]:
    with path.open("rb") as file:
        yield from read_messages(file, str(path))
