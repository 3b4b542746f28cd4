"""The one feature extractor. Training and serving both come through `extract`."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from filterd.message.reader import Message
from filterd.model.hashing import (
    MAX_BUFFER_BYTES,
    Hashes,
    buckets,
    hash_grams,
    hash_pairs,
    hash_tokens,
)
from filterd.model.recipe import Block, Recipe, Source
from filterd.model.signals import fired_signals
from filterd.model.sources import RUNNING_TEXT, read_source
from filterd.model.words import message_terms, word_rows

# A feature is its row in the model and, in the low bits, the stage at which it first occurs.
Features = NDArray[np.uint32]
STAGE_BITS = 4
STAGES = 1 << STAGE_BITS
# Stage 0 is the first 128 bytes of text, and all that is not text. Two stages double the length.
STAGE_ENDS = [round(128 * 2 ** (stage / 2)) for stage in range(STAGES - 1)]

_STAGE_AT = np.searchsorted(STAGE_ENDS, np.arange(MAX_BUFFER_BYTES), "right").astype(np.uint32)


class Cut(NamedTuple):
    """A block's features in the order of `data`. `starts` is None for grams: one at each byte."""

    block: Block
    data: bytes
    starts: NDArray[np.intp] | None
    features: Features


# A block's data, where its tokens start, and their hashes.
_Hashed = tuple[bytes, NDArray[np.intp] | None, Hashes]


def extract(message: Message, recipe: Recipe) -> Features:
    """Sorted, and each row once. A classic recipe gives plain rows instead: see `word_rows`."""
    if recipe.words:
        return word_rows(message_terms(message, recipe.words), recipe.words)
    fired = fired_signals(message) if recipe.signals else ()
    rows = [row for row, name in enumerate(recipe.signals, recipe.starts[-1]) if name in fired]
    features = np.array([row << STAGE_BITS for row in rows], np.uint32)
    if recipe.blocks:
        features = np.concatenate([_features(_hashed(message, recipe), recipe), features])
    features.sort()
    is_new = np.empty(len(features), bool)
    is_new[:1] = True
    np.greater_equal(features[1:] ^ features[:-1], STAGES, out=is_new[1:])
    return features.compress(is_new)


def cuts(message: Message, recipe: Recipe) -> Iterator[Cut]:
    if not recipe.blocks:
        return
    hashed = _hashed(message, recipe)
    rest = _features(hashed, recipe)
    for block, (data, starts, hashes) in zip(recipe.blocks, hashed, strict=True):
        features, rest = np.split(rest, [len(hashes)])
        yield Cut(block, data, starts, features)


def _hashed(message: Message, recipe: Recipe) -> list[_Hashed]:
    hashed: list[_Hashed] = []
    tokens: dict[tuple[Source, int], tuple[bytes, Hashes, NDArray[np.intp]]] = {}
    for block in recipe.blocks:
        span = block.source, block.first_bytes
        if block.unit == "grams":
            data = read_source(message, recipe, *span)
            hashed.append((data, None, hash_grams(data, *block.gram_lengths).ravel()))
            continue
        if span not in tokens:
            data = read_source(message, recipe, *span)
            tokens[span] = data, *hash_tokens(data)
        data, hashes, starts = tokens[span]
        if block.unit == "pairs":
            hashes, starts = hash_pairs(hashes), starts[1:]
        hashed.append((data, starts, hashes))
    return hashed


def _features(hashed: list[_Hashed], recipe: Recipe) -> Features:
    """Of all the blocks at once: a call to numpy costs as much as a thousand of its elements."""
    bits, by_block = _layout(recipe.blocks)
    pieces, counts, bases = [], [], []
    for block, (data, starts, hashes), by_byte in zip(recipe.blocks, hashed, by_block, strict=True):
        pieces.append(hashes)
        counts.append(len(hashes))
        if starts is None:
            shortest, longest = block.gram_lengths
            bases += [by_byte[: len(data)]] * (longest - shortest + 1)
        else:
            bases.append(by_byte.take(starts))
    features = buckets(np.concatenate(pieces), bits.repeat(counts)).astype(np.uint32)
    features <<= STAGE_BITS
    features += np.concatenate(bases)
    return features


@lru_cache(16)
def _layout(blocks: tuple[Block, ...]) -> tuple[NDArray[np.uint64], list[Features]]:
    """Each block's bits and, for each byte of its data, the feature of its first row there."""
    bases = [
        (_STAGE_AT[: block.first_bytes] * (block.source in RUNNING_TEXT)) + (row << STAGE_BITS)
        for block, row in zip(blocks, Recipe(blocks).starts, strict=False)
    ]
    return np.array([block.bits for block in blocks], np.uint64), bases
