"""Write files so that a reader, or a crash, sees all of one or none of it."""

import os
import secrets
from collections.abc import Iterable
from pathlib import Path


def write_atomically(
    path: Path, data: bytes | Iterable[bytes | memoryview], mode: int = 0o644
) -> None:
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.writelines([data] if isinstance(data, bytes) else data)
            file.flush()
            os.fsync(file.fileno())
        give_to_folder_owner(draft)
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        if draft.exists():
            draft.unlink()


def exists(path: Path) -> bool:
    """Unlike `Path.exists`, this raises if we may not look: that is no sign that it has gone."""
    try:
        path.stat()
    except FileNotFoundError, NotADirectoryError:
        return False
    return True


def remove_with_drafts(path: Path) -> None:
    """Drafts are what a killed `write_atomically` left unfinished."""
    for each in (path, *path.parent.glob(f".{path.name}.*")):
        each.unlink(missing_ok=True)


def give_to_folder_owner(path: Path) -> None:
    """What root writes into the daemon's folder must stay usable by the daemon."""
    if os.geteuid() == 0 and (folder := path.parent.stat()).st_uid != 0:
        os.chown(path, folder.st_uid, folder.st_gid, follow_symlinks=False)
