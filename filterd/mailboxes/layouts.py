"""Find the users and folders below a path, however the mail server or program laid them out."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import PurePosixPath

from filterd.mailboxes.archives import MAX_DEPTH
from filterd.mailboxes.files import is_whole_gmail_export, list_files
from filterd.mailboxes.folders import Entry, Folder
from filterd.mailboxes.maildir import FOREIGN_LINK, list_maildir
from filterd.mailboxes.mbox import starts_as_mbox
from filterd.mailboxes.paths import read_mail_file, unreadable
from filterd.mailboxes.roles import Role, role_of_name, role_of_path
from filterd.mailboxes.stored import Skipped
from filterd.mailboxes.tree import Node, first_bytes, is_maildir, natural_order

_HOLDERS = ("maildir", ".maildir", "mail")
# Here each mbox is one user's inbox.
_SPOOLS = ("/var/mail", "/spool/mail")
_ONE_MESSAGE = re.compile(r"\.(eml|emlx|txt|msg)(\.\w+)?$", re.IGNORECASE)
_NUMBERED = re.compile(r"\d(?!.*\.mbo?x\b)", re.IGNORECASE)
_SUFFIXES = re.compile(r"(\.(mbox|mbx|sbd|tar|tgz|zip|gz|bz2|xz|zst|lz4))+$", re.IGNORECASE)
_ENCODED = re.compile(r"&[A-Za-z0-9+,]*-")


@dataclass(frozen=True)
class _Place:
    """`levels` lead here from the path that was named, or from `user`'s top folder.

    While the user `is_guessed`, a folder further down may still prove to be another's top.
    """

    levels: tuple[str, ...] = ()
    user: str | None = None
    depth: int = 0
    is_guessed: bool = False

    def down(self, *levels: str) -> "_Place":
        return replace(self, levels=(*self.levels, *map(_readable, levels)), depth=self.depth + 1)

    def mbox(self, node: Node) -> Folder:
        path, place = PurePosixPath(node.identity), self.down(node.name)
        if node.name == "mbox" and path.parent.suffix == ".mbox":  # Apple Mail's export.
            place = self if self.levels else self.down(path.parent.name)
        elif str(path.parent).endswith(_SPOOLS) and not role_of_name(node.name):
            place = _Place(user=node.name)
        return place.folder(node, partial(list_files, [node], is_mbox=True))

    def folder(self, node: Node, entries: Callable[[], Iterator[Entry | Skipped]]) -> Folder:
        own_name = node.name.removeprefix(".").split(".") if is_maildir(node) else [node.name]
        levels = self.levels or (["INBOX"] if self.user else list(map(_readable, own_name)))
        role = role_of_path([role_of_name(level) for level in levels])
        if role is Role.UNCLEAR and node.is_file and is_whole_gmail_export(node):
            role = Role.GOOD
        return Folder(node.origin, self.user or "", "/".join(levels), role, entries)


def find_folders(root: Node) -> Iterator[Folder | Skipped]:
    if root.is_folder:
        return _walk(root, _Place(), set())
    return iter([_Place().mbox(root)])


def _walk(folder: Node, place: _Place, passed: set[str]) -> Iterator[Folder | Skipped]:
    if folder.identity in passed or place.depth > MAX_DEPTH:
        return
    passed.add(folder.identity)
    if folder.has_folder("dbox-Mails") or all(map(folder.has_folder, ("mailboxes", "storage"))):
        yield Skipped(folder.origin, "in Dovecot's dbox format (read it over IMAP)")
        return
    try:
        children: list[Node] = sorted(folder.children(), key=natural_order)
    except OSError as error:
        yield unreadable(folder, error)
        return
    yield from (Skipped(node.origin, FOREIGN_LINK) for node in children if node.is_foreign_link)
    children = [node for node in children if not node.is_foreign_link]
    if (place.user is None or place.is_guessed) and _is_users_top(folder, children):
        place = _Place(user=_user_name(folder), depth=place.depth)
    elif place.user is None and _is_home_for_mboxes(folder, children):
        place = _Place(user=_user_name(folder), depth=place.depth, is_guessed=True)
    if is_maildir(folder):
        yield place.folder(folder, partial(list_maildir, folder))
        children = [node for node in children if node.name not in ("cur", "new", "tmp")]
        children = [node for node in children if node.is_folder]
    elif own := [n for n in children if n.name.lower() in _HOLDERS[:2] and is_maildir(n)]:
        children = own  # A home folder: the rest is not mail.
    yield from _files([node for node in children if not node.is_folder], folder, place)
    for node in children:
        if node.is_folder and not node.name.startswith("."):
            yield from _walk(node, place.down(node.name), passed)
        elif node.is_folder and is_maildir(node):
            yield from _walk(node, place.down(*node.name[1:].split(".")), passed)


def _files(files: list[Node], folder: Node, place: _Place) -> Iterator[Folder]:
    loose = []
    for node in files:
        if _is_mbox(node):
            yield place.mbox(node)
        else:
            loose.append(node)
    if loose:
        yield place.folder(folder, partial(list_files, loose, is_mbox=False))


def _is_mbox(node: Node) -> bool:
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


def _is_users_top(folder: Node, children: list[Node]) -> bool:
    if any(_readable(node.name).lower() == "inbox" for node in children):
        return True
    if not is_maildir(folder):
        return False
    if folder.name.lower() in _HOLDERS:
        return True
    has_subfolders = any(node.name.startswith(".") and is_maildir(node) for node in children)
    return has_subfolders or not (folder.name.startswith(".") or role_of_name(folder.name))


def _is_home_for_mboxes(folder: Node, children: list[Node]) -> bool:
    """As /home/ann/mail is, where the inbox lies in the spool."""
    is_holder = folder.name.lower() in _HOLDERS and not folder.identity.endswith(_SPOOLS)
    return is_holder and any(map(_is_mbox, children))


def _user_name(top: Node) -> str:
    """As Dovecot would name the owner of /home/ann/Maildir, or of /var/vmail/example.org/ann."""
    parts = [part for part in top.identity.split("/") if part.lower() not in _HOLDERS]
    domain, name = ["", "", *parts][-2:]
    is_domain = "." in domain.strip(".") and not _SUFFIXES.search(domain) and "@" not in name
    return f"{name}@{domain}" if is_domain else name or top.name


def _readable(name: str) -> str:
    """Servers keep names in IMAP's own kind of UTF-7."""
    return _ENCODED.sub(_decoded, _SUFFIXES.sub("", name))


def _decoded(found: re.Match[str]) -> str:
    try:
        return f"+{found[0][1:]}".replace(",", "/").encode().decode("utf-7").replace("+", "&")
    except UnicodeDecodeError:
        return found[0]
