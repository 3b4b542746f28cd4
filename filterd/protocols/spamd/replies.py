"""Replies in the shape that SpamAssassin's spamd gives each method and version."""

import re

from filterd.model.verdict import THRESHOLD
from filterd.protocols.filtering import Filtered
from filterd.protocols.spamd.requests import Request
from filterd.protocols.stored import stamped_pieces

OK = b"SPAMD/1.1 0 EX_OK\r\n"
PONG = b"SPAMD/1.5 0 PONG\r\n"
_SPAMC_END_OF_HEADER = re.compile(rb"\r\n\r\n|\n\n")

Pieces = list[bytes | memoryview]


def verdict_reply(request: Request, filtered: Filtered) -> Pieces:
    # Clients act on this line, which in shadow mode they must not.
    verdict = None if filtered.shadow else filtered.verdict
    is_spam = verdict is not None and verdict.spam
    method, version = request.method, request.version
    word = ("No", "Yes")[is_spam] if method == "REPORT_IFSPAM" else str(is_spam)
    line = (
        f"Spam: {word} ; {verdict.rounded_score if verdict else 0:.1f} / {THRESHOLD}\r\n".encode()
    )
    if method == "CHECK":
        return [OK + line + b"\r\n"]
    body = _body(request, filtered, is_spam)
    length = b"Content-length: %d\r\n" % sum(map(len, body))
    if version >= 1.3:
        head = OK + length + line + b"\r\n"
    elif method not in ("PROCESS", "HEADERS"):
        head = OK + line + b"\r\n"  # Exim defers a reply that has both lines.
    else:
        head = OK + length + b"\r\n" if version >= 1.2 else b"SPAMD/1.0 0 EX_OK\r\n"
    return [head, *body]


def _body(request: Request, filtered: Filtered, is_spam: bool) -> Pieces:
    match request.method:
        case "PROCESS":
            return stamped_pieces(request.message, filtered)
        case "HEADERS":
            # The client joins this to what it takes for the body, so we send all the rest.
            gap = _SPAMC_END_OF_HEADER.search(request.message)
            return stamped_pieces(request.message[: gap.end() if gap else None], filtered)
        case "SYMBOLS":
            return [_symbols(filtered), b"\r\n" if request.version < 1.3 else b""]
        case "REPORT_IFSPAM" if not is_spam:
            return []
    # The report is our fields, a line each, so that Exim can add them as they are.
    lines = [" ".join([f"{name}:", *value.split()]) + "\n" for name, value in filtered.fields]
    return ["".join(lines).encode()]


def _symbols(filtered: Filtered) -> bytes:
    if filtered.shadow or not (verdict := filtered.verdict):
        return b"FILTERD_SHADOW" if filtered.shadow else b"FILTERD_UNSCORED"
    words = [word for word in (verdict.label, filtered.policy) if word]
    return ",".join(f"FILTERD_{word.upper()}" for word in words).encode()
