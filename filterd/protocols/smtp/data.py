"""A message as it travels after DATA (RFC 5321, 4.5.2). No I/O happens here."""

from collections.abc import Callable, Iterator

from filterd.message.lines import with_crlf

BLOCK_BYTES = 256 * 1024

_END = b"\r\n.\r\n"
_STARTS_OF_END = (b"\r\n.\r", b"\r\n.", b"\r\n", b"\r")


class DataReader:
    """Takes blocks of any size. Only CRLF.CRLF ends the message.

    One that is too large, or that `hold` finds no memory for, is dropped. It is still read to
    its end, or the tail would be taken for commands.
    """

    def __init__(self, max_bytes: int, hold: Callable[[int], bool] = lambda _count: True) -> None:
        self._max_bytes, self._hold = max_bytes, hold
        # The line end of the DATA command lets the first line be treated like any other.
        self._undecided, self._message = b"\r\n", bytearray()
        self.size = -len(self._undecided)
        self.is_dropped = False

    @property
    def is_oversize(self) -> bool:
        return self.size > self._max_bytes

    def feed(self, block: bytes) -> bytes | None:
        """Once the message has ended, return what followed it."""
        data = self._undecided + block
        if (end := data.find(_END)) >= 0:
            self._keep(data[: end + 2])
            return data[end + len(_END) :]
        self._undecided = next(filter(data.endswith, _STARTS_OF_END), b"")
        self._keep(data.removesuffix(self._undecided))
        return None

    def take_message(self) -> bytes:
        message, self._message = self._message, bytearray()
        return bytes(memoryview(message)[2:])

    def _keep(self, stuffed: bytes) -> None:
        # Added dots are no part of the size that EHLO offers (RFC 1870, 5).
        unstuffed = stuffed.replace(b"\r\n.", b"\r\n")
        self.size += len(unstuffed)
        if self.is_dropped:
            return
        # With bare CR and LF made CRLF, no later server can see another end in the message.
        lines = with_crlf(unstuffed)
        if self.is_oversize or not self._hold(len(lines)):
            self.is_dropped, self._message = True, bytearray()
        else:
            self._message += lines


def encode_data(message: bytes) -> Iterator[bytes]:
    """In blocks, up to the final dot. All of the message's lines end in CRLF."""
    for start in range(0, len(message), BLOCK_BYTES):
        block = message[start : start + BLOCK_BYTES].replace(b"\n.", b"\n..")
        if block.startswith(b".") and (not start or message.startswith(b"\n", start - 1)):
            block = b"." + block
        yield block if start + BLOCK_BYTES < len(message) else block + b".\r\n"
