"""When a message was received, in seconds since 1970. Never its Date: a sender writes that."""

import re

from filterd.message.headers import Headers

_MAILDIR_NAME = re.compile(r"(\d{9,10})\.[^.]+\.")
_WEEKDAY = re.compile(rb" (?=(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )")
# Gmail's export puts the zone before the year.
_ZONE_THEN_YEAR = re.compile(rb"([+-]\d{4}|[A-Z]{3,4}) (\d{4})\s*$")
_DAY = 86400


def time_in_header(headers: Headers) -> int | None:
    """Our own server wrote the top Received field."""
    return _parse(headers.get(b"received").rpartition(b";")[2])


def time_in_maildir_name(name: str) -> int | None:
    found = _MAILDIR_NAME.match(name)
    return int(found[1]) if found else None


def time_in_mbox_line(line: bytes) -> int | None:
    return _parse(_ZONE_THEN_YEAR.sub(rb"\2 \1", _WEEKDAY.split(line[:500])[-1]))


def time_in_internal_date(written: bytes) -> int | None:
    return _parse(written.replace(b"-", b" ", 2))


def _parse(written: bytes) -> int | None:
    from email.utils import mktime_tz, parsedate_tz  # Slow to import, and often not needed.

    try:
        date = parsedate_tz(written.decode("latin-1"))
        seconds = mktime_tz((*date[:9], date[9] or 0)) if date else 0
    except ValueError, OverflowError, IndexError:
        return None
    # Programs that do not know the time write 1 January 1970.
    return seconds if _DAY < seconds < 2**33 else None
