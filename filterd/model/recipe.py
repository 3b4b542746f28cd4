"""A recipe says which features a model uses. It is stored in the model file."""

from functools import cached_property
from itertools import accumulate
from typing import Annotated, Literal

from msgspec import Meta, Struct

from filterd.model.words import Words

MOST_BYTES = 60_000
GramLength = Annotated[int, Meta(ge=1, le=8)]

# model/sources.py says what each one holds.
Source = Literal["text", "spaced", "shape", "details", "headers"]


class Block(Struct, frozen=True, forbid_unknown_fields=True):
    """Binary features of one kind, hashed into 2**bits rows and L2-normalised together."""

    source: Source
    unit: Literal["words", "pairs", "grams"]
    bits: Annotated[int, Meta(ge=1, le=22)]
    first_bytes: Annotated[int, Meta(ge=1, le=MOST_BYTES)]
    gram_lengths: tuple[GramLength, GramLength] = (4, 4)
    weight: float = 1.0

    def __post_init__(self) -> None:
        if self.gram_lengths[0] > self.gram_lengths[1]:
            raise ValueError("gram_lengths must go from the shortest to the longest")


class Recipe(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True, dict=True):
    """The model's rows are those of each block in turn, then one for each signal.

    A classic recipe has `words` in their place.
    """

    blocks: Annotated[tuple[Block, ...], Meta(max_length=16)] = ()
    signals: tuple[str, ...] = ()
    trusted_authserv_id: str | None = None
    words: Words | None = None

    def __post_init__(self) -> None:
        if self.words and (self.blocks or self.signals):
            raise ValueError("a recipe of words has no blocks or signals")

    @cached_property
    def starts(self) -> list[int]:
        """The first row of each block and, last, of the signals."""
        return [0, *accumulate([1 << block.bits for block in self.blocks])]

    @property
    def rows(self) -> int:
        return self.words.rows if self.words else self.starts[-1] + len(self.signals)


DEFAULT_RECIPE = Recipe(
    blocks=(
        Block("spaced", "words", bits=18, first_bytes=6000),
        Block("spaced", "pairs", bits=19, first_bytes=6000),
        Block("shape", "grams", bits=18, first_bytes=600),
        Block("details", "words", bits=16, first_bytes=4000, weight=0.3),
        Block("headers", "pairs", bits=17, first_bytes=2000, weight=0.8),
    )
)
# Little mail shows few of the words that will come, so it pays to look at more of their pieces.
SMALL_RECIPE = Recipe(
    blocks=(
        *DEFAULT_RECIPE.blocks[:2],
        Block("spaced", "grams", bits=18, first_bytes=1500),
        Block("shape", "grams", bits=18, first_bytes=300, gram_lengths=(1, 5)),
        DEFAULT_RECIPE.blocks[3],
        Block("headers", "grams", bits=18, first_bytes=2000, weight=0.8),
    )
)
