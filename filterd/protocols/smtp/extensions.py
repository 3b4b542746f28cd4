"""What EHLO offers: only what both we and the next server can do."""

from filterd.protocols.smtp.replies import Reply

HEADER_ROOM = 1024

_PASSED_ON = (b"PIPELINING", b"8BITMIME", b"SMTPUTF8", b"DSN", b"ENHANCEDSTATUSCODES", b"XFORWARD")


def parse_extensions(ehlo: Reply) -> dict[bytes, list[bytes]]:
    """Each keyword with its parameters, in upper case."""
    lines = [line[4:].upper().split() for line in ehlo.text.splitlines()[1:]]
    return {words[0]: words[1:] for words in lines if words}


def offered_extensions(theirs: dict[bytes, list[bytes]], own_size: int | None) -> list[bytes]:
    return [
        _size(b"".join(words), own_size) if keyword == b"SIZE" else b" ".join([keyword, *words])
        for keyword, words in theirs.items()
        if keyword in _PASSED_ON or keyword == b"SIZE"
    ]


def _size(theirs: bytes, own_size: int | None) -> bytes:
    # No number, or 0, means no limit (RFC 1870, 4).
    their_size = int(theirs) if theirs.isdigit() and len(theirs) <= 20 else 0
    limits = [max(their_size - HEADER_ROOM, 1)] if their_size else []
    if own_size:
        limits.append(own_size)
    return b"SIZE %d" % min(limits) if limits else b"SIZE"
