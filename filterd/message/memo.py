"""Mail is made from few templates, so the same tags, styles and senders keep coming."""

from collections.abc import Callable, Sized
from typing import Any, TypeVar

_Text = TypeVar("_Text", bound=Sized)
_Value = TypeVar("_Value")
_Function = Callable[[_Text], _Value]

# An entry takes as much memory as this many characters of its text.
_ENTRY_CHARACTERS = 100


def remembered(
    characters: int, entries_in: Callable[[Any], int] = lambda _result: 0
) -> Callable[[_Function[_Text, _Value]], _Function[_Text, _Value]]:
    """Like `lru_cache`, but bounded by the length of the texts. Do not change a result."""
    return lambda function: _Memo(function, characters, entries_in).__getitem__


class _Memo(dict[_Text, _Value]):
    def __init__(
        self, function: _Function[_Text, _Value], characters: int, entries_in: Callable[[Any], int]
    ) -> None:
        self._function, self._entries_in = function, entries_in
        self._room = self._characters = characters

    def __missing__(self, text: _Text) -> _Value:
        value = self[text] = self._function(text)
        self._room -= len(text) + _ENTRY_CHARACTERS * (1 + self._entries_in(value))
        if self._room < 0:
            self.clear()
            self._room = self._characters
        return value
