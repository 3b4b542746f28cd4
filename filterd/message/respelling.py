"""Folding's work on letters and marks, done on whole arrays of characters."""

from functools import partial
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from filterd.message import letters
from filterd.message.letters import Codes, Kinds, codes_of, kinds_of, text_of

# Vietnamese puts two accents on a letter, and pointed Hebrew four marks.
_MOST_ACCENTS, _MOST_MARKS = 2, 4
_NEARBY_WORDS = 3
_SHORT_LINE = 32
_NORMALISED = partial(normalize, "NFKC")
_REPLACED = letters.FANCY | letters.BLANK | letters.INVISIBLE | letters.MARK
_NO_BASE = letters.LATIN | letters.MARK
_LOOK_ALIKE = letters.TWIN | letters.SIMILAR
_OTHER_ALPHABET = _LOOK_ALIKE | letters.FOREIGN


def respell(text: str) -> tuple[str, int]:
    """Also count the disguises."""
    disguises = 0
    codes = codes_of(text)
    kinds = kinds_of(codes)
    found = _all_of(kinds)
    if found & (letters.FANCY | letters.BLANK):
        disguises += int(np.count_nonzero(kinds & letters.FANCY))
        codes = np.where(kinds & (letters.FANCY | letters.BLANK), letters.AS_LATIN[codes], codes)
    if found & (letters.INVISIBLE | letters.MARK):
        codes, splits = _without_clutter(codes, kinds)
        disguises += splits
    cleaned = text_of(codes) if found & _REPLACED else text
    # Line by line, since most lines need no work and one that does makes all of a text slow.
    text = "\n".join(map(_NORMALISED, cleaned.split("\n", len(cleaned) // _SHORT_LINE)))
    if not found & (letters.MARK | _OTHER_ALPHABET) and text == cleaned:
        return text, disguises
    codes = codes_of(text)
    kinds = kinds_of(codes)
    found = _all_of(kinds)
    if found & letters.MARK:
        is_kept = ~_is_stray_mark(kinds)
        codes, kinds = codes[is_kept], kinds[is_kept]
    if found & _OTHER_ALPHABET and found & letters.LATIN:
        codes, mixed = _in_one_alphabet(codes, kinds)
        disguises += mixed
    return text_of(codes), disguises


def _all_of(kinds: Kinds) -> int:
    return int(np.bitwise_or.reduce(kinds))


def _without_clutter(codes: Codes, kinds: Kinds) -> tuple[Codes, int]:
    """Drop what is invisible and piles of marks, which NFKC would sort in quadratic time."""
    shown = np.flatnonzero(kinds & letters.INVISIBLE == 0)
    follows_splitter = (np.diff(shown) > 1) & (kinds[shown[1:] - 1] & letters.SPLITTER > 0)
    codes, kinds = codes[shown], kinds[shown]
    # Only inside words: newsletters pad their previews with runs of invisible characters.
    is_letter = kinds & (letters.LATIN | _OTHER_ALPHABET) > 0
    splits = int(np.count_nonzero(follows_splitter & is_letter[:-1] & is_letter[1:]))
    if _all_of(kinds) & letters.MARK:
        is_piled = _in_long_run(kinds & letters.ACCENT > 0, _MOST_ACCENTS)
        is_piled |= _in_long_run(kinds & letters.MARK > 0, _MOST_MARKS)
        splits += int(np.count_nonzero(is_piled[1:] & is_letter[:-1]))
        codes = codes[~is_piled]
    return codes, splits


def _in_long_run(flags: NDArray[np.bool_], longest: int) -> NDArray[np.bool_]:
    runs = np.cumsum(~flags)
    return flags & (np.bincount(runs, flags) > longest).take(runs)


def _is_stray_mark(kinds: Kinds) -> NDArray[np.bool_]:
    """An accent that NFKC could not join to its letter, or another script's mark on a Latin one."""
    is_mark = kinds & letters.MARK > 0
    bases = np.maximum.accumulate(np.where(is_mark, 0, np.arange(len(kinds))))
    is_stray: NDArray[np.bool_] = (kinds & letters.ACCENT | kinds[bases] & _NO_BASE) > 0
    return is_mark & is_stray


def _in_one_alphabet(codes: Codes, kinds: Kinds) -> tuple[Codes, int]:
    """Respell each word in the alphabet that it passes for. Also count the mixed words."""
    is_letter = kinds & (letters.LATIN | _OTHER_ALPHABET) > 0
    starts = np.flatnonzero(np.append(True, is_letter[1:] & ~is_letter[:-1]))
    words = np.bitwise_or.reduceat(kinds, starts)
    is_mixed = (words & letters.LATIN > 0) & (words & _OTHER_ALPHABET > 0)
    is_cyrillic = is_mixed & (words & letters.ONLY_LATIN == 0) & _near(words & letters.CYRILLIC)
    # A word with no Latin letter at all is judged by its neighbours.
    is_among_latin = _near(words & letters.LATIN) & ~_near(words & letters.FOREIGN)
    passes = is_among_latin & ((words & letters.SIMILAR == 0) | _near(is_mixed))
    lengths = np.diff(starts, append=len(codes))
    respelt = np.where((is_mixed | passes).repeat(lengths), letters.AS_LATIN[codes], codes)
    respelt = np.where(is_cyrillic.repeat(lengths), letters.AS_CYRILLIC[codes], respelt)
    # Units and formulas, such as "μs" and "Δt", mix alphabets with no look-alike.
    return respelt, int(np.count_nonzero(is_mixed & (words & _LOOK_ALIKE > 0)))


def _near(words: NDArray[np.integer | np.bool_]) -> NDArray[np.bool_]:
    window = np.ones(2 * _NEARBY_WORDS + 1)
    return np.convolve(words, window)[_NEARBY_WORDS:-_NEARBY_WORDS] > 0
