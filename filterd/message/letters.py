"""What each character is to a reader's eye, worked out from Unicode's data when first met."""
# ruff: noqa: RUF001

import json
import re
import string
import unicodedata
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.uint32]
Kinds = NDArray[np.uint16]

KNOWN = 1
INVISIBLE = 2
SPLITTER = 4  # Invisible, and with no honest use inside a Latin word.
MARK = 8
ACCENT = 16  # A mark that belongs to no script.
FANCY = 32  # A Latin letter in a type style of its own.
LATIN = 64
ONLY_LATIN = 128  # No Cyrillic letter looks the same.
TWIN = 256  # Of another alphabet, and looks the same as a Latin letter.
SIMILAR = 512  # Of another alphabet, and passes for a Latin letter among Latin ones.
FOREIGN = 1024  # Of another alphabet, and looks it.
CYRILLIC = 2048
BLANK = 4096

_CODE_POINTS = 0x110000
# Pages of these tables take no memory until a character on them is met.
_KINDS = np.zeros(_CODE_POINTS, np.uint16)
AS_LATIN = np.zeros(_CODE_POINTS, np.uint32)
AS_CYRILLIC = np.zeros(_CODE_POINTS, np.uint32)

# Besides format and control characters: Unicode's default-ignorable ones, and the hair space.
_INVISIBLE = re.compile(
    r"[\u034f\u17b4\u17b5\u180b-\u180f\u200a\u2065\ufe00-\ufe0f\ufff0-\ufff8\U000e0000-\U000e0fff]"
)
_BLANKS = "\x85\u115f\u1160\u2028\u2029\u2800\u3164\uffa0"
_SOFT_HYPHEN = "\xad"
_STYLED = re.compile(
    r"(?:LATIN LETTER SMALL CAPITAL|(?:NEGATIVE )?(?:CIRCLED|SQUARED|PARENTHESIZED) LATIN"
    r" (?:CAPITAL|SMALL) LETTER|MATHEMATICAL [A-Z -]+ (?:CAPITAL|SMALL)) ([A-Z])"
)
# Scripts that put spaces between words, so that a Latin letter inside one is out of place.
_ALPHABETS = ("CYRILLIC", "GREEK", "ARMENIAN", "COPTIC", "CHEROKEE", "LISU", "CANADIAN", "TIFINAGH")
_CYRILLIC_TWINS = dict(zip("aceopxyABCEHKMOPTX", "асеорхуАВСЕНКМОРТХ", strict=True))
# Unicode does not list these as confusable, but they are used so.
_SIMILAR = dict(zip("вкмнптишьєғԍβεηκτχωςǫ", "bkmhntuwbefgbenktxwcq", strict=True))


def codes_of(text: str) -> Codes:
    return np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)


def text_of(codes: Codes) -> str:
    return codes.tobytes().decode("utf-32-le")


def kinds_of(codes: Codes) -> Kinds:
    """Each character's flags. From then on AS_LATIN and AS_CYRILLIC know it too."""
    kinds = _KINDS.take(codes)
    if kinds.all():
        return kinds
    for code in set(codes[kinds == 0].tolist()):
        character = chr(code)
        kind, latin = _describe(character)
        AS_LATIN[code] = ord(latin)
        AS_CYRILLIC[code] = ord(_CYRILLIC_TWINS.get(character, character))
        _KINDS[code] = kind | KNOWN
    return _KINDS.take(codes)


def _describe(character: str) -> tuple[int, str]:
    """Its flags, and the plain character that it passes for."""
    category, name = unicodedata.category(character), unicodedata.name(character, "")
    if _INVISIBLE.match(character) or (category in ("Cf", "Cc") and not character.isspace()):
        return INVISIBLE | (0 if character == _SOFT_HYPHEN else SPLITTER), character
    if character in _BLANKS or (category == "Zs" and character != " "):
        return BLANK, " "
    if category in ("Mn", "Me") or unicodedata.combining(_decomposed(character)[0]):
        is_accent = name.startswith("COMBINING") and "KATAKANA" not in name
        return MARK | (ACCENT if is_accent else 0), character
    if styled := _STYLED.fullmatch(name):
        return FANCY | LATIN, styled[1].lower() if "SMALL" in name else styled[1]
    return _describe_letter(character, name) if character.isalpha() else (0, character)


def _describe_letter(letter: str, name: str) -> tuple[int, str]:
    if letter in _SIMILAR:
        return SIMILAR, _SIMILAR[letter]
    is_latin = name.startswith(("LATIN", "FULLWIDTH LATIN"))
    if not is_latin and not name.startswith(_ALPHABETS):
        return 0, letter
    # Latin's own twins are phonetic letters, which start after the accented ones.
    if letter > "\u017f" and _decomposed(letter) == letter and (twin := _twins().get(letter)):
        return TWIN, twin
    if is_latin:
        return LATIN | (0 if letter in _CYRILLIC_TWINS else ONLY_LATIN), letter
    return FOREIGN | (CYRILLIC if name.startswith("CYRILLIC") else 0), letter


def _decomposed(character: str) -> str:
    return unicodedata.normalize("NFKD", character)


@cache
def _twins() -> dict[str, str]:
    """Unicode's confusables (UTS 39), which file every upright stroke under "l"."""
    confusables = json.loads((files("confusable_homoglyphs") / "confusables.json").read_bytes())
    return {
        twin["c"]: "I" if letter == "l" and twin["c"].isupper() else letter
        for letter in string.ascii_letters
        for twin in confusables.get(letter, ())
    }
