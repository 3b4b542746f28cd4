"""List a Maildir. Its file names give flags and times, so no message is opened."""

from collections.abc import Iterator
from functools import cache, partial

from filterd.mailboxes.folders import Entry, Flags, flags_named
from filterd.mailboxes.paths import read_mail_file, unreadable
from filterd.mailboxes.stored import Skipped, Stored
from filterd.mailboxes.times import time_in_maildir_name
from filterd.mailboxes.tree import Node, first_bytes

FOREIGN_LINK = "a link to another user's files"
_LETTERS = {"S": "\\Seen", "T": "\\Deleted", "D": "\\Draft"}
# Where a colon may not stand in a name, programs write one of the others.
_BEFORE_FLAGS = (":2,", ";2,", "!2,", "_2,")


def list_maildir(maildir: Node) -> Iterator[Entry | Skipped]:
    try:
        children = {node.name: node for node in maildir.children() if not node.is_foreign_link}
        names = _LETTERS | _keywords(children.get("dovecot-keywords"))
        flags_of = cache(lambda letters: flags_named(names.get(char, "") for char in letters))
        for place in ("new", "cur"):
            for node in children[place].children() if place in children else []:
                key, letters = _split_name(node.name)
                flags: Flags = flags_of(letters)
                yield Entry(key, flags, time_in_maildir_name(key), partial(_read, node), node)
    except OSError as error:
        yield unreadable(maildir, error)


def is_unread(origin: str) -> bool:
    """Whether this is the path of a Maildir's message that nobody has opened."""
    return (letters := _letters(origin)) is not None and "S" not in letters


def is_trashed(origin: str) -> bool:
    return "T" in (_letters(origin) or "")


def _letters(origin: str) -> str | None:
    place, name = ["", *origin.rsplit("/", 2)][-2:]
    return _split_name(name)[1] if place in ("cur", "new") else None


def _split_name(name: str) -> tuple[str, str]:
    for mark in _BEFORE_FLAGS:
        key, found, letters = name.rpartition(mark)
        if found:
            return key, letters
    return name, ""


def _keywords(file: Node | None) -> dict[str, str]:
    """Dovecot numbers a folder's keywords, and writes number 0 as the flag `a`."""
    lines = first_bytes(file).decode("latin-1").splitlines() if file and file.is_file else []
    letters = {str(number): chr(ord("a") + number) for number in range(26)}
    pairs = (line.partition(" ") for line in lines)
    return {letters[number]: name.strip() for number, _, name in pairs if number in letters}


def _read(node: Node) -> Stored | Skipped:
    if node.is_foreign_link:
        return Skipped(node.origin, FOREIGN_LINK)
    first, *others = read_mail_file(node)
    return Skipped(node.origin, "an mbox inside a Maildir") if others else first
