"""Give up root, once the ports are bound and the TLS key is read."""

import logging
import os
import pwd
import resource
import sys
from pathlib import Path

from filterd.errors import FilterdError
from filterd.server.settings import Settings

log = logging.getLogger(__name__)

LIBRARY = Path(os.__file__).resolve().parent
OPEN_PYTHON = "Install filterd with a Python that every user may read."
_SPARE_FILES = 256


def allow_connections(count: int) -> None:
    """A client and its connection to the next server each take a file descriptor."""
    wanted = 2 * count + _SPARE_FILES
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= hard < wanted:
        log.warning("max_connections needs %d open files, but ulimit -n allows %d", wanted, hard)
        wanted = hard
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def drop_root(settings: Settings) -> None:
    user = _chosen_user(settings)
    if user and user.pw_uid != os.geteuid():
        if os.geteuid() != 0:
            raise FilterdError(f"only root can become {user.pw_name}. Leave out --user.")
        if not settings.state.exists():
            settings.state.mkdir(mode=0o700, parents=True)
            os.chown(settings.state, user.pw_uid, user.pw_gid)
        _resolve_import_paths()
        os.initgroups(user.pw_name, user.pw_gid)
        os.setgid(user.pw_gid)
        os.setuid(user.pw_uid)
        if not os.access(LIBRARY, os.R_OK | os.X_OK):
            raise FilterdError(f"{user.pw_name} may not read {LIBRARY}. {OPEN_PYTHON}")
    if settings.position == "front" and os.geteuid() == 0:
        log.warning("serving outside clients as root. Pass --user to drop it")


def _resolve_import_paths() -> None:
    """Some modules load at their first use, and a link to them may lie in root's home."""
    packages = [vars(module).get("__path__") for module in sys.modules.values() if module]
    for paths in (sys.path, *packages):
        if isinstance(paths, list):
            paths[:] = map(os.path.realpath, paths)


def _chosen_user(settings: Settings) -> pwd.struct_passwd | None:
    try:
        if settings.user:
            return pwd.getpwnam(settings.user)
        if settings.position == "front" and os.geteuid() == 0 and settings.state.exists():
            return pwd.getpwuid(settings.state.stat().st_uid)
    except KeyError:
        name = settings.user or f"that owns {settings.state}"
        raise FilterdError(f"there is no user {name}. Add one, or pass another --user.") from None
    return None
