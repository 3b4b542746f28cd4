"""Mail is made from few templates, so the same tags, styles and senders keep coming."""

from collections.abc import Callable, Sized
from typing import Any

type _Function[Text, Value] = Callable[[Text], Value]

# An entry takes as much memory as this many characters of its text.
ENTRY_CHARACTERS = 100


def remembered[Text: Sized, Value](
    characters: int, size_of: Callable[[Any], int] = lambda _result: 0
) -> Callable[[_Function[Text, Value]], _Function[Text, Value]]:
    """Like `lru_cache`, but bounded by the length of the texts. Do not change a result.

    `size_of` must be given if a result can be much larger than its text.
    """
    return lambda function: _Memo(function, characters, size_of).__getitem__


class _Memo[Text: Sized, Value](dict[Text, Value]):
    def __init__(
        self, function: _Function[Text, Value], characters: int, size_of: Callable[[Any], int]
    ) -> None:
        self._function, self._size_of = function, size_of
        self._room = self._characters = characters

    def __missing__(self, text: Text) -> Value:
        value = self[text] = self._function(text)
        self._room -= len(text) + ENTRY_CHARACTERS + self._size_of(value)
        if self._room < 0:
            self.clear()
            self._room = self._characters
        return value
