"""A message as it travels after DATA (RFC 5321, 4.5.2). No I/O happens here."""

from filterd.message.lines import with_crlf

_END = b"\r\n.\r\n"


class DataReader:
    """Takes blocks of any size. Only CRLF.CRLF ends the message."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        # The line end of the DATA command lets the first line be treated like any other.
        self._buffer = bytearray(b"\r\n")
        self.size = 0

    @property
    def is_oversize(self) -> bool:
        return self.size > self._max_bytes

    def feed(self, block: bytes) -> bytes | None:
        """Once the message has ended, return what followed it."""
        buffer, overlap = self._buffer, len(_END) - 1
        start = max(len(buffer) - overlap, 0)
        buffer += block
        self.size += len(block)
        end = buffer.find(_END, start)
        if end < 0:
            if self.size > self._max_bytes + overlap:
                # Read on to the end, or the tail would be taken for commands.
                del buffer[:-overlap]
            return None
        following = bytes(buffer[end + len(_END) :])
        self.size -= len(following) + len(b".\r\n")
        del buffer[end + len(b"\r\n") :]
        return following

    def take_message(self) -> bytes:
        """With bare CR and LF made CRLF, so that no later server can see another end in it."""
        stuffed, self._buffer = bytes(self._buffer), bytearray()
        return with_crlf(stuffed.replace(b"\r\n.", b"\r\n")[2:])


def encode_data(message: bytes) -> bytes:
    """`message` starts with one of our fields, and all its lines end in CRLF."""
    return message.replace(b"\n.", b"\n..") + b".\r\n"
