"""A mailbox as its users see it: folders that have a role, of messages that have flags."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from enum import Flag, auto

from filterd.mailboxes.roles import Role
from filterd.mailboxes.stored import Skipped, Stored
from filterd.mailboxes.tree import Node


class Flags(Flag):
    NONE = 0
    SEEN = auto()
    DELETED = auto()
    # A draft, or sent mail that shares a folder with received mail.
    OWN = auto()
    JUNK = auto()
    NOT_JUNK = auto()
    # A loose file: nothing records whether it was read.
    UNTRACKED = auto()


_IMAP_FLAGS = {
    "\\seen": Flags.SEEN,
    "\\deleted": Flags.DELETED,
    "\\draft": Flags.OWN,
    **dict.fromkeys(["$junk", "junk"], Flags.JUNK),
    **dict.fromkeys(["$notjunk", "notjunk", "nonjunk"], Flags.NOT_JUNK),
}


@dataclass(frozen=True, slots=True)
class Entry:
    """A message that is listed but perhaps not yet read. `key` outlasts a change of flags.

    `file` holds it alone, and listing did not open it.
    """

    key: str
    flags: Flags
    received: int | None
    read: Callable[[], Stored | Skipped] = field(repr=False)
    file: Node | None = None


@dataclass(frozen=True, slots=True)
class Folder:
    """`name` has "/" between its levels. `entries` lists it afresh each time."""

    origin: str
    user: str
    name: str
    role: Role
    entries: Callable[[], Iterator[Entry | Skipped]] = field(repr=False)

    def label(self, entry: Entry) -> str | None:
        """Ham or spam, as its user left it. None if that says nothing."""
        # Some programs move a message by copying it, and marking the first as deleted.
        if self.role not in (Role.GOOD, Role.JUNK) or entry.flags & (Flags.DELETED | Flags.OWN):
            return None
        marked = entry.flags & (Flags.JUNK | Flags.NOT_JUNK)
        if self.role is Role.JUNK:
            return None if marked is Flags.NOT_JUNK else "spam"
        return "spam" if marked is Flags.JUNK else "ham"


def flags_named(names: Iterable[str]) -> Flags:
    """From IMAP's flags and keywords."""
    flags = Flags.NONE
    for name in names:
        flags |= _IMAP_FLAGS.get(name.lower(), Flags.NONE)
    return flags
