"""An IMAP account's URL, and where its password comes from: never the command line."""

import getpass
import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from filterd.errors import FilterdError

PASSWORD_VARIABLE = "FILTERD_IMAP_PASSWORD"
_URL = re.compile(r"[a-zA-Z][\w+]*://")
_PORTS = {"imaps": 993, "imap": 143}
_FORM = "Write imaps://USER@HOST, or imap://USER@HOST for STARTTLS."
_PASSWORD_PLACES = f"Put it in a file and pass --imap-password-file, or set {PASSWORD_VARIABLE}."


def is_url(location: str) -> bool:
    return _URL.match(location) is not None


@dataclass(frozen=True)
class Account:
    """`root` is its URL. With `folder`, only that one and those below it are read."""

    root: str
    implicit_tls: bool
    user: str
    host: str
    port: int
    folder: str

    @classmethod
    def parse(cls, url: str) -> Account:
        # No error repeats the URL, which may hold a password.
        try:
            parts = urlsplit(url)
            port = parts.port or _PORTS[parts.scheme]
        except ValueError, KeyError:
            raise FilterdError(f"the mailbox's URL is not an IMAP one. {_FORM}") from None
        if parts.password is not None:
            raise FilterdError(f"a password in a URL is open to other users. {_PASSWORD_PLACES}")
        user, folder = unquote(parts.username or ""), unquote(parts.path).strip("/")
        if parts.scheme not in _PORTS or not (parts.hostname and user and user.isprintable()):
            raise FilterdError(f"the mailbox's URL needs IMAP, a user and a host. {_FORM}")
        root = f"{parts.scheme}://{parts.netloc}"
        return cls(root, parts.scheme == "imaps", user, parts.hostname, port, folder)

    def holds(self, name: str) -> bool:
        return not self.folder or f"{name}/".casefold().startswith(f"{self.folder}/".casefold())


@dataclass(frozen=True)
class Credentials:
    password_file: Path | None = None
    ca_file: Path | None = None

    def password(self, account: Account) -> str:
        if self.password_file:
            text = self.password_file.read_text(encoding="utf-8-sig", errors="replace")
            password = text.strip("\n").partition("\n")[0]
        elif not (password := os.environ.get(PASSWORD_VARIABLE, "")) and sys.stdin.isatty():
            password = getpass.getpass(f"Password for {account.root}: ")
        if not password or "\n" in password or "\r" in password:
            raise FilterdError(f"{account.root} needs a password of one line. {_PASSWORD_PLACES}")
        return password
