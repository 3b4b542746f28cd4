"""The daemon's user, and what it may do. Root, who usually runs the doctor, may do anything."""

import os
import pwd
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from filterd.doctor.finding import Finding
from filterd.errors import FilterdError
from filterd.server.privileges import LIBRARY, OPEN_PYTHON
from filterd.server.settings import Settings

# With `user`, the daemon reads these before it gives up root.
_READ_EARLY = ("tls_cert", "tls_key", "learn_cert", "learn_key", "learn_token_file", "learn_ca")


def daemon_user(settings: Settings) -> pwd.struct_passwd | None:
    """`user`, or else the state's owner, if that has an account."""
    try:
        if settings.user:
            return pwd.getpwnam(settings.user)
        return pwd.getpwuid(settings.state.stat().st_uid)
    except KeyError, OSError:
        if settings.user:
            advice = "Add one, or pass another --user."
            raise FilterdError(f"there is no user {settings.user}. {advice}") from None
        return None


def check_access(settings: Settings, config: Path | None) -> Iterator[Finding]:
    user = daemon_user(settings)
    if os.geteuid() != 0 or not user or user.pw_uid == 0:
        return
    starts_as_root = bool(settings.user) or settings.position == "front"
    if not _may_read(user, python := LIBRARY if starts_as_root else Path(sys.executable)):
        yield Finding("FAULT", "python", f"{user.pw_name} cannot read {python}. {OPEN_PYTHON}")
    files = {"model": settings.model, "imap_password_file": settings.imap_password_file}
    if not starts_as_root:
        files |= {"config": config} | {name: getattr(settings, name) for name in _READ_EARLY}
    for name, path in files.items():
        if path and path.exists() and not _may_read(user, path):
            advice = "Give it, and the folders above it, to that user's group."
            yield Finding("FAULT", name, f"{user.pw_name} cannot read {path}. {advice}")


def _may_read(user: pwd.struct_passwd, path: Path) -> bool:
    groups = os.getgrouplist(user.pw_name, user.pw_gid)
    command = ["test", "-r", str(path.absolute())]
    return not subprocess.call(command, user=user.pw_uid, group=user.pw_gid, extra_groups=groups)
