"""Read an account over IMAP: always under verified TLS, and by commands that change nothing."""

import imaplib
import re
import ssl
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import pairwise
from typing import Any

from imap_tools import FolderInfo, ImapToolsError, MailBox, MailBoxStartTls
from imap_tools.errors import MailboxFolderSelectError, MailboxLoginError

from filterd.errors import FilterdError
from filterd.mailboxes.accounts import Account, Credentials
from filterd.mailboxes.folders import Entry, Folder, flags_named
from filterd.mailboxes.paths import only_mail
from filterd.mailboxes.read_ahead import ReadAhead
from filterd.mailboxes.roles import Role, role_of_name, role_of_path
from filterd.mailboxes.stored import Skipped, Stored
from filterd.mailboxes.times import time_in_internal_date
from filterd.trust import client_context

TIMEOUT_SECONDS = 60
MAX_FAULTS = 30
_LISTED_AT_ONCE = 5000
# RFC 6154. The last three show other folders' mail again.
_SPECIAL_USE = {
    "\\junk": Role.JUNK,
    "\\trash": Role.TRASH,
    "\\drafts": Role.DRAFTS,
    "\\sent": Role.SENT,
    "\\archive": Role.GOOD,
    **dict.fromkeys(["\\all", "\\flagged", "\\important"], Role.OTHER),
}
_UID = re.compile(rb"\bUID (\d+)")
_INTERNAL_DATE = re.compile(rb'INTERNALDATE "([^"]*)"')


@contextmanager
def open_account(account: Account, credentials: Credentials) -> Iterator[list[Folder]]:
    password, context = credentials.password(account), client_context(credentials.ca_file)
    with _explained(account):
        session = _Session(account, partial(_log_in, account, password, context))
    try:
        with _explained(account):
            folders = session.folders()
        yield folders
    finally:
        _log_out(session.box)


def _log_in(account: Account, password: str, context: ssl.SSLContext) -> Any:
    connect: Any = MailBox if account.implicit_tls else MailBoxStartTls
    box = connect(account.host, account.port, timeout=TIMEOUT_SECONDS, ssl_context=context)
    with ExitStack() as on_failure:
        on_failure.callback(_log_out, box)
        login = box.login if (account.user + password).isascii() else box.login_utf8
        login(account.user, password, initial_folder=None)
        on_failure.pop_all()
    return box


def _log_out(box: Any) -> None:
    with suppress(OSError, imaplib.IMAP4.error, ImapToolsError):
        box.logout()


class _Session:
    def __init__(self, account: Account, log_in: Callable[[], Any]) -> None:
        self.account, self.box, self._log_in = account, log_in(), log_in
        self._examined: str | None = None
        self._ahead, self._faults = ReadAhead(self._contents), 0

    def folders(self) -> list[Folder]:
        listed: list[FolderInfo] = self.box.folder.list()
        levels = {f.name: tuple(f.name.split(f.delim) if f.delim else [f.name]) for f in listed}
        flags = {info.name: [flag.lower() for flag in info.flags] for info in listed}
        special = {
            levels[name]: _SPECIAL_USE[flag]
            for name in flags
            for flag in flags[name]
            if flag in _SPECIAL_USE
        }
        folders = []
        for raw_name, path in sorted(levels.items()):
            name = "/".join(path)
            if {"\\noselect", "\\nonexistent"} & {*flags[raw_name]} or not self.account.holds(name):
                continue
            roles = [special.get(path[: n + 1]) or role_of_name(path[n]) for n in range(len(path))]
            origin = f"{self.account.root}/{name}"
            entries = partial(self._entries, raw_name, origin)
            folders.append(Folder(origin, self.account.user, name, role_of_path(roles), entries))
        return folders

    def _entries(self, name: str, origin: str) -> Iterator[Entry | Skipped]:
        with _explained(self.account):
            try:
                self._examine(name)
            except MailboxFolderSelectError:
                yield Skipped(origin, "unreadable (the server refused to open it)")
                return
            uids = sorted(map(int, self.box.uids(charset=None)))
        content = partial(self._ahead.read, name, uids)
        for start in range(0, len(uids), _LISTED_AT_ONCE):
            some = uids[start : start + _LISTED_AT_ONCE]
            with _explained(self.account):
                lines = self._fetch(name, f"{some[0]}:{some[-1]}", "(FLAGS INTERNALDATE)")
            for line in lines:
                # Another client's change of flags arrives among the answers, with no date.
                if line and (uid := _UID.search(line)) and (date := _INTERNAL_DATE.search(line)):
                    key, received = uid[1].decode(), time_in_internal_date(date[1])
                    flags = flags_named(flag.decode("latin-1") for flag in imaplib.ParseFlags(line))
                    read = partial(_read, content, int(key), f"{origin}/;UID={key}", received)
                    yield Entry(key, flags, received, read)

    def _contents(self, name: str, uids: Sequence[int], most_bytes: int) -> dict[int, bytes]:
        with _explained(self.account):
            try:
                items = self._fetch(
                    name, ",".join(map(str, uids)), f"(BODY.PEEK[]<0.{most_bytes}>)"
                )
            except imaplib.IMAP4.error:
                # Dovecot hangs up over one damaged file, which must not cost the rest.
                self._faults += 1
                if self._faults > MAX_FAULTS:
                    raise
                _log_out(self.box)
                self.box, self._examined = self._log_in(), None
                return {}
        # Some servers give the UID after the content.
        return {
            int(uid[1]): item[1]
            for item, after in pairwise(items)
            if isinstance(item, tuple) and (uid := _UID.search(item[0]) or _UID.search(after))
        }

    def _fetch(self, name: str, uids: str, parts: str) -> list[Any]:
        self._examine(name)
        status, items = self.box.client.uid("FETCH", uids, parts)
        if status != "OK" and b"EXPUNGE" not in items[-1].upper():
            raise imaplib.IMAP4.error(items[-1].decode(errors="replace"))
        return list(items) if status == "OK" else []

    def _examine(self, name: str) -> None:
        if self._examined != name:
            self._examined = None
            self.box.folder.set(name, readonly=True)
            self._examined = name


def _read(
    content: Callable[[int], bytes | None], uid: int, origin: str, received: int | None
) -> Stored | Skipped:
    if (raw := content(uid)) is None:
        return Skipped(origin, "removed meanwhile, or the server cannot read it")
    return only_mail(Stored(origin, raw, received))


@contextmanager
def _explained(account: Account) -> Iterator[None]:
    try:
        yield
    except ssl.SSLCertVerificationError as error:
        raise FilterdError(
            f"cannot trust {account.root}: {error.verify_message.rstrip('.')}. Use the name in"
            " its certificate, and pass a private authority's with --imap-ca-file."
        ) from None
    except MailboxLoginError:
        raise FilterdError(f"{account.root} refused the login. Check user and password.") from None
    except (OSError, imaplib.IMAP4.error, ImapToolsError, ValueError) as error:
        cause = getattr(error, "strerror", None) or str(error).rstrip(".")
        raise FilterdError(
            f"cannot read {account.root}: {cause}. Check the server:"
            " imaps:// starts with TLS, and imap:// needs STARTTLS."
        ) from None
