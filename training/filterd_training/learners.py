"""The learners that `--learner` names."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any


@dataclass(frozen=True)
class Learner:
    """The estimator is named, not imported: `--help` must not wait for scikit-learn."""

    estimator: str
    parameters: dict[str, object]

    def build(self) -> Any:
        return resolve_name(self.estimator)(**self.parameters)


LEARNERS = {
    "svm": Learner(
        "sklearn.svm:LinearSVC",
        {"C": 2, "class_weight": "balanced", "dual": True, "tol": 0.1, "random_state": 0},
    ),
    "nb": Learner("sklearn.naive_bayes:MultinomialNB", {"alpha": 0.001, "fit_prior": False}),
}
