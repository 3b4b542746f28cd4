"""List mbox files and loose messages. Their flags and times are inside, so they are read."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from filterd.mailboxes.folders import Entry, Flags, flags_named
from filterd.mailboxes.maildir import is_trashed
from filterd.mailboxes.mbox import starts_as_mbox
from filterd.mailboxes.paths import PLACEHOLDER, read_mail_file
from filterd.mailboxes.roles import Role, role_of_name
from filterd.mailboxes.stored import Skipped, Stored
from filterd.mailboxes.times import time_in_header
from filterd.mailboxes.tree import Node, first_bytes
from filterd.message.headers import Headers, read_header
from filterd.message.limits import MAX_HEADER_BYTES

_ONE_MESSAGE = re.compile(r"\.(eml|emlx|txt|msg)(\.\w+)?$", re.IGNORECASE)
_NUMBERED = re.compile(r"\d(?!.*\.mbo?x\b)", re.IGNORECASE)
_MOZILLA_STATUS = re.compile(rb"[0-9a-fA-F]{4}")
_MOZILLA_READ, _MOZILLA_EXPUNGED = 0x1, 0x8
_GMAIL_STATES = {"opened": "\\Seen", "chat": "\\Draft"}
_GMAIL_FOLDERS: dict[Role | None, str] = {Role.JUNK: "$Junk", Role.TRASH: "\\Deleted"}
_GMAIL_FOLDERS |= dict.fromkeys([Role.SENT, Role.DRAFTS], "\\Draft")


def is_mbox(node: Node) -> bool:
    try:
        return (
            node.is_file
            and not _ONE_MESSAGE.search(node.name)
            and starts_as_mbox(first_bytes(node))
            # A number may name a message, or a year's mail.
            and not (_NUMBERED.match(node.name) and len(list(islice(read_mail_file(node), 2))) < 2)
        )
    except OSError:
        return False  # Reading it will say why.


def list_files(files: Iterable[Node], in_mbox: bool) -> Iterator[Entry | Skipped]:
    for node in files:
        for found in read_mail_file(node):
            if isinstance(found, Stored):
                yield entry_for(found, in_mbox)
            elif found.reason != PLACEHOLDER:
                yield found


def entry_for(stored: Stored, in_mbox: bool = False) -> Entry:
    headers, _body = read_header(stored.raw[:MAX_HEADER_BYTES])
    # Elsewhere no mail program keeps these fields up, so they would be the sender's word.
    flags = _flags(headers) if in_mbox else Flags.UNTRACKED
    return Entry(stored.origin, flags, time_in_header(headers) or stored.received, lambda: stored)


def only_live(found: Stored | Skipped) -> Stored | Skipped:
    """Mail that was moved or deleted stays in its old folder until that is compacted."""
    if isinstance(found, Stored) and (
        _is_deleted(read_header(found.raw[:MAX_HEADER_BYTES])[0])
        if found.among_others
        else is_trashed(found.origin)
    ):
        return Skipped(found.origin, "marked as deleted")
    return found


def is_whole_gmail_export(node: Node) -> bool:
    """Its name says that it includes spam. An export of one unclear label has that on all mail."""
    first = next(read_mail_file(node))
    labels = [] if isinstance(first, Skipped) else _gmail_labels(read_header(first.raw)[0])
    return bool(labels) and Role.UNCLEAR not in map(role_of_name, labels)


def _flags(headers: Headers) -> Flags:
    names = f"{headers.text(b'x-keywords')} {headers.text(b'x-mozilla-keys')}".split()
    if b"R" in headers.get(b"status") or _mozilla_bits(headers) & _MOZILLA_READ:
        names.append("\\Seen")
    if _is_deleted(headers):
        names.append("\\Deleted")
    labels = _gmail_labels(headers)
    roles = list(map(role_of_name, labels))
    if Role.GOOD in roles and "spam" not in labels:
        # Spam leaves the inbox, so a label such as Bulk is then the user's own.
        roles = [None if role is Role.JUNK else role for role in roles]
    for label, role in zip(labels, roles, strict=True):
        names.append(_GMAIL_STATES.get(label) or _GMAIL_FOLDERS.get(role, ""))
    return flags_named(names)


def _is_deleted(headers: Headers) -> bool:
    return b"D" in headers.get(b"x-status") or bool(_mozilla_bits(headers) & _MOZILLA_EXPUNGED)


def _mozilla_bits(headers: Headers) -> int:
    status = _MOZILLA_STATUS.match(headers.get(b"x-mozilla-status"))
    return int(status[0], 16) if status else 0


def _gmail_labels(headers: Headers) -> list[str]:
    """Gmail exports all folders as one mbox, with its own fields on top."""
    if not headers.fields or headers.fields[0][0] != b"x-gm-thrid":
        return []
    return [label.strip() for label in headers.text(b"x-gmail-labels").lower().split(",")]
