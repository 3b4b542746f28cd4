"""Line ends. CRLF, a bare CR and a bare LF each end a line."""

# Several times as fast as the methods of bytes, on text of ordinary lines.
from stringzilla import count, find


def with_lf(data: bytes) -> bytes:
    if b"\r" not in data:
        return data
    without_cr = data.replace(b"\r", b"")
    if len(data) - len(without_cr) == count(data, b"\r\n"):
        return without_cr
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def with_crlf(data: bytes) -> bytes:
    if b"\r" in data and count(data, b"\r\n") == count(data, b"\r") == count(data, b"\n"):
        return data
    return with_lf(data).replace(b"\n", b"\r\n")


def first_empty_line(data: bytes) -> int:
    """Where it starts, or else the end. No reader takes what lies below it for the header."""
    if data.startswith((b"\n", b"\r\n")):
        return 0
    crlf: int = find(data, b"\n\r\n")
    lf: int = find(data, b"\n\n", 0, crlf + 1 if crlf >= 0 else len(data))
    found = lf if lf >= 0 else crlf
    return found + 1 if found >= 0 else len(data)
