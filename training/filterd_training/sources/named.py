"""The mail that the operator named, in a form that a later retraining can read again."""

from argparse import Namespace
from pathlib import Path

from msgspec import Struct

from filterd.commands.folder_flags import overrides_from
from filterd.errors import FilterdError
from filterd.mailboxes.accounts import Account, Credentials, is_url
from filterd.mailboxes.roles import Overrides
from filterd.mailboxes.tables import AS_FOUND, Layout
from filterd.server.settings import Settings
from filterd_training.table_flags import layout_from


class Sources(Struct, frozen=True):
    """It never holds a password, only the name of the file that does."""

    limit: int
    ham: list[Path] = []
    spam: list[Path] = []
    data: list[Path] = []
    mailboxes: list[str] = []
    layout: Layout = AS_FOUND
    overrides: Overrides = Overrides()
    credentials: Credentials = Credentials()

    @property
    def locations(self) -> list[str]:
        return [*self.mailboxes, *map(str, [*self.ham, *self.spam, *self.data])]


def sources_from(arguments: Namespace, settings: Settings) -> Sources:
    """Paths are made absolute, since a timer runs elsewhere. Links stay links."""
    for url in filter(is_url, arguments.mailbox):
        Account.parse(url)
    sources = Sources(
        limit=settings.max_training_messages,
        ham=[path.absolute() for path in arguments.ham],
        spam=[path.absolute() for path in arguments.spam],
        data=[path.absolute() for path in arguments.data],
        mailboxes=[
            name if is_url(name) else str(Path(name).absolute()) for name in arguments.mailbox
        ],
        layout=layout_from(arguments),
        overrides=overrides_from(arguments),
        credentials=credentials_from(settings),
    )
    if not sources.locations:
        raise FilterdError(
            "no mail was named. Pass --mailbox PATH_OR_URL, or --ham PATH and --spam PATH."
        )
    return sources


def credentials_from(settings: Settings, earlier: Credentials | None = None) -> Credentials:
    earlier = earlier or Credentials()
    password_file = settings.imap_password_file or earlier.password_file
    ca_file = settings.imap_ca_file or earlier.ca_file
    return Credentials(password_file and password_file.absolute(), ca_file and ca_file.absolute())
