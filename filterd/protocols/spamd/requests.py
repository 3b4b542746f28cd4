"""Read a spamd request. Errors carry SpamAssassin's codes. No I/O happens here."""

import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass

# Exim's User line names every recipient's domain.
MAX_HEAD_BYTES = 64 * 1024
_MAX_HEADERS = 255

_REQUEST_LINE = re.compile(
    rb"(CHECK|SYMBOLS|REPORT|REPORT_IFSPAM|PROCESS|HEADERS|TELL|PING|SKIP) SPAMC/(\d+(?:\.\d+)?)?"
)
_WITHOUT_MESSAGE = ("PING", "SKIP")


class SpamdError(Exception):
    """Its text is the reply."""

    def __bytes__(self) -> bytes:
        return f"{self}\r\n".encode()


def bad_request(cause: str) -> SpamdError:
    return SpamdError(f"SPAMD/1.0 76 Bad header line: {cause}")


def unavailable(cause: str) -> SpamdError:
    return SpamdError(f"SPAMD/1.0 69 Service Unavailable: {cause}")


@dataclass(frozen=True, slots=True)
class Request:
    """The names in `headers` are in lower case."""

    method: str
    version: float
    headers: dict[str, str]
    message: bytes


class RequestReader:
    """Takes blocks of any size. A connection carries one request."""

    def __init__(self, max_bytes: int, hold: Callable[[int], bool] = lambda _: True) -> None:
        """`hold` says whether so many more bytes fit in memory."""
        self._max_bytes, self._hold = max_bytes, hold
        self._buffer = bytearray()
        self._method, self._version = "", 0.0
        self._headers: dict[str, str] = {}
        self._head_bytes = self._head_lines = 0
        self._is_in_head = True
        self._length: int | None = None

    @property
    def has_begun(self) -> bool:
        return bool(self._method or self._buffer)

    def feed(self, block: bytes | bytearray) -> Request | None:
        """An empty block says that the client has sent all."""
        self._take_memory(len(block))
        self._buffer += block
        if self._is_in_head:
            self._read_head(block)
        if self._is_in_head:
            return None
        if self._method in _WITHOUT_MESSAGE:
            return Request(self._method, self._version, self._headers, b"")
        if self._length is None:
            self._check_size(len(self._buffer))
        if block and (self._length is None or len(self._buffer) < self._length):
            return None
        return Request(self._method, self._version, self._headers, self._message())

    def _read_head(self, block: bytes | bytearray) -> None:
        buffer = self._buffer
        if not block and buffer:
            buffer += b"\n"
        while self._is_in_head and (end := buffer.find(b"\n") + 1):
            line = bytes(buffer[:end]).rstrip(b"\r\n")
            del buffer[:end]
            self._head_bytes += end
            self._head_lines += 1
            if self._method:
                self._take_header(line)
            else:
                self._take_request_line(line)
        if self._head_bytes + (len(buffer) if self._is_in_head else 0) > MAX_HEAD_BYTES:
            raise bad_request(f"(headers longer than {MAX_HEAD_BYTES} bytes)")
        if self._is_in_head and not block:
            raise bad_request("(EOF during headers)" if self._method else "(closed before headers)")

    def _take_request_line(self, line: bytes) -> None:
        if not (found := _REQUEST_LINE.match(line)):
            raise bad_request(re.sub(rb"[^ -~]", b"?", line[:200]).decode())
        self._method, self._version = found[1].decode(), float(found[2] or 0)
        if self._method in _WITHOUT_MESSAGE:
            self._is_in_head = self._version >= 1.5
        else:
            self._is_in_head = self._version > 1.0 or self._method == "TELL"

    def _take_header(self, line: bytes) -> None:
        if not line:
            self._is_in_head = False
            return
        name, colon, value = line.decode(errors="replace").partition(":")
        name, value = name.lower(), value.strip(" \t")
        if not colon:
            raise bad_request("(header not in 'Name: value' format)")
        if self._head_lines > _MAX_HEADERS + 1:
            raise bad_request("(too many headers)")
        if name == "content-length":
            if not re.fullmatch("[0-9]{1,100}", value):
                raise bad_request("(Content-Length contains non-numeric bytes)")
            self._length = int(value)
            self._check_size(self._length)
        elif name == "user" and re.search("[\0-\x1f]", value):
            raise bad_request("(User header contains control chars)")
        elif name == "compress" and "zlib" not in value.lower():
            raise bad_request("(compression type not supported)")
        self._headers[name] = value

    def _message(self) -> bytes:
        data, length = bytes(self._buffer), self._length
        self._buffer.clear()
        if "compress" in self._headers:
            return self._inflated(data)
        if length is None:
            return data
        # As SpamAssassin does, read to the end of the line that the length points into.
        size = data.find(b"\n", max(length - 1, 0)) + 1 or len(data)
        if size != length:
            raise bad_request(
                f"(Content-Length mismatch: Expected {length} bytes, got {size} bytes)"
            )
        return data[:length]

    def _inflated(self, data: bytes) -> bytes:
        if self._length is None:
            raise unavailable("Compress requires Content-length header")
        stream = zlib.decompressobj()
        try:
            message = stream.decompress(data, self._max_bytes + 1)
        except zlib.error:
            message = b""
        self._check_size(len(message))
        self._take_memory(len(message))
        if not stream.eof:
            raise unavailable("zlib: the compressed message is damaged")
        return message

    def _check_size(self, size: int) -> None:
        if size > self._max_bytes:
            raise unavailable(f"the message exceeds max_message_bytes ({self._max_bytes})")

    def _take_memory(self, count: int) -> None:
        if not self._hold(count):
            raise unavailable("max_memory_bytes")
