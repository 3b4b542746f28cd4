"""Open a tar or zip archive as a folder. Nothing is unpacked by name, so no name can do harm."""

import io
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from filterd.mailboxes.compression import DAMAGE, UnreadableError, check_expansion, read_blocks
from filterd.mailboxes.tree import InArchive, Node, OnDisk, first_bytes

MAX_DEPTH = 50
_DAMAGE = tarfile.TarError, zipfile.BadZipFile, *DAMAGE
_DAMAGED = "the archive is damaged or cut short"

# A name, a size, and how to open it: a folder has no way.
Member = tuple[str, int, Callable[[], IO[bytes]] | None]


@contextmanager
def open_tree(path: Path) -> Iterator[Node]:
    node = OnDisk.at(path)
    head = first_bytes(node) if path.is_file() else b""
    if not is_archive(head):
        yield node
        return
    with ExitStack() as stack:
        try:
            members = list((_zip if head.startswith(b"PK\3\4") else _tar)(path, head, stack))
        except _DAMAGE:
            raise UnreadableError(_DAMAGED) from None
        check_expansion(path.stat().st_size, sum(size for _name, size, _opener in members))
        yield _as_tree(InArchive(node.origin, node.name), members)


def is_archive(head: bytes) -> bool:
    return head.startswith(b"PK\3\4") or (head[257:262] == b"ustar" and b"\0" in head[:257])


def _as_tree(root: InArchive, members: list[Member]) -> InArchive:
    for name, _size, opener in members:
        parts = [part for part in name.replace("\\", "/").split("/") if part not in ("", ".")]
        if len(parts) > MAX_DEPTH:
            raise UnreadableError(f"the archive has folders over {MAX_DEPTH} deep")
        if "__MACOSX" in parts:
            continue
        node = root
        for depth, part in enumerate(parts, 1):
            if part not in node.members:
                own = opener if depth == len(parts) else None
                node.members[part] = InArchive(f"{node.origin}/{part}", part, own)
            node = node.members[part]
    return root


def _zip(path: Path, _head: bytes, stack: ExitStack) -> Iterator[Member]:
    archive = stack.enter_context(zipfile.ZipFile(path))
    for info in archive.infolist():
        if info.flag_bits & 1:
            raise UnreadableError("the archive has a password; unpack it first")
        opener = partial(_Member, partial(archive.open, info))
        yield info.filename, info.file_size, None if info.is_dir() else _buffered(opener)


def _tar(path: Path, head: bytes, stack: ExitStack) -> Iterator[Member]:
    file: IO[bytes] = stack.enter_context(path.open("rb"))
    if file.read(len(head)) != head:
        # A compressed stream cannot jump about. The copy has no name, so it ends with us.
        file.seek(0)
        blocks, file = read_blocks(file), stack.enter_context(TemporaryFile())  # noqa: SIM115
        file.writelines(blocks)
    file.seek(0)
    archive = stack.enter_context(tarfile.open(fileobj=file, mode="r:"))  # noqa: SIM115
    files: dict[str, tarfile.TarInfo] = {}
    for info in archive:
        if info.isdir():
            yield info.name, 0, None
        # Dovecot copies a message by making a hard link.
        elif target := info if info.isfile() else info.islnk() and files.get(info.linkname):
            files[info.name] = target
            opener = partial(_Member, partial(archive.extractfile, target))
            yield info.name, target.size, _buffered(opener)


def _buffered(opener: Callable[[], _Member]) -> Callable[[], IO[bytes]]:
    return lambda: io.BufferedReader(opener())


class _Member(io.RawIOBase):
    """A member whose faults are OSErrors, as those of a file on disk are."""

    def __init__(self, opener: Callable[[], IO[bytes] | None]) -> None:
        self._opener = opener
        self._file: IO[bytes] | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        try:
            self._file = self._file or self._opener()
            data = self._file.read(len(buffer)) if self._file else b""
        except _DAMAGE:
            raise UnreadableError(_DAMAGED) from None
        buffer[: len(data)] = data
        return len(data)
