"""A message as it travels after DATA (RFC 5321, 4.5.2). No I/O happens here."""

from collections.abc import Callable, Iterator
from io import BytesIO

from stringzilla import find

from filterd.message.lines import first_empty_line, with_crlf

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
        self._undecided, self._message = b"\r\n", BytesIO()
        self.size = -len(self._undecided)
        self.is_dropped = False

    @property
    def is_oversize(self) -> bool:
        return self.size > self._max_bytes

    def feed(self, block: bytes | bytearray) -> bytes | None:
        """Once the message has ended, return what followed it."""
        data = self._undecided + block
        first_dot = find(data, b"\n.") + 1
        if first_dot and (end := find(data, _END, max(first_dot - 2, 0))) >= 0:
            self._keep(data[: end + 2], has_dots=first_dot < end + 2)
            return data[end + len(_END) :]
        self._undecided = next(filter(data.endswith, _STARTS_OF_END), b"")
        self._keep(data.removesuffix(self._undecided), has_dots=bool(first_dot))
        return None

    def take_message(self) -> bytes:
        with self._message as message:
            return message.getvalue()  # This makes no copy.

    def _keep(self, stuffed: bytes, has_dots: bool) -> None:
        # Added dots are no part of the size that EHLO offers (RFC 1870, 5).
        unstuffed = stuffed.replace(b"\r\n.", b"\r\n") if has_dots else stuffed
        start = max(-self.size, 0)
        self.size += len(unstuffed)
        if self.is_dropped:
            return
        # With bare CR and LF made CRLF, no later server can see another end in the message.
        lines = with_crlf(unstuffed)
        if self.is_oversize or not self._hold(len(lines)):
            self.is_dropped, self._message = True, BytesIO()
        else:
            self._message.write(memoryview(lines)[start:])


def encode_data(message: bytes, edit: Callable[[bytes], bytes] = bytes) -> Iterator[bytes]:
    """In blocks, up to the final dot. All of the message's lines end in CRLF.

    `edit` is given the first block, which has all of the header. So the rest is never copied whole.
    """
    end = BLOCK_BYTES if len(message) <= BLOCK_BYTES else first_empty_line(message) + BLOCK_BYTES
    block, is_line_start = edit(message[:end]), True
    while True:
        stuffed = block.replace(b"\n.", b"\n..") if find(block, b"\n.") >= 0 else block
        if is_line_start and block.startswith(b"."):
            stuffed = b"." + stuffed
        if end >= len(message):
            break
        yield stuffed
        block, is_line_start = message[end : end + BLOCK_BYTES], block.endswith(b"\n")
        end += BLOCK_BYTES
    yield stuffed + b".\r\n"
