"""List mbox files and loose messages. Their flags and times are inside, so they are read."""

import re
from collections.abc import Iterable, Iterator

from filterd.mailboxes.folders import Entry, Flags, flags_named
from filterd.mailboxes.paths import read_mail_file
from filterd.mailboxes.roles import Role, role_of_name
from filterd.mailboxes.stored import Skipped, Stored
from filterd.mailboxes.times import time_in_header
from filterd.mailboxes.tree import Node
from filterd.message.headers import Headers, read_header
from filterd.message.limits import MAX_HEADER_BYTES

_MOZILLA_STATUS = re.compile(rb"[0-9a-fA-F]{4}")
_MOZILLA_READ, _MOZILLA_EXPUNGED = 0x1, 0x8
_GMAIL_STATES = {"opened": "\\Seen", "chat": "\\Draft"}
_GMAIL_FOLDERS: dict[Role | None, str] = {Role.JUNK: "$Junk", Role.TRASH: "\\Deleted"}
_GMAIL_FOLDERS |= dict.fromkeys([Role.SENT, Role.DRAFTS], "\\Draft")


def list_files(files: Iterable[Node], is_mbox: bool) -> Iterator[Entry | Skipped]:
    for node in files:
        for found in read_mail_file(node):
            yield found if isinstance(found, Skipped) else entry_for(found, is_mbox)


def entry_for(stored: Stored, is_mbox: bool = False) -> Entry:
    headers, _body = read_header(stored.raw[:MAX_HEADER_BYTES])
    # Elsewhere no mail program keeps these fields up, so they would be the sender's word.
    flags = _flags(headers) if is_mbox else Flags.UNTRACKED
    return Entry(stored.origin, flags, time_in_header(headers) or stored.received, lambda: stored)


def is_whole_gmail_export(node: Node) -> bool:
    """Its name says that it includes spam. An export of one unclear label has that on all mail."""
    first = next(read_mail_file(node))
    labels = [] if isinstance(first, Skipped) else _gmail_labels(read_header(first.raw)[0])
    return bool(labels) and Role.UNCLEAR not in map(role_of_name, labels)


def _flags(headers: Headers) -> Flags:
    names = f"{headers.text(b'x-keywords')} {headers.text(b'x-mozilla-keys')}".split()
    mozilla = _MOZILLA_STATUS.match(headers.get(b"x-mozilla-status"))
    bits = int(mozilla[0], 16) if mozilla else 0
    if b"R" in headers.get(b"status") or bits & _MOZILLA_READ:
        names.append("\\Seen")
    if b"D" in headers.get(b"x-status") or bits & _MOZILLA_EXPUNGED:
        names.append("\\Deleted")
    for label in _gmail_labels(headers):
        names.append(_GMAIL_STATES.get(label) or _GMAIL_FOLDERS.get(role_of_name(label), ""))
    return flags_named(names)


def _gmail_labels(headers: Headers) -> list[str]:
    """Gmail exports all folders as one mbox, with its own fields on top."""
    if not headers.fields or headers.fields[0][0] != b"x-gm-thrid":
        return []
    return [label.strip() for label in headers.text(b"x-gmail-labels").lower().split(",")]
