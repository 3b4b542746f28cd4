"""What a validation settles, and a later fit can build on."""

from dataclasses import dataclass

from msgspec import Struct

from filterd.model.recipe import Block
from filterd_training.arrays import Floats


class Blend(Struct, frozen=True):
    """A blended margin is `factors @ margins + offset`, with the starter's margin last."""

    shares: dict[str, float]
    factors: list[float]
    offset: float


@dataclass(frozen=True)
class Earlier:
    """A validation to build on. For each example, it has a margin from a model that had not seen
    it, or NaN, and each member's pull."""

    blocks: tuple[Block, ...]
    blend: Blend
    margins: Floats
    pulls: Floats
