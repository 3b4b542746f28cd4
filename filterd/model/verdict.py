"""A verdict on SpamAssassin's scale, so that existing Sieve and MTA rules keep working."""

import math
from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta, Struct

from filterd.message.stamping import Field

THRESHOLD = 5.0
CERTAIN = 15.0
GTUBE_SCORE = 1000.0
_MAX_STARS = 50
# No number in a model file is larger, so that no score can overflow.
LARGEST = 1e9
Bounded = Annotated[float, Meta(ge=-LARGEST, le=LARGEST)]


@dataclass(frozen=True, slots=True)
class Verdict:
    score: float
    probability: float

    @property
    def spam(self) -> bool:
        return self.score >= THRESHOLD

    @property
    def label(self) -> str:
        return "spam" if self.spam else "ham"

    @property
    def rounded_score(self) -> float:
        """To one decimal, but never up to the threshold. Adding zero turns -0.0 into 0.0."""
        rounded = round(self.score, 1) + 0.0
        return rounded if self.spam else min(rounded, THRESHOLD - 0.1)


class Calibration(Struct, frozen=True, forbid_unknown_fields=True):
    """From a learner's margin to a verdict. `threshold` and `certain` are margins."""

    threshold: Bounded
    certain: Bounded
    log_odds_slope: Bounded
    log_odds_intercept: Bounded

    def __post_init__(self) -> None:
        if not self.certain > self.threshold + 1 / LARGEST:
            raise ValueError("certain must lie above threshold")

    def verdict(self, margin: float) -> Verdict:
        way_to_certain = (margin - self.threshold) / (self.certain - self.threshold)
        log_odds = self.log_odds_slope * margin + self.log_odds_intercept
        return Verdict(
            score=THRESHOLD + (CERTAIN - THRESHOLD) * way_to_certain,
            probability=(1 + math.tanh(log_odds / 2)) / 2,
        )


def verdict_fields(verdict: Verdict, model_id: str) -> list[Field]:
    # Sieve rules look for "yes" anywhere in the status, so it holds numbers and hex only.
    score = verdict.rounded_score
    answer = "Yes" if verdict.spam else "No"
    fields = [
        ("X-Spam-Status", f"{answer}, score={score:.1f} required={THRESHOLD} model={model_id}"),
        ("X-Spam-Score", f"{score:.1f}"),
        ("X-Spam-Level", "*" * int(min(max(score, 0), _MAX_STARS))),
    ]
    if verdict.spam:
        fields += [("X-Spam-Flag", "YES"), ("X-Spam", "Yes")]
    return fields


def unscored_fields(reason: str) -> list[Field]:
    return [("X-Spam-Status", f"No, score=0.0 required={THRESHOLD} unscored={reason}")]
