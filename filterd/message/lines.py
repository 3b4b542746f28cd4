"""Line ends. CRLF, a bare CR and a bare LF each end a line."""


def with_lf(data: bytes) -> bytes:
    if b"\r" not in data:
        return data
    without_cr = data.replace(b"\r", b"")
    if len(data) - len(without_cr) == data.count(b"\r\n"):
        return without_cr
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def with_crlf(data: bytes) -> bytes:
    return with_lf(data).replace(b"\n", b"\r\n")


def first_empty_line(data: bytes) -> int:
    """Where it starts, or else the end. No reader takes what lies below it for the header."""
    if data.startswith((b"\n", b"\r\n")):
        return 0
    # A pattern would stop at every line.
    crlf = data.find(b"\n\r\n") if b"\r" in data else -1
    lf = data.find(b"\n\n", 0, crlf + 1 if crlf >= 0 else None)
    found = lf if lf >= 0 else crlf
    return found + 1 if found >= 0 else len(data)
