"""`filterd sweep`: label the mail that people have read and kept. It changes no mailbox."""

import time
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack

from filterd.commands.folder_flags import overrides_from
from filterd.commands.inputs import note
from filterd.commands.label_flags import owned_state
from filterd.errors import FilterdError
from filterd.feedback.forgetting import DAY
from filterd.feedback.store import open_store
from filterd.feedback.sweeping import Sighting, sweep
from filterd.mailboxes.accounts import Credentials
from filterd.mailboxes.choices import load_choices
from filterd.mailboxes.folders import Flags, Folder
from filterd.mailboxes.roles import Role
from filterd.mailboxes.stored import Skipped
from filterd.mailboxes.walker import check_names, open_mailbox
from filterd.server.settings import Settings, load_settings
from filterd.state import State

_OUTCOMES = {
    "ham": "labelled ham: read and kept",
    "spam": "labelled spam: read in Junk, or moved there",
    "unconfirmed": "unread in Junk: kept for training, but not counted",
    "unstamped": "of all those have no valid stamp, so are not counted",
    "known": "already labelled",
    "unread": "unread",
    "recent": "too recent (--min-age-hours)",
    "old": "too old (--days, or retention_days)",
    "forgotten": "forgotten on request",
}


def run(arguments: Namespace) -> None:
    settings = load_settings(vars(arguments))
    if not 0 <= arguments.min_age_hours / 24 < arguments.days:
        raise FilterdError("no mail is of such an age. Raise --days, or lower --min-age-hours.")
    state, passed = owned_state(settings), Counter[str]()
    with open_store(state.labels) as store:
        sightings = _sightings(arguments, settings, state, passed)
        outcomes = sweep(store, sightings, state.keyring()) + passed
    for outcome, meaning in _OUTCOMES.items():
        if outcomes[outcome] or outcome in ("ham", "spam"):
            print(f"{outcomes[outcome]:9,} {meaning}")


def _sightings(
    arguments: Namespace, settings: Settings, state: State, passed: Counter[str]
) -> Iterator[Sighting]:
    credentials = Credentials(settings.imap_password_file, settings.imap_ca_file)
    overrides = overrides_from(arguments), load_choices(state.folder_choices)
    # What the daemon has let expire must not come back each night.
    days = min(arguments.days, settings.retention_days or arguments.days)
    ages = arguments.min_age_hours * 3600, days * DAY
    with ExitStack() as stack:
        folders: list[Folder] = []
        for location in arguments.mailboxes:
            mailbox = stack.enter_context(open_mailbox(location, credentials, *overrides))
            for skipped in mailbox.skipped:
                _skip(skipped)
            folders += mailbox.folders
        check_names(overrides[0], folders)
        for folder in folders:
            if folder.role is Role.UNCLEAR:
                note(f"skipped {folder.origin}: pass --junk-folder or --good-folder for it")
        # One person's inbox and Junk may lie under different paths.
        for role in (Role.GOOD, Role.JUNK):
            for folder in folders:
                if folder.role is role:
                    yield from _in_folder(folder, *ages, passed)


def _in_folder(
    folder: Folder, youngest: float, oldest: float, passed: Counter[str]
) -> Iterator[Sighting]:
    for entry in folder.entries():
        if isinstance(entry, Skipped):
            _skip(entry)
        elif lies_with := folder.label(entry):
            age = max(time.time() - entry.received, 0) if entry.received else youngest
            if not youngest <= age <= oldest:
                passed["old" if age > oldest else "recent"] += 1
            elif isinstance(found := entry.read(), Skipped):
                _skip(found)
            else:
                is_read = Flags.SEEN in entry.flags
                yield Sighting(found.raw, folder.user, lies_with, is_read, entry.received)


def _skip(skipped: Skipped) -> None:
    note(f"skipped {skipped.origin}: {skipped.reason}")
