"""The one feature extractor. Training and serving both come through `extract_all`.

A call to numpy costs as much as a thousand of its elements, so several messages share each call.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from filterd.message.reader import Message
from filterd.model.hashing import Hashes, buckets, hash_grams, hash_pairs, hash_tokens
from filterd.model.recipe import MOST_BYTES, Block, Recipe
from filterd.model.signals import fired_signals
from filterd.model.sources import RUNNING_TEXT, read_source
from filterd.model.words import message_terms, word_rows

# A feature is its row in the model and, in the low bits, the stage at which it first occurs.
Features = NDArray[np.uint32]
STAGE_BITS = 4
STAGES = 1 << STAGE_BITS
# Stage 0 is the first 128 bytes of text, and all that is not text. Two stages double the length.
STAGE_ENDS = [round(128 * 2 ** (stage / 2)) for stage in range(STAGES - 1)]
# The arrays of more messages would not fit in the processor's cache.
BATCH = 16

_STAGE_AT = np.arange(STAGES, dtype=np.uint32).repeat(np.diff([0, *STAGE_ENDS, MOST_BYTES]))
# It sorts after every feature.
_NO_FEATURE = 2**32 - 1
_NOTHING = np.empty(0, np.uint32)

# A block's hashes, and the bits of their features that give message and stage.
_Hashed = tuple[Hashes, Features]


class Cut(NamedTuple):
    """A block's features in the order of `data`. `starts` is None for grams: one at each byte."""

    block: Block
    data: bytes
    starts: NDArray[np.intp] | None
    features: Features


class _Batch:
    """The arrays that every batch of one size needs for one recipe.

    Its features are sorted together, so until they are parted their high bits say whose they are.
    """

    def __init__(self, blocks: tuple[Block, ...], size: int, owner_shift: int) -> None:
        self.owners = np.arange(size, dtype=np.uint32) << owner_shift
        self.edges = np.append(self.owners, np.uint32(_NO_FEATURE))
        read = [(block.source, block.first_bytes) for block in blocks if block.unit != "grams"]
        self.spans = list(dict.fromkeys(read))
        self.piece_owners = np.concatenate([*[self.owners] * len(self.spans), self.edges[-1:]])
        self.bits = np.array([block.bits for block in blocks], np.uint64)
        self.first_features = np.array(Recipe(blocks).starts[:-1], np.uint32) << STAGE_BITS


_batch = lru_cache(4 * BATCH)(_Batch)


def extract(message: Message, recipe: Recipe) -> Features:
    return extract_all([message], recipe)[0]


def extract_all(messages: Sequence[Message], recipe: Recipe) -> list[Features]:
    """Sorted, and each row once. A classic recipe gives plain rows instead: see `word_rows`."""
    if words := recipe.words:
        return [word_rows(message_terms(message, words), words) for message in messages]
    owner_shift = recipe.rows.bit_length() + STAGE_BITS
    size, found = min(BATCH, 2**32 >> owner_shift), []
    for first in range(0, len(messages), size):
        some = messages[first : first + size]
        batch = _batch(recipe.blocks, len(some), owner_shift)
        features = _features(_hashed(some, recipe, batch), batch) if recipe.blocks else _NOTHING
        if recipe.signals:
            features = np.concatenate([features, _signals(some, recipe, batch)])
        features = _first_of_each_row(features)
        edges = features.searchsorted(batch.edges).tolist()
        features &= (1 << owner_shift) - 1
        found += [features[start:end] for start, end in pairwise(edges)]
    return found


def cuts(message: Message, recipe: Recipe) -> Iterator[Cut]:
    if not recipe.blocks:
        return
    batch = _batch(recipe.blocks, 1, 0)
    hashed = _hashed([message], recipe, batch)
    rest = _features(hashed, batch)
    for block, (hashes, _marks) in zip(recipe.blocks, hashed, strict=True):
        features, rest = np.split(rest, [len(hashes)])
        data = read_source(message, recipe, block.source, block.first_bytes)
        kept = features != _NO_FEATURE
        starts = None if block.unit == "grams" else hash_tokens(data)[1][kept]
        yield Cut(block, data, starts, features[kept])


def _hashed(messages: Sequence[Message], recipe: Recipe, batch: _Batch) -> list[_Hashed]:
    """One pass finds all the words that any block reads, and a last one that none does."""
    pieces = [read_source(message, recipe, *span) for span in batch.spans for message in messages]
    pieces.append(b"end")
    words, starts = hash_tokens(b" ".join(pieces))
    offsets = np.array([0, *accumulate([len(piece) + 1 for piece in pieces])])
    firsts = starts.searchsorted(offsets)
    counts = firsts[1:] - firsts[:-1]
    starts -= offsets[:-1].repeat(counts)
    marks = batch.piece_owners.repeat(counts)
    edges, places = firsts[:: len(messages)].tolist(), {}
    for span, start, end in zip(batch.spans, edges, edges[1:], strict=False):
        places[span] = own = slice(start, end)
        if span[0] in RUNNING_TEXT:
            marks[own] += _STAGE_AT.take(starts[own])
    pairs, pair_marks = hash_pairs(words), marks.copy()
    pair_marks[firsts[:-1]] = _NO_FEATURE
    hashed = []
    for block in recipe.blocks:
        if block.unit == "grams":
            hashed.append(_grams(messages, recipe, block, batch))
        else:
            own = places[block.source, block.first_bytes]
            is_words = block.unit == "words"
            hashed.append((words[own], marks[own]) if is_words else (pairs[own], pair_marks[own]))
    return hashed


def _grams(messages: Sequence[Message], recipe: Recipe, block: Block, batch: _Batch) -> _Hashed:
    pieces = [read_source(message, recipe, block.source, block.first_bytes) for message in messages]
    lengths = list(map(len, pieces))
    marks = batch.owners.repeat(lengths)
    if block.source in RUNNING_TEXT:
        marks += np.concatenate([_STAGE_AT[:length] for length in lengths])
    hashes = hash_grams(pieces, *block.gram_lengths)
    return hashes.ravel(), np.concatenate([marks] * len(hashes))


def _features(hashed: list[_Hashed], batch: _Batch) -> Features:
    hashes, marks = zip(*hashed, strict=True)
    counts = np.array(list(map(len, hashes)))
    features = buckets(np.concatenate(hashes), batch.bits.repeat(counts)).astype(np.uint32)
    features <<= STAGE_BITS
    features += batch.first_features.repeat(counts)
    features |= np.concatenate(marks)
    return features


def _signals(messages: Sequence[Message], recipe: Recipe, batch: _Batch) -> Features:
    features = [
        owner | row << STAGE_BITS
        for owner, fired in zip(batch.owners.tolist(), map(fired_signals, messages), strict=True)
        for row, name in enumerate(recipe.signals, recipe.starts[-1])
        if name in fired
    ]
    return np.array(features, np.uint32)


def _first_of_each_row(features: Features) -> Features:
    features.sort()
    rows = features >> STAGE_BITS
    is_new = np.empty(len(features), bool)
    is_new[:1] = True
    np.not_equal(rows[1:], rows[:-1], is_new[1:])
    return features.compress(is_new)
