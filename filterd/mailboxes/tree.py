"""Files and folders, alike on disk and inside a tar or zip archive. Nothing is ever written."""

import io
import os
import re
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from msgspec import Struct

from filterd.mailboxes.compression import read_blocks

_NUMBER = re.compile(r"(\d+)")


class OnDisk(Struct, frozen=True):
    origin: str
    name: str
    is_folder: bool
    is_file: bool
    is_link: bool = False

    @classmethod
    def at(cls, path: Path) -> OnDisk:
        """A path that the user named is read whatever it is: it may be a pipe."""
        is_folder = path.is_dir()
        return cls(str(path), path.name or path.absolute().name, is_folder, not is_folder)

    @property
    def identity(self) -> str:
        return os.path.realpath(self.origin)

    @property
    def is_foreign_link(self) -> bool:
        """Whether it would lead us, with our rights, where the link's owner may not go."""
        if not self.is_link or not (self.is_file or self.is_folder):
            return False
        path = Path(self.origin)
        return path.lstat().st_uid not in (0, os.geteuid(), path.stat().st_uid)

    def children(self) -> Iterator[OnDisk]:
        with os.scandir(self.origin) as entries:
            for entry in entries:
                try:
                    kind = entry.is_dir(), entry.is_file()
                except OSError:  # A link in a loop, or to where we may not look.
                    kind = False, False
                yield OnDisk(entry.path, entry.name, *kind, entry.is_symlink())

    def has_folder(self, name: str) -> bool:
        # Unlike Path.is_dir, this does not raise on a folder that we may not enter.
        return os.path.isdir(f"{self.origin}/{name}")  # noqa: PTH112

    def open(self) -> IO[bytes]:
        # Given a size, Python does not ask whether the file is a terminal.
        return open(self.origin, "rb", io.DEFAULT_BUFFER_SIZE)  # noqa: PTH123


@dataclass(frozen=True, slots=True)
class InArchive:
    origin: str
    name: str
    opener: Callable[[], IO[bytes]] | None = None
    members: dict[str, InArchive] = field(default_factory=dict)
    is_link = is_foreign_link = False

    @property
    def identity(self) -> str:
        return self.origin

    @property
    def is_folder(self) -> bool:
        return self.opener is None

    @property
    def is_file(self) -> bool:
        return self.opener is not None

    def children(self) -> Iterator[InArchive]:
        return iter(self.members.values())

    def has_folder(self, name: str) -> bool:
        return name in self.members and self.members[name].is_folder

    def open(self) -> IO[bytes]:
        assert self.opener
        return self.opener()


Node = OnDisk | InArchive


def first_bytes(node: Node) -> bytes:
    """How a file starts, once expanded."""
    with node.open() as file, closing(read_blocks(file)) as blocks:
        return next(blocks, b"")


def is_maildir(node: Node) -> bool:
    return node.has_folder("cur") or (node.has_folder("new") and node.has_folder("tmp"))


def natural_order(node: Node) -> tuple[str, str]:
    return natural_key(node.name)


def natural_key(name: str) -> tuple[str, str]:
    pieces = _NUMBER.split(name)
    pieces[1::2] = [number.zfill(20) for number in pieces[1::2]]
    return "".join(pieces), name
