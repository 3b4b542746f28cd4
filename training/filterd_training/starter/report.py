"""What the starter does to mail from a source that it has not seen."""

from collections.abc import Sequence

from filterd_training.arrays import Labels
from filterd_training.starter.points import Points, fit_points
from filterd_training.starter.sources import Source

_HEADING = (
    "| source left out | label | messages | flagged | flagged with no verifier |",
    "|---|---|---:|---:|---:|",
)


def left_out_table(training: Sequence[Source], report_only: Sequence[Source]) -> str:
    """Markdown. Each row's weights and threshold are fitted without its source, ham or spam."""
    rows = [
        _row(source, fit_points([other for other in training if other.name != source.name]))
        for source in sorted([*training, *report_only], key=lambda source: source.spam)
    ]
    return "\n".join([*_HEADING, *rows])


def _row(source: Source, points: Points) -> str:
    label = "spam" if source.spam else "ham"
    shares = (_share(points.flags(signals)) for signals in (source.signals, source.unverified))
    return f"| {source.name} | {label} | {len(source.signals):,} | {' | '.join(shares)} |"


def _share(flagged: Labels) -> str:
    return f"{flagged.sum():,} ({flagged.mean():.2%})"
