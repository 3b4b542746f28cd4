"""Read the mail at a path: a message, a folder of them, a Maildir, an mbox or an archive."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from filterd.errors import FilterdError
from filterd.mailboxes.archives import is_archive, open_tree
from filterd.mailboxes.mbox import read_messages
from filterd.mailboxes.stored import Skipped, Stored
from filterd.mailboxes.tree import Node, is_maildir, natural_order
from filterd.message.headers import NAME_AND_COLON

PLACEHOLDER = "a server's placeholder in an mbox"
_PLACEHOLDER = re.compile(rb"Date: .*\nFrom: Mail System Internal Data <.*\nSubject: DON'T DELETE ")
_FOLD = rb"(?!\A)[ \t]"
_MBOX_LINE = rb"\AFrom [^\r\n]*+(?!\r?\n?[ \t])"
# Whichever line comes first: a field that mail has, or one that is no part of a header.
_MAIL_FIELD_OR_BODY = re.compile(
    rb"(?:\A|\n|\r(?!\n))(?:"
    rb"((?i:from|to|subject|date|received|message-id|content-type|return-path|delivered-to))"
    rb"[ \t]*+:|(?!%s|%s|%s))" % (NAME_AND_COLON, _FOLD, _MBOX_LINE)
)


def read_path(path: Path, exclude: Collection[Path] = ()) -> Iterator[Stored | Skipped]:
    """Yield in the order of names. `exclude` holds resolved paths below `path` to leave out.

    A file that is named is yielded whatever it holds. In a folder, only mail is.
    """
    try:
        with open_tree(path) as node:
            yield from read_node(node, exclude)
    except OSError as error:
        raise cannot_read(path, error) from None


def cannot_read(path: Path, error: OSError) -> FilterdError:
    return FilterdError(f"cannot read {error.filename or path}: {error.strerror}.")


def read_node(node: Node, exclude: Collection[Path] = ()) -> Iterator[Stored | Skipped]:
    if not node.is_folder:
        yield from _read_file(node)
        return
    for found in files_below(node, exclude):
        yield from [found] if isinstance(found, Skipped) else read_mail_file(found)


def files_below(folder: Node, exclude: Collection[Path] = ()) -> Iterator[Node | Skipped]:
    """What `read_mail_file` should be given, in the order of names. No file is opened."""
    return _walk(folder, {folder.identity, *map(str, exclude)})


def read_mail_file(node: Node) -> Iterator[Stored | Skipped]:
    """The mail in one of a folder's files. A bad file never stops the others being read."""
    if node.name.startswith("."):
        yield Skipped(node.origin, "hidden")
    elif not node.is_file:
        yield Skipped(node.origin, "not a regular file")
    else:
        try:
            yield from map(only_mail, _read_file(node))
        except OSError as error:
            # In a live mailbox, a file may be renamed at any moment.
            yield unreadable(node, error)


def unreadable(node: Node, error: OSError) -> Skipped:
    return Skipped(node.origin, f"unreadable ({error.strerror})")


def only_mail(found: Stored | Skipped) -> Stored | Skipped:
    """Turn what is not mail, such as a mail server's index file, into a Skipped."""
    if isinstance(found, Skipped):
        return found
    if not found.raw or found.raw.isspace():
        return Skipped(found.origin, "empty")
    if found.raw.startswith(b"CRYPTED"):
        return Skipped(found.origin, "encrypted by Dovecot's mail_crypt (read it over IMAP)")
    if _PLACEHOLDER.match(found.raw):
        return Skipped(found.origin, PLACEHOLDER)
    if is_archive(found.raw):
        return Skipped(found.origin, "an archive (name it by itself)")
    if not ((line := _MAIL_FIELD_OR_BODY.search(found.raw)) and line[1]):
        return Skipped(found.origin, "not mail (no mail header)")
    return found


def _walk(folder: Node, passed: set[str]) -> Iterator[Node | Skipped]:
    entries: list[Node] = list(folder.children())
    if is_maildir(folder):
        # A Maildir's other entries are indexes, drafts in tmp, and other folders such as .Junk.
        yield from _beside_maildir(entries, passed)
        places = [node for node in entries if node.name in ("cur", "new") and node.is_folder]
        entries = [node for place in places for node in place.children()]
    # Resolving each of a million files would take longer than reading them.
    names = {identity.rpartition("/")[2] for identity in passed}
    for node in sorted(entries, key=natural_order):
        if (node.is_folder or node.is_link or node.name in names) and node.identity in passed:
            continue
        if node.is_folder and not node.name.startswith("."):
            passed.add(node.identity)  # Links may form a loop.
            yield from _walk(node, passed)
        else:
            yield node


def _beside_maildir(entries: list[Node], passed: set[str]) -> Iterator[Skipped]:
    """Name the mail that the user may have expected to be read."""
    for node in sorted(entries, key=natural_order):
        is_mail = node.name.lower().endswith((".eml", ".mbox")) or is_maildir(node)
        if is_mail and node.identity not in passed:
            yield Skipped(node.origin, "outside the Maildir's cur and new")


def _read_file(node: Node) -> Iterator[Stored]:
    with node.open() as file:
        yield from read_messages(file, node.origin)
