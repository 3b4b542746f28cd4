"""Reported messages, whose close copies get the reported verdict until a retraining learns them."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec

from filterd.errors import FilterdError
from filterd.feedback.fingerprints import Fingerprint, HeadIndex, Sample, is_close_copy
from filterd.feedback.labels import LABELS
from filterd.message.reader import Message
from filterd.model.verdict import GTUBE_SCORE, THRESHOLD, Verdict

# Spam is only just so: reports may file a message in Junk, but must not have it refused.
_VERDICTS = {"spam": Verdict(THRESHOLD + 1, 1.0), "ham": Verdict(0.0, 0.0)}


class Entry(msgspec.Struct, frozen=True, array_like=True):
    """`key` is the reported message's id in the store."""

    key: str
    actual: Literal["ham", "spam"]
    expires_at: int
    fingerprint: Fingerprint


class _File(msgspec.Struct):
    format: Literal[1]
    entries: Sequence[Entry]


class Overlay:
    def __init__(self, entries: Sequence[Entry] = ()) -> None:
        self.entries = entries
        self.sizes = {label: sum(entry.actual == label for entry in entries) for label in LABELS}
        self._index = HeadIndex((entry.fingerprint.head, entry) for entry in entries)

    def apply(self, message: Message, verdict: Verdict) -> tuple[Verdict, Entry | None]:
        """The verdict that stands, and the entry that overturned the model's, if one did."""
        # The GTUBE test string is always spam.
        if not self.sizes["ham" if verdict.spam else "spam"] or verdict.score >= GTUBE_SCORE:
            return verdict, None
        entry = self.find(message, unless_all=verdict.label)
        if entry and entry.actual != verdict.label:
            return _VERDICTS[entry.actual], entry
        return verdict, None

    def find(self, message: Message, unless_all: str = "") -> Entry | None:
        """Good mail first: a phish may copy its words, but not its links as well.

        Comparing is the costly part, and is left out if all candidates have the label `unless_all`.
        """
        sample, now = Sample(message), time.time()
        candidates = list(self._index.alike(sample.head))
        if all(entry.actual == unless_all for entry in candidates):
            return None
        for entry in sorted(candidates, key=lambda entry: entry.actual):
            if entry.expires_at > now and is_close_copy(
                sample.fingerprint, entry.fingerprint, entry.actual
            ):
                return entry
        return None


NO_OVERLAY = Overlay()


def encode_overlay(entries: Sequence[Entry]) -> bytes:
    return msgspec.msgpack.encode(_File(1, entries))


def load_overlay(path: Path | None) -> Overlay:
    """With no file, an empty one."""
    if not path:
        return NO_OVERLAY
    try:
        return Overlay(msgspec.msgpack.decode(path.read_bytes(), type=_File).entries)
    except FileNotFoundError:
        return NO_OVERLAY
    except OSError as error:
        raise FilterdError(f"cannot read the overlay {path}: {error.strerror}.") from None
    except msgspec.DecodeError, UnicodeError:
        raise FilterdError(
            f"the overlay {path} is damaged. Remove it: the next report writes it again."
        ) from None
