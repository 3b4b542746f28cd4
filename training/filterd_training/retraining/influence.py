"""Cap what one reporter can teach against the active model's clear opinion."""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from filterd.model.verdict import THRESHOLD
from filterd_training.corpus import Example
from filterd_training.retraining.lessons import Lessons, Opinion

LEAST_CAP = 25
CAP_SHARE = 0.005
# Past this many times the cap, a reporter is not correcting the filter but contradicting it.
DISTRUST_FACTOR = 4
# Spam that scores below this share of the good mail looks nothing like spam.
_PLAINLY_HAM = 0.97


@dataclass(frozen=True)
class Capped:
    """`doubtful` counts the labels that nobody seconds and the active model finds plainly wrong."""

    reporter: str
    spam: bool
    doubtful: int
    left_out: list[Example]


def find_capped(examples: list[Example], opinion: Opinion, lessons: Lessons) -> list[Capped]:
    """Labels that were learnt earlier count too, so that a trickle does not get round the cap."""
    cap = max(LEAST_CAP, int(CAP_SHARE * len(examples)))
    ham = [found.score for found in lessons.values() if not found.spam and found.score is not None]
    plainly_ham = float(np.quantile(ham, _PLAINLY_HAM)) if ham else -math.inf
    capped = []
    for (reporter, spam), disputed in sorted(_disputed(examples, opinion).items()):
        # The oldest stay, so that the choice is the same each time.
        doubtful = list(
            dict.fromkeys(
                e.gist.content for e in disputed if not spam or opinion.score(e) < plainly_ham
            )
        )
        if len(doubtful) > DISTRUST_FACTOR * cap:
            capped.append(Capped(reporter, spam, len(doubtful), disputed))
        elif excess := set(doubtful[cap:]):
            left_out = [example for example in disputed if example.gist.content in excess]
            capped.append(Capped(reporter, spam, len(doubtful), left_out))
    return capped


def _disputed(examples: list[Example], opinion: Opinion) -> dict[tuple[str, bool], list[Example]]:
    """By reporter and label, what one user alone says against the active model's verdict."""
    voices: dict[object, set[str | None]] = defaultdict(set)
    for example in examples:
        if example.confirmed:
            voices[example.gist.content, example.spam].update(example.reporters or [None])
    disputed = defaultdict(list)
    for example in examples:
        is_alone = (
            len(example.reporters) == 1 and len(voices[example.gist.content, example.spam]) <= 1
        )
        if is_alone and (opinion.score(example) >= THRESHOLD) != example.spam:
            disputed[example.reporters[0], example.spam].append(example)
    return disputed
