"""What EHLO offers: only what both we and the next server can do."""

from filterd.protocols.smtp.replies import Reply

HEADER_ROOM = 1024

_PASSED_ON = (b"PIPELINING", b"8BITMIME", b"SMTPUTF8", b"DSN", b"ENHANCEDSTATUSCODES", b"XFORWARD")


def offered_extensions(next_ehlo: Reply, own_size: int | None) -> list[bytes]:
    offers = []
    for line in next_ehlo.lines[1:]:
        keyword, _, parameters = line[4:].upper().strip().partition(b" ")
        if keyword in _PASSED_ON:
            offers.append(line[4:])
        elif keyword == b"SIZE":
            offers.append(_size(parameters.strip(), own_size))
    return offers


def _size(theirs: bytes, own_size: int | None) -> bytes:
    # No number, or 0, means no limit (RFC 1870, 4).
    their_size = int(theirs) if theirs.isdigit() and len(theirs) <= 20 else 0
    limits = [max(their_size - HEADER_ROOM, 1)] if their_size else []
    if own_size:
        limits.append(own_size)
    return b"SIZE %d" % min(limits) if limits else b"SIZE"
