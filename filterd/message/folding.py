"""Spell text as a person reads it, whatever characters it was written with."""

import re
from unicodedata import bidirectional

RIGHT_TO_LEFT, END_OF_OVERRIDE = "\u202e", "\u202c"

_SYMBOLS = r"©®\u2190-\u21ff\u232b-\u23ff\u25a0-\u27bf\u2b00-\u2b55\U0001f300-\U0001faff"
# Any but printable ASCII, accented Latin letters, common punctuation and those, which never change.
_MIGHT_FOLD = re.compile(
    rf"[^\t-\r -~¡-§«°±¶·»¿-\u0131Ĺ-ľŁ-ňŊ-ž\u2012-\u2016\u2018-\u2023€\ufffd{_SYMBOLS}]"
)
_AS_EMOJI = re.compile(rf"\ufe0f(?<=[{_SYMBOLS}].)")
_OVERRIDDEN = re.compile(f"{RIGHT_TO_LEFT}([^{END_OF_OVERRIDE}\n]*+)")


def fold(text: str) -> str:
    return unmask(text)[0]


def unmask(text: str) -> tuple[str, int]:
    """The folded text, and in how many places it was disguised. The time is linear."""
    # Ordinary mail often has these, and nothing else to fold.
    text = text.replace("\xa0", " ").replace("…", "...")
    if text.isascii() or not _MIGHT_FOLD.search(text := _AS_EMOJI.sub("", text)):
        return text, 0
    # Here, so that commands which read only headers do not wait for numpy.
    from filterd.message.respelling import respell

    overrides = 0
    if RIGHT_TO_LEFT in text:
        text, overrides = _OVERRIDDEN.subn(_as_shown, text)
    text, disguises = respell(text)
    return text, overrides + disguises


def _as_shown(overridden: re.Match[str]) -> str:
    run = overridden[1]
    is_right_to_left_anyway = bidirectional(run.lstrip()[:1] or " ") in ("R", "AL")
    return run if is_right_to_left_anyway else run[::-1]
