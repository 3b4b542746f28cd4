"""The learners that `--learner` names."""

from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any


@dataclass(frozen=True)
class Learner:
    """The estimator is named, not imported: `--help` must not wait for scikit-learn.

    `parameters` suit the default recipe, and `classic` changes them for the others. A learner
    whose cost grows with the number of features gets only the best `most_features`.
    """

    estimator: str
    parameters: dict[str, object]
    classic: dict[str, object] = field(default_factory=dict)
    most_features: int | None = None
    takes_negative_values: bool = True

    def build(self, classic: bool = False) -> Any:
        return resolve_name(self.estimator)(**self.parameters | (self.classic if classic else {}))


_WIDEST = 10_000

# These are linear, so the daemon can serve them.
LEARNERS = {
    "svm": Learner(
        "sklearn.svm:LinearSVC",
        {"C": 2, "class_weight": "balanced", "dual": True, "tol": 0.1, "random_state": 0},
        classic={"C": 1, "dual": False, "tol": 1e-4},
    ),
    "nb": Learner(
        "sklearn.naive_bayes:MultinomialNB",
        {"alpha": 0.001, "fit_prior": False},
        classic={"alpha": 0.1, "fit_prior": True},
        takes_negative_values=False,
    ),
    "complement-nb": Learner(
        "sklearn.naive_bayes:ComplementNB",
        {"alpha": 0.001},
        classic={"alpha": 0.1},
        takes_negative_values=False,
    ),
    "bernoulli-nb": Learner(
        "sklearn.naive_bayes:BernoulliNB",
        {"alpha": 0.001},
        classic={"alpha": 0.1},
        takes_negative_values=False,
    ),
    "logistic": Learner(
        "sklearn.linear_model:LogisticRegression",
        {"alpha": 0.05, "class_weight": "balanced", "solver": "newton-cg"},
        classic={"alpha": 0.1},
    ),
}
# Bernoulli NB sees presence, not scaled values, so it cannot share a table with others.
BLENDED = LEARNERS.keys() - {"bernoulli-nb"}

LAB_LEARNERS = LEARNERS | {
    "gaussian-nb": Learner("filterd_training.lab.estimators:SparseGaussianNB", {}),
    "tree": Learner(
        "sklearn.tree:DecisionTreeClassifier", {"random_state": 0}, most_features=_WIDEST
    ),
    "forest": Learner(
        "sklearn.ensemble:RandomForestClassifier", {"random_state": 0}, most_features=_WIDEST
    ),
    "knn": Learner("filterd_training.lab.estimators:NearestNeighbours", {}, most_features=_WIDEST),
    "mlp": Learner(
        "sklearn.neural_network:MLPClassifier",
        {
            "hidden_layer_sizes": (32, 16),
            "batch_size": 64,
            "learning_rate_init": 0.003,
            "early_stopping": True,
            "validation_fraction": 1 / 9,
            "n_iter_no_change": 10,
            "random_state": 0,
        },
        most_features=_WIDEST,
    ),
}
