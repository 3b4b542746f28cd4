"""The milter's wire format: a length, a command letter, and data. No I/O happens here."""

import struct

# Body chunks are at most 64 KiB. A field is as long as Postfix's header_size_limit allows.
MAX_PACKET_BYTES = 2 * 1024 * 1024

_HEAD = struct.Struct("!Ic")


class MilterError(Exception):
    """The server broke the protocol. We hang up, and it tells its client to retry."""


class PacketReader:
    """Takes blocks of any size."""

    def __init__(self) -> None:
        self._buffer = bytearray()
        self._needed = 0

    def feed(self, block: bytes | bytearray) -> list[tuple[bytes, bytes]]:
        self._buffer += block
        if len(self._buffer) < self._needed:
            return []
        data, start, end, packets = bytes(self._buffer), 0, 0, []
        while start + 5 <= len(data):
            length, command = _HEAD.unpack_from(data, start)
            if not 0 < length <= MAX_PACKET_BYTES:
                raise MilterError(f"a packet of {length} bytes: is the client a milter client?")
            if (end := start + 4 + length) > len(data):
                break
            packets.append((command, data[start + 5 : end]))
            start = end
        del self._buffer[:start]
        self._needed = end - start
        return packets


def packet(command: bytes, data: bytes = b"") -> bytes:
    return _HEAD.pack(len(data) + 1, command) + data


def strings(data: bytes, at_least: int = 0) -> list[bytes]:
    found = data.split(b"\0")
    if found.pop() or len(found) < at_least:
        raise MilterError("a packet was cut short")
    return found


def field_packet(command: bytes, index: int, name: bytes, value: bytes) -> bytes:
    return packet(command, b"%s%s\0%s\0" % (index.to_bytes(4), name, value))
