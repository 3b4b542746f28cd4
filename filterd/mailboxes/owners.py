"""Tell where one user's mail begins, and whose it is."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from filterd.mailboxes.files import is_mbox
from filterd.mailboxes.names import is_domain, levels_of, readable
from filterd.mailboxes.roles import Role, role_of_name
from filterd.mailboxes.tree import Node, is_maildir

_MAILDIRS = ("maildir", ".maildir")
_HOLDERS = (*_MAILDIRS, "mail", ".mail")
# Here each mbox is one user's inbox.
_SPOOLS = ("/var/mail", "/spool/mail", "/srv/mail")
_LOGIN_FILES = {".profile", ".bashrc", ".bash_profile", ".zshrc", ".cshrc", ".login"}
# iRedMail keeps ann in example.org/a/n/n/ann-2026.01.02.10.11.12.
_HASHED = re.compile(r"/([^/])(?:/[^/]){0,2}(/\1[^/]+)\Z")
_TIME_MADE = re.compile(r"-\d{4}(\.\d\d){5}\Z")


def is_home(folder: Node, children: Sequence[Node], goes_by_path: bool) -> bool:
    """Most of a home is not mail, though patches and saved files look like it."""
    return not is_maildir(folder) and (
        any(node.name in _LOGIN_FILES for node in children)
        or any(node.name.lower() in _MAILDIRS and is_maildir(node) for node in children)
        or (goes_by_path and _parent(folder) == "home")
    )


def is_for_mail(node: Node) -> bool:
    """Whether this, in a home, is where mail programs keep mail."""
    return node.name.lower() in _HOLDERS if node.is_folder else node.name == "mbox"


def is_in_spool(mbox: Node) -> bool:
    is_there = str(PurePosixPath(mbox.identity).parent).endswith(_SPOOLS)
    return is_there and not role_of_name(mbox.name)


def is_users_top(folder: Node, children: Sequence[Node], was_named: bool) -> bool:
    if any(_is_inbox(node, folder) for node in children):
        return True
    if not is_maildir(folder):
        return _parent(folder) == "user" and any(node.name == "cyrus.header" for node in children)
    if _has_subfolders(children) or folder.name.lower() in _HOLDERS:
        return True
    if folder.name.startswith((".", "[")):
        return False
    role = role_of_name(levels_of(folder)[0])
    # With no inbox beside it, example.org/contacts is an address.
    is_address = not was_named and is_domain(_parent(folder))
    return not role or (is_address and role in (Role.OTHER, Role.JUNK))


def is_served(top: Node, children: Sequence[Node]) -> bool:
    """Whether a mail server delivers here. It is then no export, nor a program's test data."""
    return "@" in user_name(top) or (is_maildir(top) and _has_subfolders(children))


def holds_mboxes_of_user(folder: Node, children: Sequence[Node]) -> bool:
    """As /home/ann/mail does, where the inbox lies in the spool."""
    is_holder = folder.name.lower() in _HOLDERS and not folder.identity.endswith(_SPOOLS)
    return is_holder and any(map(is_mbox, children))


def is_hosted_domain(node: Node, holder: Node) -> bool:
    """cPanel keeps mail/example.org/USER inside the account's own Maildir."""
    is_below_maildir = holder.name == "mail" and is_maildir(holder)
    return is_below_maildir and is_domain(node.name) and not is_maildir(node)


def user_name(top: Node) -> str:
    """As Dovecot would name the owner of /home/ann/Maildir, or of /var/vmail/example.org/ann."""
    path = "/".join(part for part in top.identity.split("/") if part.lower() not in _HOLDERS)
    path = _HASHED.sub(r"\2", _TIME_MADE.sub("", path.removesuffix("/home")))
    domain, name = ["", "", *path.split("/")][-2:]
    return f"{name}@{domain}" if is_domain(domain) and "@" not in name else name or top.name


def _is_inbox(node: Node, folder: Node) -> bool:
    if readable(node.name).lower() != "inbox":
        return False
    if not (is_domain(folder.name) and node.is_folder):
        return True
    # inbox@example.org has folders of its own.
    return not any(node.has_folder(name) for name in ("Maildir", ".Junk", ".Sent", ".Trash"))


def _has_subfolders(children: Sequence[Node]) -> bool:
    return any(node.name.startswith(".") and is_maildir(node) for node in children)


def _parent(node: Node) -> str:
    return PurePosixPath(node.identity).parent.name
