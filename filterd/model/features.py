"""The one feature extractor. Training and serving both come through `extract`."""

from collections.abc import Iterator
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


def extract(message: Message, recipe: Recipe) -> Features:
    """Sorted, and each row once. A classic recipe gives plain rows instead: see `word_rows`."""
    if recipe.words:
        return word_rows(message_terms(message, recipe.words), recipe.words)
    pieces = [cut.features.ravel() for cut in cuts(message, recipe)]
    if recipe.signals:
        fired = fired_signals(message)
        rows = [row for row, name in enumerate(recipe.signals, recipe.starts[-1]) if name in fired]
        pieces.append(np.array([row << STAGE_BITS for row in rows], np.uint32))
    features = np.concatenate(pieces)
    features.sort()
    is_new = np.ones(len(features), bool)
    np.greater_equal(features[1:] ^ features[:-1], STAGES, out=is_new[1:])
    return features.compress(is_new)


def cuts(message: Message, recipe: Recipe) -> Iterator[Cut]:
    tokens: dict[tuple[Source, int], tuple[bytes, Hashes, NDArray[np.intp]]] = {}
    for block, first_row in zip(recipe.blocks, recipe.starts, strict=False):
        span = block.source, block.first_bytes
        if block.unit == "grams":
            data, starts = read_source(message, recipe, *span), None
            hashes = hash_grams(data, *block.gram_lengths)
        else:
            if span not in tokens:
                data = read_source(message, recipe, *span)
                tokens[span] = data, *hash_tokens(data)
            data, hashes, starts = tokens[span]
            if block.unit == "pairs":
                hashes, starts = hash_pairs(hashes), starts[1:]
        features = buckets(hashes, block.bits).astype(np.uint32)
        features += first_row
        features <<= STAGE_BITS
        if block.source in RUNNING_TEXT:
            features |= _STAGE_AT[: len(data)] if starts is None else _STAGE_AT.take(starts)
        yield Cut(block, data, starts, features)
