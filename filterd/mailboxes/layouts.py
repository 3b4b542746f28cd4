"""Find the users and folders below a path, however the mail server or program laid them out."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePosixPath

from filterd.mailboxes import owners
from filterd.mailboxes.archives import MAX_DEPTH
from filterd.mailboxes.files import is_mbox, is_whole_gmail_export, list_files
from filterd.mailboxes.folders import Entry, Folder
from filterd.mailboxes.maildir import FOREIGN_LINK, list_maildir
from filterd.mailboxes.names import is_domain, is_hidden, levels_of, readable
from filterd.mailboxes.paths import unreadable
from filterd.mailboxes.roles import Role, role_of_name, role_of_path
from filterd.mailboxes.stored import Skipped
from filterd.mailboxes.tree import Node, is_maildir, natural_order


@dataclass(frozen=True)
class _Place:
    """`levels` lead here from the path that was named, or from `user`'s top folder.

    While the user `is_guessed`, a folder further down may still prove to be another's top.
    If it `is_in_home`, only a server's mailbox further down is mail, as in /home/vmail.
    """

    levels: tuple[str, ...] = ()
    user: str | None = None
    depth: int = 0
    is_guessed: bool = False
    is_in_home: bool = False

    def down(self, *levels: str) -> _Place:
        return replace(self, levels=(*self.levels, *levels), depth=self.depth + 1)

    def entering(self, folder: Node, children: list[Node]) -> _Place:
        if self.user and not self.is_guessed:
            return self
        if self.is_in_home and not owners.is_served(folder, children):
            return self
        if owners.is_users_top(folder, children, was_named=not self.depth):
            return _Place(user=owners.user_name(folder), depth=self.depth)
        if not self.user and owners.holds_mboxes_of_user(folder, children):
            return _Place(user=owners.user_name(folder), depth=self.depth, is_guessed=True)
        return self

    def mbox(self, node: Node) -> Folder:
        parent, place = PurePosixPath(node.identity).parent, self.down(readable(node.name))
        if node.name == "mbox" and parent.suffix == ".mbox":  # Apple Mail's export.
            place = self if self.levels else self.down(readable(parent.name))
        elif owners.is_in_spool(node):
            place = _Place(user=node.name)
        return place.folder(node, partial(list_files, [node], in_mbox=True))

    def folder(self, node: Node, entries: Callable[[], Iterator[Entry | Skipped]]) -> Folder:
        levels = self.levels or (["INBOX"] if self.user else levels_of(node))
        role = role_of_path([role_of_name(level) for level in levels])
        if role is Role.UNCLEAR and node.is_file and is_whole_gmail_export(node):
            role = Role.GOOD
        # The inbox of spam@example.org is where people send spam, or where a filter puts it.
        if role is Role.GOOD and role_of_name((self.user or "").partition("@")[0]) is Role.JUNK:
            role = Role.UNCLEAR
        return Folder(node.origin, self.user or "", "/".join(levels), role, entries)


def find_folders(root: Node) -> Iterator[Folder | Skipped]:
    if root.is_folder:
        return _walk(root, _Place(), set())
    return iter([_Place().mbox(root)])


def _walk(folder: Node, place: _Place, passed: set[str]) -> Iterator[Folder | Skipped]:
    # A link in a home may lead to the whole disk.
    is_astray = place.is_in_home and (folder.is_link or folder.has_folder(".git"))
    if is_astray or folder.identity in passed or place.depth > MAX_DEPTH:
        return
    passed.add(folder.identity)
    if folder.has_folder("dbox-Mails") or all(map(folder.has_folder, ("mailboxes", "storage"))):
        yield Skipped(folder.origin, "in Dovecot's dbox format (read it over IMAP)")
        return
    try:
        # A folder is known by its own name, and not by that of a link to it.
        children: list[Node] = sorted(
            folder.children(), key=lambda node: (node.is_link, natural_order(node))
        )
    except OSError as error:
        yield unreadable(folder, error)
        return
    links = [node for node in children if node.is_foreign_link]
    children = [node for node in children if not node.is_foreign_link]
    if owners.is_home(folder, children, goes_by_path=place.depth > 0 and not place.user):
        yield from _in_home(folder, children, place.depth, passed)
        children = [node for node in children if not owners.is_for_mail(node)]
        place = _Place(depth=place.depth, is_in_home=True)
    place = place.entering(folder, children)
    for link in filter(owners.is_for_mail, links) if place.is_in_home else links:
        yield Skipped(link.origin, FOREIGN_LINK)
    if is_maildir(folder):
        children = [node for node in children if node.name not in ("cur", "new", "tmp")]
    yield from _own_mail(folder, children, place)
    for node in children:
        if owners.is_hosted_domain(node, folder) and node.is_folder:
            yield from _walk(node, _Place(depth=place.depth + 1), passed)
        elif node.is_folder and not is_hidden(node):
            yield from _walk(node, place.down(*levels_of(node)), passed)


def _in_home(
    home: Node, children: list[Node], depth: int, passed: set[str]
) -> Iterator[Folder | Skipped]:
    place = _Place(user=owners.user_name(home), depth=depth + 1, is_guessed=True)
    for node in filter(owners.is_for_mail, children):
        if node.is_folder:
            yield from _walk(node, place, passed)
        elif is_mbox(node):
            yield place.mbox(node)


def _own_mail(folder: Node, children: list[Node], place: _Place) -> Iterator[Folder | Skipped]:
    if not place.is_in_home:
        if is_maildir(folder):
            yield place.folder(folder, partial(list_maildir, folder))
        else:
            yield from _files([node for node in children if not node.is_folder], folder, place)
    elif is_maildir(folder) or (is_domain(folder.name) and any(map(is_mbox, children))):
        yield Skipped(folder.origin, "in a home, outside its mail folders (name it by itself)")


def _files(files: list[Node], folder: Node, place: _Place) -> Iterator[Folder]:
    loose = []
    for node in files:
        if node.name.startswith("."):
            continue  # A server's own, such as .subscriptions.
        if is_mbox(node):
            yield place.mbox(node)
        else:
            loose.append(node)
    if loose:
        yield place.folder(folder, partial(list_files, loose, in_mbox=False))
