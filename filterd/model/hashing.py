"""Hash all the tokens of a buffer at once: a Python loop per token would cost more than the relay.

Model files hold weights by these hashes, so their values must never change.
"""

import string
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from stringzilla import translate

Hashes = NDArray[np.uint64]

_MIX = np.array(0x9E3779B97F4A7C15, np.uint64)
_WINDOW = np.dtype("<u8")
_BASE = 0x100000001B3
_POWERS_STEP = 16 * 1024

_SPACE, _PUNCTUATION, _LETTER = range(3)
_KINDS = bytes(
    _SPACE if byte <= 32 else _PUNCTUATION if chr(byte) in string.punctuation else _LETTER
    for byte in range(256)
)
_SPACES_AS_ZERO = bytes(byte if _KINDS[byte] else 0 for byte in range(256))
# 0xFF is in no UTF-8, and counts as a letter.
PUNCTUATION_AS_LETTER = bytes.maketrans(string.punctuation.encode(), b"\xff" * 32)


def hash_tokens(data: bytes) -> tuple[Hashes, NDArray[np.intp]]:
    """The hash and the start of each run of letters and digits, and of each run of punctuation."""
    data = b" " + data
    powers, inverse_powers = _powers(len(data) // _POWERS_STEP + 1)
    kinds = np.frombuffer(translate(data, _KINDS), np.uint8)
    starts = np.logical_and(kinds[1:] != kinds[:-1], kinds[1:]).nonzero()[0]
    values = np.frombuffer(translate(data, _SPACES_AS_ZERO), np.uint8, offset=1).astype(np.uint64)
    values *= powers[: len(values)]
    sums = np.add.reduceat(values, starts)
    # Dividing out the first byte's power makes a token's hash the same wherever it stands.
    return sums * inverse_powers.take(starts), starts


def hash_pairs(tokens: Hashes) -> Hashes:
    """Of each token with the one before it. The first has none, and stays as it is."""
    pairs = tokens.copy()
    pairs[1:] += tokens[:-1] * _MIX
    return pairs


def hash_grams(pieces: Sequence[bytes], shortest: int, longest: int) -> Hashes:
    """A row for each length from `shortest` to `longest`, at most 8, and a column for each byte."""
    windows = [np.ndarray(len(data), _WINDOW, data + bytes(7), 0, (1,)) for data in pieces]
    hashes: Hashes = np.concatenate(windows) & _masks(shortest, longest)
    return hashes


def buckets(hashes: Hashes, bits: int | NDArray[np.uint64]) -> NDArray[np.uint64]:
    mixed = hashes * _MIX
    mixed >>= 64 - bits
    return mixed


@cache
def _powers(steps: int) -> tuple[Hashes, Hashes]:
    bases = np.array([[_BASE], [pow(_BASE, -1, 2**64)]], np.uint64)
    powers, inverse_powers = bases.repeat(steps * _POWERS_STEP, 1).cumprod(1, np.uint64)
    return powers, inverse_powers


@cache
def _masks(shortest: int, longest: int) -> Hashes:
    return np.array([[256**length - 1] for length in range(shortest, longest + 1)], np.uint64)
