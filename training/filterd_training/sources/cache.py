"""The gists of the mail that was read last time, so that a retraining parses only what is new.

The file is a line that names the code which wrote it, all the features, the rest as MessagePack,
the length of that, and a checksum. Whatever is wrong with it, the mail is just read again.
"""

import hashlib
import mmap
import os
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate, pairwise
from pathlib import Path

import msgspec
from msgspec.structs import replace

from filterd.files import remove_with_drafts, write_atomically
from filterd.mailboxes.tree import Node, OnDisk
from filterd.model.recipe import Recipe
from filterd_training.edition import edition
from filterd_training.gist import Gist, Unparsed

_Index = tuple[Recipe, dict[bytes, Gist], list[int]]
_NUMBER = 8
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
            remove_with_drafts(self._path)
            if gists:
                write_atomically(self._path, _encode(self._recipe, gists), mode=0o600)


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
    """Its length keeps the features aligned."""
    return f"filterd-gists: {edition()}\n".encode()


def _encode(recipe: Recipe, gists: dict[bytes, Gist]) -> Iterator[bytes | memoryview]:
    """In pieces, so that the features are not copied."""
    features = [gist.features for gist in gists.values()]
    index = {key: replace(gist, features=memoryview(b"")) for key, gist in gists.items()}
    packed = msgspec.msgpack.encode((recipe, index, [len(each) for each in features]))
    yield _title()
    checksum = 0
    pieces: list[bytes | memoryview] = [*features, packed, len(packed).to_bytes(_NUMBER)]
    for piece in pieces:
        checksum = zlib.crc32(piece, checksum)
        yield piece
    yield checksum.to_bytes(_NUMBER)


def _load(path: Path) -> tuple[Recipe, dict[bytes, Gist]]:
    with suppress(OSError, ValueError), path.open("rb") as file:
        # The features stay where they are, in the system's cache of the file.
        data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        start, end = len(_title()), len(data) - 2 * _NUMBER
        size, checksum = int.from_bytes(data[end:-_NUMBER]), int.from_bytes(data[-_NUMBER:])
        if data[:start] == _title() and zlib.crc32(data[start:-_NUMBER]) == checksum:
            recipe, index, sizes = msgspec.msgpack.decode(data[end - size : end], type=_Index)
            spans = pairwise(accumulate(sizes, initial=start))
            return recipe, {
                key: replace(gist, features=data[first:last])
                for (key, gist), (first, last) in zip(index.items(), spans, strict=True)
            }
    return Recipe(), {}
