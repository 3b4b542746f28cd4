"""Tell where one user's mail begins, and whose it is."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from filterd.mailboxes.files import is_mbox
from filterd.mailboxes.names import is_domain, levels_of, readable
from filterd.mailboxes.roles import Role, role_of_name
from filterd.mailboxes.tree import Node, is_maildir

_HOLDERS = ("maildir", ".maildir", "mail")
# Here each mbox is one user's inbox.
_SPOOLS = ("/var/mail", "/spool/mail", "/srv/mail")
_LOGIN_FILES = {".profile", ".bashrc", ".bash_profile", ".zshrc", ".cshrc", ".login"}


def is_home(folder: Node, children: Sequence[Node], was_named: bool) -> bool:
    """Most of a home is not mail, though patches and saved files look like it."""
    return (
        any(node.name in _LOGIN_FILES for node in children)
        or any(node.name.lower() in _HOLDERS[:2] and is_maildir(node) for node in children)
        or (not was_named and _parent(folder) == "home")
    )


def is_for_mail(node: Node) -> bool:
    """Whether this, in a home, is where mail programs keep mail."""
    return node.name.lower() in _HOLDERS if node.is_folder else node.name == "mbox"


def is_in_spool(mbox: Node) -> bool:
    is_there = str(PurePosixPath(mbox.identity).parent).endswith(_SPOOLS)
    return is_there and not role_of_name(mbox.name)


def is_users_top(folder: Node, children: Sequence[Node], is_in_home: bool) -> bool:
    inboxes = [node for node in children if readable(node.name).lower() == "inbox"]
    if any(not is_in_home or is_maildir(node) or is_mbox(node) for node in inboxes):
        return True
    if not is_maildir(folder):
        return False
    has_subfolders = any(node.name.startswith(".") and is_maildir(node) for node in children)
    if has_subfolders or folder.name.lower() in _HOLDERS:
        return True
    if folder.name.startswith((".", "[")):
        return False
    role = role_of_name(levels_of(folder)[0])
    # example.org/contacts is an address, where Junk or Sent would be one account's folder.
    return not role or (role is Role.OTHER and is_domain(_parent(folder)))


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
    parts = [part for part in top.identity.split("/") if part.lower() not in _HOLDERS]
    domain, name = ["", "", *parts][-2:]
    return f"{name}@{domain}" if is_domain(domain) and "@" not in name else name or top.name


def _parent(node: Node) -> str:
    return PurePosixPath(node.identity).parent.name
