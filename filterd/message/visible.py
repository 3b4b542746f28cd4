"""Text on its way into a Message: folded, with single spaces, and within its limit."""

import re

from stringzilla import translate

from filterd.message.folding import unmask

_LEAST_BLOCK = 8 * 1024
# Not inside a word, nor between a letter and its mark.
_CUT = re.compile(r"\s|\Z")
_LONGEST_WORD = 64
# Two spaces are spelt out, so that the search does not stop at every single one.
_RUN_OF_SPACES = re.compile(b"   *")
_CONTROLS = bytes([*range(9), *range(14, 32), 127])
_SPACES_AND_NULS = bytes.maketrans(b"\t\n\v\f\r" + _CONTROLS, b" " * 5 + bytes(len(_CONTROLS)))


def readable(text: str, limit: int) -> tuple[str, int]:
    """Also count the disguises. Work stops at the limit, and what nobody sees does not fill it."""
    shown = ""
    start = disguises = 0
    while start < len(text) and len(shown) < limit:
        end = start + max(limit - len(shown), _LEAST_BLOCK)
        if end < len(text) and (cut := _CUT.search(text, end, end + _LONGEST_WORD)):
            end = cut.start()
        folded, found = unmask(text[start:end])
        # The last character so far may be a space, which one that follows must join.
        shown = (shown[:-1] + _single_spaced(shown[-1:] + folded)).lstrip()
        start, disguises = end, disguises + found
    return shown[:limit].rstrip(), disguises


def _single_spaced(text: str) -> str:
    """Splitting into words would take twice as long."""
    spaced: bytes = translate(text.encode(), _SPACES_AND_NULS).replace(b"\0", b"")
    return _RUN_OF_SPACES.sub(b" ", spaced).decode()
