"""Reports that wait for the store's owner: one file each. Several users may share a spool."""

import os
import secrets
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from filterd.errors import FilterdError
from filterd.feedback.report import Report, encode_report, read_opening, read_rest
from filterd.feedback.senders import as_sent_by
from filterd.files import exists, write_atomically

# For each Unix user, so that one cannot shut the others out.
MAX_SPOOLED_REPORTS = 5000
MAX_SPOOLED_BYTES = 512 * 1024 * 1024
_DRAFT_SECONDS = 3600
_SHARED_MODE = stat.S_ISGID | stat.S_ISVTX | 0o777


def spool_beside(socket_path: Path) -> Path:
    return socket_path.with_name(f"{socket_path.name}.spool") / "reports"


def make_shared_spool(spool: Path, group_id: int | None) -> None:
    """The group may enter and add files, but read or remove only its own. We may do all."""
    for folder in (spool.parent, spool):
        folder.mkdir(mode=0o700, exist_ok=True)
        if folder.lstat().st_uid != os.geteuid() or folder.is_symlink():
            raise FilterdError(f"the spool {folder} is not this user's own folder. Remove it.")
    if group_id is not None:
        os.chown(spool.parent, -1, group_id)
    spool.parent.chmod(0o700 if group_id is None else 0o750)
    # Set-group-id gives each file our own group, through which we read it.
    os.chown(spool, -1, os.getegid())
    # A service manager may forbid setting that bit, and make the folder for us instead.
    if stat.S_IMODE(spool.stat().st_mode) != _SHARED_MODE:
        spool.chmod(_SHARED_MODE)


class Spooler:
    """For a run of reports. It lists the spool at first, and again only when that seems full."""

    def __init__(self, spool: Path) -> None:
        self._spool, self._reports_left, self._bytes_left = spool, 0, 0

    def add(self, report: Report) -> None:
        """When this returns, the report is on the disk."""
        spool, data = self._spool, encode_report(replace(report, at=report.at or time.time()))
        if not self._has_room(len(data)):
            self._measure()
        if not self._has_room(len(data)):
            raise FilterdError(
                f"the spool {spool} is full, so this report and any after it were not kept."
                " Start the daemon that owns the label store."
            )
        write_atomically(spool / f"{time.time_ns()}-{secrets.token_hex(4)}", data, mode=0o640)
        self._reports_left -= 1
        self._bytes_left -= len(data)
        folder = os.open(spool, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)

    def _has_room(self, size: int) -> bool:
        return self._reports_left > 0 and self._bytes_left >= size

    def _measure(self) -> None:
        self._spool.mkdir(mode=0o700, parents=True, exist_ok=True)
        sizes = [found.st_size for _path, found in _list(self._spool) if _is_own(found)]
        self._reports_left = MAX_SPOOLED_REPORTS - len(sizes)
        self._bytes_left = MAX_SPOOLED_BYTES - sum(sizes)


def spool_report(spool: Path, report: Report) -> None:
    Spooler(spool).add(report)


def drain(
    spool: Path,
    deliver: Callable[[Report], object],
    complain: Callable[[str], object],
    seconds: float,
) -> int:
    """Deliver the oldest first, for about `seconds`. One that `deliver` raises on stays."""
    deadline, delivered = time.monotonic() + seconds, 0
    for path, found in _list(spool):
        if path.name.startswith(".") and time.time() - found.st_mtime < _DRAFT_SECONDS:
            continue
        try:
            report = _read(path)
        except FilterdError as error:
            complain(f"removed {path}: {error}")
        except OSError:
            continue  # It is another user's, or another drain has just taken it.
        else:
            deliver(report)
            delivered += 1
        with suppress(FileNotFoundError, PermissionError):
            path.unlink()
        if time.monotonic() > deadline:
            break
    return delivered


def count_waiting(spool: Path) -> int:
    return sum(not path.name.startswith(".") for path, _found in _list(spool))


def _list(spool: Path) -> Iterator[tuple[Path, os.stat_result]]:
    for path in sorted(spool.iterdir(), key=str) if exists(spool) else []:
        with suppress(FileNotFoundError):
            if stat.S_ISREG((found := path.lstat()).st_mode):
                yield path, found


def _read(path: Path) -> Report:
    # Its owner may have put a link or a pipe in its place since it was listed.
    with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        if not stat.S_ISREG((found := os.fstat(file.fileno())).st_mode):
            raise FilterdError("it is not a file.")
        report = read_rest(file, read_opening(file))
    return as_sent_by(report, found.st_uid, os.geteuid(), path.parent.stat().st_uid)


def _is_own(found: os.stat_result) -> bool:
    # What root writes is handed to the folder's owner, so root counts them all.
    return os.geteuid() in (0, found.st_uid)
