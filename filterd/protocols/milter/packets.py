"""The milter's wire format: a length, a command letter, and data. No I/O happens here."""

import struct
from collections.abc import Iterator

# Body chunks are at most 64 KiB. A field is as long as Postfix's header_size_limit allows.
MAX_PACKET_BYTES = 2 * 1024 * 1024

_HEAD = struct.Struct("!Ic")


class MilterError(Exception):
    """The server broke the protocol. We hang up, and it tells its client to retry."""


class PacketReader:
    """Takes blocks of any size."""

    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, block: bytes) -> Iterator[tuple[bytes, bytes]]:
        buffer, start = self._buffer, 0
        buffer += block
        while start + _HEAD.size <= len(buffer):
            length, command = _HEAD.unpack_from(buffer, start)
            if not 0 < length <= MAX_PACKET_BYTES:
                raise MilterError(f"a packet of {length} bytes: is the client a milter client?")
            if (end := start + 4 + length) > len(buffer):
                break
            yield command, bytes(buffer[start + _HEAD.size : end])
            start = end
        del buffer[:start]


def packet(command: bytes, data: bytes = b"") -> bytes:
    return _HEAD.pack(len(data) + 1, command) + data


def strings(data: bytes, at_least: int = 0) -> list[bytes]:
    *found, rest = data.split(b"\0")
    if rest or len(found) < at_least:
        raise MilterError("a packet was cut short")
    return found


def field_packet(command: bytes, index: int, name: bytes, value: bytes) -> bytes:
    return packet(command, b"%s%s\0%s\0" % (index.to_bytes(4), name, value))
