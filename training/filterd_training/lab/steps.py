"""The steps of a scikit-learn pipeline that lead from texts to weighted words."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from msgspec.structs import replace
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import TfidfTransformer

from filterd.message.reader import Message, read_message, text_as_message
from filterd.model.features import extract_all
from filterd.model.recipe import Recipe
from filterd.model.words import Words, message_terms
from filterd_training.arrays import Labels

Steps = list[tuple[str, Any]]


class Step(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    def __sklearn_is_fitted__(self) -> bool:
        """Some steps learn nothing, and the lab hands out none that is unfitted."""
        return True


class Reader(Step):
    """A str is a bare text, and bytes are a whole message."""

    def fit(self, items: object, spam: Labels | None = None) -> Self:
        return self

    def transform(self, items: Iterable[str | bytes | Message]) -> list[Message]:
        # Going through these would give letters, or the names of columns.
        if isinstance(items, str | bytes) or getattr(items, "ndim", 1) != 1:
            raise ValueError("Pass a list of texts or messages, even for one.")
        raw = [text_as_message(item) if isinstance(item, str) else item for item in items]
        return [read_message(item) if isinstance(item, bytes) else item for item in raw]


class WordWeights(Step):
    """The daemon's own extractor, then the weighting.

    Rows that training never saw are dropped, so hashing and a vocabulary give the same values.
    """

    def __init__(self, words: Words, min_messages: int = 1) -> None:
        self.words = words
        self.min_messages = min_messages

    def fit(self, messages: Sequence[Message], spam: Labels | None = None) -> Self:
        self.fit_transform(messages)
        return self

    def fit_transform(self, messages: Sequence[Message], spam: Labels | None = None) -> csr_matrix:
        self.words_ = self.words
        if not self.words.hash_bits:
            found = Counter(
                term for each in messages for term in {*message_terms(each, self.words)}
            )
            kept = sorted(term for term, count in found.items() if count >= self.min_messages)
            self.words_ = replace(self.words, vocabulary=tuple(kept))
        counts = self._counts(messages)
        self.seen_ = np.flatnonzero(np.bincount(counts.indices) >= self.min_messages)
        if not len(self.seen_):
            raise ValueError("the recipe leaves no word to learn from")
        is_tfidf = self.words.weighting == "tfidf"
        self.tfidf_ = TfidfTransformer(use_idf=is_tfidf, norm="l2" if is_tfidf else None)
        return self.tfidf_.fit_transform(counts[:, self.seen_])

    def transform(self, messages: Sequence[Message]) -> csr_matrix:
        return self.tfidf_.transform(self._counts(messages)[:, self.seen_])

    def _counts(self, messages: Sequence[Message]) -> csr_matrix:
        recipe = Recipe(words=self.words_)
        rows = extract_all(messages, recipe)
        columns = np.concatenate(rows).view(np.int32)
        starts = np.cumsum([0, *map(len, rows)])
        counts = csr_matrix((np.ones(len(columns)), columns, starts), (len(rows), recipe.rows))
        counts.sum_duplicates()
        return counts
