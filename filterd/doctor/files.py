"""The state directory, the secrets and the model."""

import os
import pwd
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

from filterd.doctor.accounts import daemon_user
from filterd.doctor.finding import Finding
from filterd.errors import FilterdError
from filterd.feedback.overlay import load_overlay
from filterd.model.file import load_model
from filterd.model.scoring import GTUBE, STARTER_LEARNER
from filterd.protocols.filtering import filter_message
from filterd.server.settings import Settings
from filterd.state import State

TEST_MESSAGE = f"From: doctor@filterd.invalid\r\nSubject: Test\r\n\r\n{GTUBE}\r\n".encode()
_ROOM_BYTES = 200 * 1024 * 1024
_SECRETS = ("tls_key", "learn_key", "learn_token_file", "imap_password_file")


def check_state(settings: Settings) -> Iterator[Finding]:
    root = settings.state
    faults = [Finding("FAULT", "state", text) for text in _state_faults(settings)]
    if faults:
        yield from faults
    elif not root.exists():
        yield Finding("note", "state", f"{root} does not exist yet. filterd serve will make it.")
    else:
        yield Finding("ok", "state", f"{root} is private to {_name(root.stat().st_uid)}")


def _state_faults(settings: Settings) -> Iterator[str]:
    root, path = settings.state, shlex.quote(str(settings.state))
    nearest = next(place for place in (root, *root.absolute().parents) if place.exists())
    if not nearest.is_dir():
        yield f"{nearest} is not a directory. Pass another --state."
        return
    found = nearest.stat()
    if not os.access(nearest, os.W_OK | os.X_OK):
        yield f"this user cannot write in {nearest}. Run as {_name(found.st_uid)}, or pass --state."
        return
    if shutil.disk_usage(nearest).free < _ROOM_BYTES:
        yield f"the disk of {root} is nearly full, so labels and models may fail. Make room."
    if nearest != root:
        return
    if found.st_mode & 0o077:
        yield f"other users may enter {root}, which holds mail and keys. Run: chmod 700 {path}"
    owner = user.pw_name if (user := daemon_user(settings)) else _name(found.st_uid)
    if strays := [one for one in (root, *root.rglob("*")) if _owner(one) not in (owner, None)]:
        yield f"{strays[0]} does not belong to {owner}. Run: chown -R {owner}: {path}"
    try:
        State(root).keyring()
        load_overlay(State(root).overlay)
    except FilterdError as error:
        yield str(error)


def check_secrets(settings: Settings) -> Iterator[Finding]:
    for name in _SECRETS:
        if not (path := getattr(settings, name)):
            continue
        if not os.access(path, os.R_OK):
            yield Finding("FAULT", name, f"cannot read {path}. Mend the setting, or its owner.")
        elif path.stat().st_mode & 0o004:
            advice = f"Run: chmod o-r {shlex.quote(str(path))}"
            yield Finding("FAULT", name, f"every user may read {path}. {advice}")


def check_model(settings: Settings) -> Iterator[Finding]:
    model = load_model(settings.model or State(settings.state).model_in_force())
    if model.learner == STARTER_LEARNER:
        advice = "Train your own: filterd-train fit --mailbox PATH"
        yield Finding("note", "model", f"the starter misses much spam. {advice}")
    else:
        yield Finding("ok", "model", f"{model.id} ({model.learner})")
    # Not GTUBE, which never reaches the model.
    plain = TEST_MESSAGE.replace(GTUBE.encode(), b"Shall we meet on Friday?")
    if filter_message(plain, model).verdict:
        yield Finding("ok", "scoring", "a test message was scored")
    else:
        yield Finding("FAULT", "scoring", "it failed on a test message. Train the model again.")


def _owner(path: Path) -> str | None:
    try:
        return _name(path.lstat().st_uid)
    except FileNotFoundError:
        return None  # A running daemon's files come and go.


def _name(user_id: int) -> str:
    try:
        return pwd.getpwuid(user_id).pw_name
    except KeyError:
        return str(user_id)
