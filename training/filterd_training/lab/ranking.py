"""Sum up each candidate's trials, and rank them."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean

from filterd_training.arrays import Labels
from filterd_training.evaluation import interval, tally
from filterd_training.figures import caught_at, rates
from filterd_training.lab.candidates import is_servable
from filterd_training.lab.trials import Trial


@dataclass(frozen=True)
class Figures:
    """Means over the splits. All but `one_minus_auc` and `caught` are at the learner's own cut."""

    ham: float
    spam: float
    false_positives: float
    false_negatives: float
    accuracy: float
    precision: float
    recall: float
    f1: float
    one_minus_auc: float
    caught: float
    train_seconds: float
    score_seconds: float
    size_bytes: float


@dataclass(frozen=True)
class Result:
    """`trial` is the first split's."""

    trial: Trial
    figures: Figures

    @property
    def name(self) -> str:
        return f"{self.trial.recipe.name} / {self.trial.learner}"

    @property
    def servable(self) -> bool:
        return is_servable(self.trial.recipe, self.trial.learner)

    @property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """For a test of one split's size: splits share rows, so pooling them would flatter."""
        figures = self.figures
        flagged = figures.spam - figures.false_negatives + figures.false_positives
        totals = {
            "accuracy": figures.ham + figures.spam,
            "precision": flagged,
            "recall": figures.spam,
            "caught": figures.spam,
        }
        return {
            name: interval(round(getattr(figures, name) * round(total)), round(total))
            for name, total in totals.items()
        }


ORDERS: dict[str, Callable[[Figures], tuple[float, float]]] = {
    "accuracy": lambda figures: (-figures.accuracy, figures.one_minus_auc),
    "f1": lambda figures: (-figures.f1, figures.one_minus_auc),
    "auc": lambda figures: (figures.one_minus_auc, -figures.accuracy),
    "caught": lambda figures: (-figures.caught, figures.one_minus_auc),
}


def rank(trials: Sequence[Trial], spam: Labels, budget: float, order: str) -> list[Result]:
    """A candidate that failed on any split is left out."""
    by_candidate: dict[tuple[str, str], list[Trial]] = {}
    for trial in trials:
        by_candidate.setdefault((trial.recipe.name, trial.learner), []).append(trial)
    results = []
    for own in by_candidate.values():
        if not any(trial.failure for trial in own):
            each = [asdict(_figures(trial, spam[trial.split.test], budget)) for trial in own]
            means = {name: fmean(figures[name] for figures in each) for name in each[0]}
            results.append(Result(own[0], Figures(**means)))
    return sorted(results, key=lambda result: (ORDERS[order](result.figures), result.name))


def _figures(trial: Trial, spam: Labels, budget: float) -> Figures:
    margins = trial.margins
    counts = tally(spam, margins > 0, margins)
    found = {name: figure.value for name, figure in rates(counts).items()}
    return Figures(
        ham=counts.ham,
        spam=counts.spam,
        false_positives=counts.false_positives,
        false_negatives=counts.false_negatives,
        accuracy=1 - counts.mistakes / len(spam),
        precision=found.get("precision", 0.0),
        recall=found["recall"],
        f1=found["f1"],
        one_minus_auc=counts.one_minus_auc or 0.0,
        caught=caught_at(margins[~spam], margins[spam], budget),
        train_seconds=trial.train_seconds,
        score_seconds=trial.score_seconds,
        size_bytes=trial.size,
    )
