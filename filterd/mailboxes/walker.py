"""Open a mailbox, or a whole server's, by its path or IMAP URL."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from filterd.errors import FilterdError
from filterd.mailboxes.accounts import Account, Credentials, is_url
from filterd.mailboxes.archives import open_tree
from filterd.mailboxes.folders import Folder
from filterd.mailboxes.layouts import find_folders
from filterd.mailboxes.paths import cannot_read
from filterd.mailboxes.roles import Overrides, matches
from filterd.mailboxes.stored import Skipped


@dataclass(frozen=True)
class Mailbox:
    """`skipped` is what could not be looked into."""

    folders: list[Folder]
    skipped: list[Skipped]


@contextmanager
def open_mailbox(
    location: str | Path, credentials: Credentials | None = None, *overrides: Overrides
) -> Iterator[Mailbox]:
    """Its messages can be read until the block ends. Of `overrides`, the first to fit counts."""
    with ExitStack() as stack:
        found = _find(str(location), credentials or Credentials(), stack)
        skipped = [item for item in found if isinstance(item, Skipped)]
        folders = [_overridden(item, overrides) for item in found if isinstance(item, Folder)]
        if not folders:
            cause = f"{skipped[0].origin} is {skipped[0].reason}" if skipped else "it has none"
            raise FilterdError(f"no mail folder found in {location}: {cause}. Pass another.")
        yield Mailbox(folders, skipped)


def check_names(overrides: Overrides, folders: Sequence[Folder]) -> None:
    """A name that fits no folder is most likely a slip."""
    for pattern in (*overrides.junk, *overrides.good, *overrides.skip):
        if not any(matches(pattern, folder.user, folder.name) for folder in folders):
            raise FilterdError(f"no folder of the mailboxes is named {pattern}. Check the name.")


def _overridden(folder: Folder, overrides: Sequence[Overrides]) -> Folder:
    roles = (each.role(folder.user, folder.name) for each in overrides)
    return replace(folder, role=next(filter(None, roles), folder.role))


def _find(location: str, credentials: Credentials, stack: ExitStack) -> Sequence[Folder | Skipped]:
    if is_url(location):
        from filterd.mailboxes.imap import open_account

        return stack.enter_context(open_account(Account.parse(location), credentials))
    path = Path(location)
    try:
        path.stat()
        return list(find_folders(stack.enter_context(open_tree(path))))
    except OSError as error:
        raise cannot_read(path, error) from None
