"""Read the verdicts that other filters left in a message's header."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from filterd.message.headers import Headers, header_as_stored

_YES = (b"yes", b"true", b"spam")
_WORD = re.compile(rb"[A-Za-z]*")
_RSPAMD_RESULT = re.compile(rb"\w+:\s*True\b")
_RSPAMD_SPAM_ACTIONS = (b"add header", b"rewrite subject", b"quarantine", b"reject", b"discard")
_LEVEL = re.compile(rb"\bSCL:\s*(-?\d)")
_DESTINATION = re.compile(rb"\bdest:([IJ])\b")


class Said(NamedTuple):
    """`bare` is a flag with none of the fields that would be on good mail too."""

    spam: bool
    bare: bool = False


Readings = dict[str, Said]


@dataclass(frozen=True)
class OldFilter:
    """If `flags_only`, it writes nothing on good mail, so silence is its verdict of ham."""

    name: str
    flags_only: bool

    def verdict(self, readings: Readings) -> bool | None:
        said = readings.get(self.name)
        return said.spam if said else False if self.flags_only else None


def read_verdicts(raw: bytes) -> Readings:
    headers = header_as_stored(raw)
    if b"x-spam-filterd" in headers:  # Then these fields are our own.
        fields = [field for field in headers.fields if not re.match(rb"x-spam(-|$)", field[0])]
        headers = Headers(fields, dict(reversed(fields)))
    return {name: said for name, read in READERS.items() if (said := read(headers))}


def find_old_filter(mail: Sequence[Readings], wanted: str | None = None) -> OldFilter | None:
    """The one that flagged the most. Senders' filters leave fields too, but they say ham."""
    names = [name for name in READERS if wanted in (None, name.lower())]
    said = {name: [readings[name] for readings in mail if name in readings] for name in names}
    flagged = {name: [one for one in said[name] if one.spam] for name in names}
    name = max(names, key=lambda name: (len(flagged[name]), len(said[name])))
    is_stray = 2 * len(said[name]) <= len(mail) and 50 * len(flagged[name]) <= len(mail)
    if not said[name] or (is_stray and not wanted):
        return None
    return OldFilter(name, 2 * sum(one.bare for one in flagged[name]) > len(flagged[name]))


def _says_yes(headers: Headers, name: bytes) -> bool:
    word = _WORD.match(headers.get(name).strip())
    return bool(word and word[0].lower() in _YES)


def _spamassassin(headers: Headers) -> Said | None:
    """A status of No beside a flag is the sender's own filter's."""
    is_flagged = _says_yes(headers, b"x-spam-flag")
    if _says_yes(headers, b"x-spam-status"):
        return Said(True)
    if b"x-spam-status" in headers and not is_flagged:
        return Said(False)
    return Said(is_flagged, bare=True) if b"x-spam-flag" in headers else None


def _rspamd(headers: Headers) -> Said | None:
    always = any(name.startswith((b"x-spamd-", b"x-rspamd-")) for name in headers.first)
    if not always and b"x-spam" not in headers:
        return None
    # X-Spamd-Result says False up to the score for refusal, far above that for Junk.
    spam = (
        any(_says_yes(headers, name) for name in (b"x-spam", b"x-spam-status", b"x-spam-flag"))
        or headers.get(b"x-rspamd-action").strip().lower() in _RSPAMD_SPAM_ACTIONS
        or _RSPAMD_RESULT.match(headers.get(b"x-spamd-result")) is not None
    )
    return Said(spam, bare=not always and b"x-spam-status" not in headers)


def _bogofilter(headers: Headers) -> Said | None:
    """Mail that it is unsure of goes to the inbox."""
    return Said(_says_yes(headers, b"x-bogosity")) if b"x-bogosity" in headers else None


def _microsoft(headers: Headers) -> Said | None:
    """A spam confidence level of 5 or more sends mail to Junk."""
    if place := _DESTINATION.search(headers.get(b"x-microsoft-antispam-mailbox-delivery")):
        return Said(place[1] == b"J")
    own = b"SCL:" + headers.get(b"x-ms-exchange-organization-scl")
    level = _LEVEL.search(own) or _LEVEL.search(headers.get(b"x-forefront-antispam-report"))
    return Said(int(level[1]) >= 5) if level else None


# rspamd can write SpamAssassin's fields too, so it wins a tie.
READERS: dict[str, Callable[[Headers], Said | None]] = {
    "rspamd": _rspamd,
    "SpamAssassin": _spamassassin,
    "bogofilter": _bogofilter,
    "Microsoft": _microsoft,
}
