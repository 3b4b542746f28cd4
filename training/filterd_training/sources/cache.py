"""The gists of the mail that was read last time, so that a retraining parses only what is new.

The file is a line that names the code which wrote it, a checksum, and then MessagePack. Whatever
is wrong with it, the mail is just read again.
"""

import hashlib
import mmap
import os
import time
import zlib
from contextlib import suppress
from pathlib import Path

import msgspec

from filterd.files import write_atomically
from filterd.mailboxes.tree import Node, OnDisk
from filterd.model.recipe import Recipe
from filterd_training.edition import edition
from filterd_training.gist import Gist, Unparsed

_Content = tuple[Recipe, dict[bytes, Gist]]
_CHECKSUM_BYTES = 4
# A file could change again within one tick of its file system's clock, and keep its times.
SETTLED_SECONDS = 2


class Cache:
    """With no `path`, it starts empty and saves nothing."""

    def __init__(self, path: Path | None = None) -> None:
        self._path = path
        self._recipe, self.gists = _load(path) if path else (Recipe(), {})

    def require(self, recipe: Recipe) -> None:
        """Forget what another recipe gave."""
        if recipe != self._recipe:
            self._recipe, self.gists = recipe, {}

    def save(self, gists: dict[bytes, Gist]) -> None:
        """Only these are kept, so mail that has gone leaves no trace."""
        if not self._path or (gists and gists.keys() == self.gists.keys()):
            return
        # A full disk costs the next run some time, and this one nothing.
        with suppress(OSError):
            # With what a killed run left unfinished.
            for old in (self._path, *self._path.parent.glob(f".{self._path.name}.*")):
                old.unlink(missing_ok=True)
            if gists:
                write_atomically(self._path, _encode((self._recipe, gists)), mode=0o600)


def file_key(node: Node) -> bytes | None:
    """It changes whenever the file does. Take it before reading the file."""
    if not isinstance(node, OnDisk):
        return None
    try:
        found = os.stat(node.origin)  # noqa: PTH116
    except OSError:
        return None
    if found.st_ctime > time.time() - SETTLED_SECONDS:
        return None
    facts = found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
    return b"%x %x %x %x " % facts + os.fsencode(node.origin)


def content_key(mail: Unparsed) -> bytes:
    facts = mail.as_it_is, mail.unread, mail.stored.received or 0
    return b"%d %d %d " % facts + hashlib.sha256(mail.stored.raw).digest()


def _title() -> bytes:
    return f"filterd-features {edition()}\n".encode()


def _encode(content: _Content) -> bytearray:
    data = bytearray(_title())
    start = len(data) + _CHECKSUM_BYTES
    msgspec.msgpack.Encoder().encode_into(content, data, start)
    data[start - _CHECKSUM_BYTES : start] = _checksum(memoryview(data)[start:])
    return data


def _load(path: Path) -> _Content:
    start = len(_title()) + _CHECKSUM_BYTES
    with suppress(OSError, ValueError), path.open("rb") as file:
        # The features stay where they are, in the system's cache of the file.
        data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        if data[:start] == _title() + _checksum(data[start:]):
            return msgspec.msgpack.decode(data[start:], type=_Content)
    return Recipe(), {}


def _checksum(data: memoryview) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECKSUM_BYTES)
