"""A file's content, expanded if its first bytes say that it is compressed: names do not."""

import bz2
import gzip
import lzma
import zlib
from collections.abc import Callable, Generator, Iterator
from compression import zstd
from functools import partial
from typing import IO, Any

# Mail shrinks to a tenth or so. What grows far more than that is made to fill the memory.
MAX_RATIO = 250
ALWAYS_ALLOWED_BYTES = 32 * 1024 * 1024
# Small enough that the allocator does not go to the kernel for each file's buffer.
_BLOCK = 64 * 1024
DAMAGE = EOFError, RuntimeError, ValueError, zlib.error, lzma.LZMAError, zstd.ZstdError
_DOVECOT_LZ4 = b"Dovecot-LZ4\x0d\x2a\x9b\xc5"
_DOVECOT_LZ4_MAX_BLOCK = 1024 * 1024


class UnreadableError(OSError):
    def __init__(self, reason: str) -> None:
        super().__init__(0, reason)


class _Source:
    """A stream with its first bytes put back, since a pipe cannot be rewound."""

    def __init__(self, head: bytes, file: IO[bytes]) -> None:
        self._head, self._file = head, file
        self.taken = 0

    def read(self, size: int) -> bytes:
        data, self._head = self._head[:size], self._head[size:]
        data += self._file.read(size - len(data))
        self.taken += len(data)
        return data


def read_blocks(file: IO[bytes]) -> Generator[bytes]:
    """Raise UnreadableError if the file is damaged or expands without bound."""
    head = file.read(_BLOCK)
    if not head.startswith(_MAGICS):
        yield head
        if len(head) == _BLOCK:
            yield from _blocks(file)
        return
    expand = next(_FORMATS[magic] for magic in _MAGICS if head.startswith(magic))
    source, total = _Source(head, file), 0
    try:
        for block in expand(source):
            total += len(block)
            check_expansion(source.taken, total)
            yield block
    except UnreadableError:
        raise
    except (OSError, *DAMAGE):
        raise UnreadableError("it is compressed, and damaged or cut short") from None


def check_expansion(packed: int, expanded: int) -> None:
    if expanded > ALWAYS_ALLOWED_BYTES + MAX_RATIO * packed:
        raise UnreadableError(f"it expands over {MAX_RATIO} times; if it is mail, unpack it first")


def _blocks(stream: Any) -> Iterator[bytes]:
    return iter(partial(stream.read, _BLOCK), b"")


def _lz4(source: Any) -> Iterator[bytes]:
    import lz4.frame

    return _blocks(lz4.frame.LZ4FrameFile(source))


def _dovecot_lz4(source: _Source) -> Iterator[bytes]:
    """Dovecot's own framing: a header, then bare LZ4 blocks, each after its length."""
    import lz4.block

    source.read(len(_DOVECOT_LZ4) + 4)
    while length := source.read(4):
        block = source.read(min(int.from_bytes(length), 2 * _DOVECOT_LZ4_MAX_BLOCK))
        try:
            yield lz4.block.decompress(block, uncompressed_size=_DOVECOT_LZ4_MAX_BLOCK)
        except lz4.block.LZ4BlockError as error:
            raise ValueError from error


_FORMATS: dict[bytes, Callable[[Any], Iterator[bytes]]] = {
    b"\x1f\x8b": lambda source: _blocks(gzip.GzipFile(fileobj=source, mode="rb")),
    **{b"BZh%d1AY&SY" % level: lambda s: _blocks(bz2.BZ2File(s)) for level in range(1, 10)},
    b"\xfd7zXZ\0": lambda source: _blocks(lzma.LZMAFile(source)),  # noqa: SIM115
    b"\x28\xb5\x2f\xfd": lambda source: _blocks(zstd.ZstdFile(source)),
    b"\x04\x22\x4d\x18": _lz4,
    _DOVECOT_LZ4: _dovecot_lz4,
}
_MAGICS = tuple(_FORMATS)
