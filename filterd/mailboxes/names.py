"""Read a mail folder's name from that of its file or directory."""

import re

from filterd.mailboxes.roles import role_of_name
from filterd.mailboxes.tree import Node, is_maildir

_SUFFIXES = re.compile(r"(\.(mbox|mbx|sbd|tar|tgz|zip|gz|bz2|xz|zst|lz4))+$", re.IGNORECASE)
_DOMAIN = re.compile(r"([\w-]+\.)+([^\W\d_]{2,}|xn--[\w-]+)")
_KMAIL_SUBFOLDERS = re.compile(r"\.(.+)\.directory")
_ENCODED = re.compile(r"&[A-Za-z0-9+,]*-")


def levels_of(node: Node) -> list[str]:
    """Maildir++ writes Junk/Old as .Junk.Old, and OfflineIMAP as Junk.Old or [Gmail].Spam."""
    if parent := _KMAIL_SUBFOLDERS.fullmatch(node.name):
        return [readable(parent[1])]
    first, *rest = node.name.split(".")
    if rest and (first[:1] in "[" or role_of_name(readable(first))) and is_maildir(node):
        return [readable(level) for level in (first, *rest) if level]
    return [readable(node.name)]


def is_domain(name: str) -> bool:
    return bool(_DOMAIN.fullmatch(name)) and not _SUFFIXES.search(name)


def is_hidden(folder: Node) -> bool:
    is_for_mail = is_maildir(folder) or _KMAIL_SUBFOLDERS.fullmatch(folder.name)
    return folder.name.startswith(".") and not is_for_mail


def readable(name: str) -> str:
    """Servers keep names in IMAP's own kind of UTF-7."""
    return _ENCODED.sub(_decoded, _SUFFIXES.sub("", name))


def _decoded(found: re.Match[str]) -> str:
    try:
        return f"+{found[0][1:]}".replace(",", "/").encode().decode("utf-7").replace("+", "&")
    except UnicodeDecodeError:
        return found[0]
