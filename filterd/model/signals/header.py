"""The subject and the other fields. Servers add a missing Date or Message-ID, so none is missed."""

import re

from filterd.model.signals.clues import Clues, Rules

_SINGLE_FIELDS = frozenset({b"from", b"subject", b"to", b"date", b"content-type"})
_DATE = re.compile(
    rb"\d{1,2}[\s-]+[A-Za-z]{3}[\s-]+\d{2,4}\s+\d{1,2}:\d\d|\d\d:\d\d:\d\d.{1,7}\d{4}"
)
_IMPOSSIBLE_ZONE = re.compile(rb"\s[+-](?:1[5-9]\d\d|[2-9]\d{3}|\d\d[6-9]\d)\b")
_NO_RECIPIENT = re.compile(rb"undisclosed|^\W{0,2}recipients\b", re.IGNORECASE)
# Starting at the rare character lets the search skip ahead.
_BROKEN_UP = re.compile(r"[._*-](?<=\b[A-Za-z].)(?:\b[A-Za-z][._*-]){3}[A-Za-z]\b")
_ADDRESS = re.compile(r"\w@[\w-]+\.[a-zA-Z]{2}")
_CLAMOUR = re.compile(r"[!$]{2}|![^!]*+![^!]*+!|[\u26a0\u2757\u203c\u26d4\U0001f6a8\U0001f514]")
_NOISE = re.compile(r"[a-z][A-Z]{1,3}[a-z]{1,2}[A-Z]{1,3}[a-z]{1,2}[A-Z]|[a-z]_[A-Z][a-z]++_|___")


def disguised_letters(clues: Clues) -> bool:
    """The subject or the sender's name is spelt so that a filter cannot read it."""
    text = f"{clues.sender.name if clues.sender else ''} {clues.subject}"
    disguises = clues.message.subject_disguises + (clues.sender.disguises if clues.sender else 0)
    return bool(disguises or _BROKEN_UP.search(text))


def header_malformed(clues: Clues) -> bool:
    """No mail program repeats these fields or writes such a date."""
    headers = clues.message.headers
    single = [name for name, _value in headers.fields if name in _SINGLE_FIELDS]
    date = headers.get(b"date")[:100]
    is_bad_date = bool(date) and (not _DATE.search(date) or bool(_IMPOSSIBLE_ZONE.search(date)))
    return is_bad_date or len(single) > len(set(single))


def recipients_hidden(clues: Clues) -> bool:
    """It went to a list of strangers in blind copy."""
    return _NO_RECIPIENT.search(clues.message.headers.get(b"to")[:100]) is not None


def subject_in_capitals(clues: Clues) -> bool:
    """The subject shouts. Scripts without capitals do not count."""
    return clues.subject.isupper() and sum(map(str.isupper, clues.subject)) >= 12


def subject_clamours(clues: Clues) -> bool:
    """The subject has runs of exclamation marks, or warning signs."""
    return _CLAMOUR.search(clues.subject) is not None


def subject_holds_address(clues: Clues) -> bool:
    """A sender who knows only an address uses it as a name."""
    return "@" in clues.subject and _ADDRESS.search(clues.subject) is not None


def subject_has_noise(clues: Clues) -> bool:
    """Random letters or underscores make each copy's subject differ."""
    return _NOISE.search(clues.subject) is not None


def marked_urgent(clues: Clues) -> bool:
    """The sender asked for the highest priority."""
    headers = clues.message.headers
    return headers.get(b"x-priority")[:1] == b"1" or headers.get(b"importance").lower() == b"high"


STRONG: Rules = disguised_letters, header_malformed, recipients_hidden
WEAK: Rules = (
    subject_in_capitals,
    subject_clamours,
    subject_holds_address,
    subject_has_noise,
    marked_urgent,
)
