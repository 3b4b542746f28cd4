"""The public corpora, as tables of the signals that each message shows."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from filterd.errors import FilterdError
from filterd.message.headers import Headers
from filterd.message.reader import Message
from filterd.model.recipe import Recipe
from filterd.model.signals import SIGNAL_NAMES
from filterd_training.arrays import Floats
from filterd_training.corpus import gather
from filterd_training.pipeline import Extractor

RECIPE = Recipe(signals=SIGNAL_NAMES)

_TRAINING_FOLDERS = (
    "recent/research-inbox/ham",
    "recent/mailing-lists/ham",
    "recent/carrier-notices/ham",
    "recent/bounces/ham",
    "recent/cwl/spam",
    "recent/glitchy/spam",
    "spamassassin/train/ham",
    "spamassassin/train/spam",
    "csdmc/train/ham",
    "csdmc/train/spam",
)
# Its licence (CC BY-NC) allows a report on it, but no part in the shipped model.
_REPORT_ONLY_FOLDER = "recent/phishing-pot/spam"
_VERIFIER_FIELDS = b"authentication-results", b"received-spf"


@dataclass(frozen=True)
class Source:
    """A row for each message and a column for each signal, with and without a verifier's fields."""

    name: str
    spam: bool
    signals: Floats
    unverified: Floats


def training_sources(corpora: Path) -> list[Source]:
    for folder in _TRAINING_FOLDERS:
        if not (corpora / folder).is_dir():
            raise FilterdError(
                f"{corpora} holds no {folder}. Unpack spamassassin, csdmc and recent into it."
            )
    return [_read(corpora, folder) for folder in _TRAINING_FOLDERS]


def report_only_sources(corpora: Path) -> list[Source]:
    is_there = (corpora / _REPORT_ONLY_FOLDER).is_dir()
    return [_read(corpora, _REPORT_ONLY_FOLDER)] if is_there else []


def _read(corpora: Path, folder: str) -> Source:
    name, *_, label = folder.removeprefix("recent/").split("/")
    spam, paths = label == "spam", [corpora / folder]
    corpus = gather(ham=[] if spam else paths, spam=paths if spam else [], data=[])
    messages = [example.message for example in corpus.examples]
    return Source(name, spam, _signals(messages), _signals(list(map(_unverified, messages))))


def _signals(messages: list[Message]) -> Floats:
    return np.asarray(Extractor(RECIPE).transform(messages).toarray(), np.float64)


def _unverified(message: Message) -> Message:
    fields = [field for field in message.headers.fields if field[0] not in _VERIFIER_FIELDS]
    return replace(message, headers=Headers(fields, dict(reversed(fields))))
