"""The classic bag of words: which rows a text switches on, and what they add up to."""

import math
import zlib
from functools import cached_property
from itertools import pairwise
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from filterd.message.reader import Message
from filterd.model.cleaning import Cleaning, clean_words
from filterd.model.hashing import buckets
from filterd.model.stemming import Stemmer, check_language, stemming

FIRST_CHARACTERS = 16_000

Weights = NDArray[np.complex64]


class Words(Cleaning, frozen=True, dict=True):
    """With `hash_bits`, words are hashed. Without, training fills in the `vocabulary`."""

    stop_words: tuple[str, ...] = ()
    stemmer: Stemmer = "none"
    language: str = "english"
    pairs: bool = False
    weighting: Literal["binary", "count", "tfidf"] = "tfidf"
    hash_bits: Annotated[int, Meta(ge=1, le=22)] | None = None
    vocabulary: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_language(self.stemmer, self.language)

    @property
    def rows(self) -> int:
        return 1 << self.hash_bits if self.hash_bits else len(self.vocabulary)

    @cached_property
    def places(self) -> dict[str, int]:
        return {term: row for row, term in enumerate(self.vocabulary)}

    @cached_property
    def stopped(self) -> frozenset[str]:
        return frozenset(word.lower() for word in self.stop_words)

    def prepare(self) -> None:
        """Load what the first message would wait for. Raise FilterdError if it is missing."""
        terms("<p>ready", self)


def message_terms(message: Message, words: Words) -> list[str]:
    return terms(f"{message.subject} {message.text[:FIRST_CHARACTERS]}"[:FIRST_CHARACTERS], words)


def terms(text: str, words: Words) -> list[str]:
    found = clean_words(text, words)
    if stopped := words.stopped:
        found = [word for word in found if word.lower() not in stopped]
    if words.stemmer != "none":
        found = list(map(stemming(words.stemmer, words.language), found))
    return [*found, *map(" ".join, pairwise(found))] if words.pairs else found


def word_rows(found: list[str], words: Words) -> NDArray[np.uint32]:
    """Sorted. Unless the weighting is binary, a row stands as often as its word."""
    if words.hash_bits:
        hashes = [zlib.crc32(term.encode()) for term in found]
        rows = buckets(np.array(hashes, np.uint64), words.hash_bits).astype(np.uint32)
    else:
        places = words.places
        rows = np.array([places[term] for term in found if term in places], np.uint32)
    return np.unique(rows) if words.weighting == "binary" else np.sort(rows)


def word_sum(table: Weights, features: NDArray[np.uint32], words: Words) -> float:
    """The margin less the bias."""
    return float(_pulls(table, features, words)[1].sum())


def word_pulls(table: Weights, message: Message, words: Words) -> dict[str, float]:
    """Each word's part of that sum. Of words that hash alike, one stands for all."""
    found = message_terms(message, words)
    names = {row: term for term in set(found) for row in word_rows([term], words).tolist()}
    rows, pulls = _pulls(table, word_rows(found, words), words)
    return {names[row]: pull for row, pull in zip(rows.tolist(), pulls.tolist(), strict=True)}


def _pulls(
    table: Weights, features: NDArray[np.uint32], words: Words
) -> tuple[NDArray[np.uint32], NDArray[np.float64]]:
    rows, counts = np.unique(features, return_counts=True)
    found = table.take(rows)
    # Only TF-IDF is normalised.
    length = math.sqrt(counts**2 @ found.imag) if words.weighting == "tfidf" else 1
    return rows, counts * found.real / (length or 1)
