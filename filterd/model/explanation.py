"""Share a score out among the words, fields and signals behind it.

A model holds only hashes, so the message's own tokens are hashed again to name them.
"""

import re
import string
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from filterd.message.reader import Message
from filterd.model.details import details
from filterd.model.features import STAGE_BITS, STAGE_ENDS, STAGES, Cut, cuts, extract
from filterd.model.recipe import MOST_BYTES, Recipe
from filterd.model.scoring import Model, is_gtube
from filterd.model.sources import read_source
from filterd.model.words import word_pulls

_WORD = re.compile(rb"[^ ]+")
_LINE = re.compile(rb"[^\n]+")


@dataclass(frozen=True, slots=True)
class Reason:
    kind: str
    text: str
    points: float


def explain(model: Model, message: Message) -> list[Reason]:
    """The points add up to the model's score. The strongest reasons come first."""
    if is_gtube(message):
        return [Reason("test", "the GTUBE string", model.judge(message).score)]
    calibration = model.description.calibration
    at_zero = calibration.verdict(0).score
    per_margin = calibration.verdict(1).score - at_zero
    points: dict[tuple[str, str], float] = defaultdict(float)
    for kind, text, pull in _pulls(model, message):
        points[kind, text] += pull * per_margin
    reasons = [Reason(kind, text, value) for (kind, text), value in points.items() if value]
    start = calibration.verdict(model.description.bias).score
    reasons.sort(key=lambda reason: -abs(reason.points))
    return [Reason("start", "every message starts here", start), *reasons]


def _pulls(model: Model, message: Message) -> Iterator[tuple[str, str, float]]:
    description, recipe = model.description, model.description.recipe
    if recipe.words:
        for term, pull in word_pulls(model.table, message, recipe.words).items():
            yield "word", term, pull
        return
    features = extract(message, recipe)
    reading = model.read([features])
    stage = int(reading.margins.argmax())
    if stage < STAGES - 1:
        text = f"judged on its first {STAGE_ENDS[stage]:,} bytes, as the rest is milder"
        yield "opening", text, -description.opening_discounts[stage]
    counted = features[features % STAGES <= stage]
    for cut, length in zip(cuts(message, recipe), reading.lengths[0, :, stage], strict=False):
        found, places = np.unique(cut.features, return_index=True)
        counts = np.isin(found, counted)
        pulls = model.table.real[found[counts] >> STAGE_BITS] / length
        kind, names, name_starts = _names(cut, message, recipe)
        for positions in _ends(cut, places[counts]):
            owners = np.maximum(np.searchsorted(name_starts, positions, "right") - 1, 0)
            for owner, pull in zip(owners.tolist(), pulls.tolist(), strict=True):
                yield kind, names[owner], pull / 2
    for row in (features >> STAGE_BITS).tolist():
        if row >= recipe.starts[-1]:
            yield "signal", recipe.signals[row - recipe.starts[-1]], float(model.table.real[row])


def _ends(cut: Cut, places: NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """A byte at each end of each feature: one that spans two words gives half to each."""
    if cut.starts is not None:
        starts = cut.starts[places]
        return starts - (cut.block.unit == "pairs"), starts
    extra, starts = np.divmod(places, max(len(cut.data), 1))
    return starts + 1, starts + extra + cut.block.gram_lengths[0] - 1


def _names(cut: Cut, message: Message, recipe: Recipe) -> tuple[str, list[str], list[int]]:
    """The kind of thing that the block holds, the name of each, and where each starts."""
    source = cut.block.source
    found = list((_LINE if source == "headers" else _WORD).finditer(cut.data))
    starts = [each.start() for each in found]
    if source == "headers":
        fields = [each[0].partition(b":")[0] for each in found]
        return "header", [_field(message, name) for name in fields], starts
    if source == "details":
        return "detail", " ".join(details(message, recipe.trusted_authserv_id)).split(), starts
    # A block may mask digits, or stop in the middle of a word.
    whole = read_source(message, recipe, "text" if source == "shape" else source, MOST_BYTES)
    words = [word.decode(errors="replace") for word in _WORD.findall(whole)]
    return "word", [word.strip(string.punctuation) or word for word in words], starts


def _field(message: Message, name: bytes) -> str:
    return f"{name.decode().title()}: {message.headers.text(name)}"
