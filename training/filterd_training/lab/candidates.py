"""Train a candidate: a recipe's features, then a learner, as one scikit-learn pipeline."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec.structs import replace
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import SelectKBest, chi2, f_classif
from sklearn.pipeline import Pipeline

from filterd.errors import FilterdError
from filterd.model.recipe import DEFAULT_RECIPE
from filterd.model.words import message_terms
from filterd_training.arrays import Floats, Labels
from filterd_training.corpus import Example
from filterd_training.lab.blend import blend_steps
from filterd_training.lab.embeddings import SentenceEmbedding, Word2VecAverage
from filterd_training.lab.recipes import LabRecipe, is_blend
from filterd_training.lab.steps import Reader, Steps, WordWeights
from filterd_training.learners import LAB_LEARNERS, LEARNERS
from filterd_training.pipeline import BlockTfidf, Extractor

# A ninth of fewer rows cannot show progress, and the network would keep its first epoch's weights.
# It then stops when its training loss no longer falls.
_ROWS_TO_HOLD_OUT = 500


@dataclass(frozen=True)
class Prepared:
    """A recipe fitted to training mail, and that mail's features. Learners share it."""

    recipe: LabRecipe
    steps: Steps
    features: Any
    spam: Labels


def why_unsuited(recipe: LabRecipe, learner: str) -> str | None:
    if recipe.has_negative_values and not LAB_LEARNERS[learner].takes_negative_values:
        return "it counts words, and PCA, SVD and embeddings give no counts"
    return None


def is_servable(recipe: LabRecipe, learner: str) -> bool:
    is_linear = learner in LEARNERS and recipe.training.features == "words"
    return is_linear and not why_unsuited(recipe, learner)


def train(recipe: LabRecipe, learner: str, examples: Sequence[Example]) -> Pipeline:
    """The whole pipeline. It takes texts, or messages as bytes."""
    try:
        if reason := why_unsuited(recipe, learner):
            raise ValueError(reason)
        if is_blend(recipe, learner):
            return Pipeline([("read", Reader()), *blend_steps(recipe, learner, examples)])
        prepared = prepare(recipe, examples)
        return Pipeline([("read", Reader()), *prepared.steps, *learn(prepared, learner)])
    except ValueError as error:
        raise FilterdError(
            f"cannot train {learner} on {recipe.name}: {first_sentence(error)}."
            " Pass another --learner or --recipe, or more mail."
        ) from None


def prepare(recipe: LabRecipe, examples: Sequence[Example]) -> Prepared:
    """Raise ValueError if this mail is too little for the recipe."""
    examples = _to_learn(recipe, examples)
    features: Any = [example.message for example in examples]
    spam = np.array([example.spam for example in examples], bool)
    if spam.all() or not spam.any():
        raise ValueError("it is left with only one class")
    steps: Steps = []

    def add(name: str, step: Any) -> Any:
        steps.append((name, step))
        return step.fit_transform(features, spam)

    with _quietly():
        for name, step in _feature_steps(recipe):
            features = add(name, step)
        training = recipe.training
        if training.select and training.select < features.shape[1]:
            measure = chi2 if training.features == "words" else f_classif
            features = add("select", SelectKBest(measure, k=training.select))
        if training.reduce != "none":
            # ARPACK works on the sparse matrix as it is. PCA's other solvers would densify it.
            count = min(training.components, min(features.shape) - 1)
            reduction = {
                "pca": PCA(count, svd_solver="arpack", random_state=0),
                "svd": TruncatedSVD(count, random_state=0),
            }
            features = add("reduce", reduction[training.reduce])
    return Prepared(recipe, steps, features, spam)


def learn(prepared: Prepared, learner: str) -> Steps:
    """The fitted steps that follow the recipe's. Raise ValueError if the mail is too little."""
    features, kind = prepared.features, LAB_LEARNERS[learner]
    steps: Steps = []
    with _quietly():
        if kind.most_features and kind.most_features < features.shape[1]:
            steps.append(("narrow", SelectKBest(chi2, k=kind.most_features)))
            features = steps[0][1].fit_transform(features, prepared.spam)
        estimator = kind.build(classic=prepared.recipe.words is not None)
        if learner == "mlp" and len(prepared.spam) < _ROWS_TO_HOLD_OUT:
            estimator.set_params(early_stopping=False)
        return [*steps, ("learn", estimator.fit(features, prepared.spam))]


def transform(steps: Steps, items: Any) -> Any:
    for _name, step in steps:
        items = step.transform(items)
    return items


def margins(steps: Steps, items: Any) -> Floats:
    """scikit-learn's own figure for each item. Above 0, the learner says spam."""
    features, estimator = transform(steps[:-1], items), steps[-1][1]
    if hasattr(estimator, "decision_function"):
        return np.asarray(estimator.decision_function(features), float)
    if hasattr(estimator, "predict_joint_log_proba"):
        return np.asarray(estimator.predict_joint_log_proba(features) @ [-1, 1], float)
    return np.asarray(estimator.predict_proba(features)[:, 1] - 0.5, float)


def first_sentence(error: Exception) -> str:
    return str(error).partition("\n")[0].partition(". ")[0].rstrip(".")


def _feature_steps(recipe: LabRecipe) -> Steps:
    words, training = recipe.words, recipe.training
    if words is None:
        blocks = replace(DEFAULT_RECIPE, trusted_authserv_id=recipe.trusted_authserv_id)
        return [("extract", Extractor(blocks)), ("tfidf", BlockTfidf(blocks))]
    if training.features == "sentences":
        return [("embed", SentenceEmbedding(training.sentence_model))]
    if training.features == "word2vec":
        return [("embed", Word2VecAverage(words))]
    return [("words", WordWeights(words, training.min_messages))]


def _to_learn(recipe: LabRecipe, examples: Sequence[Example]) -> Sequence[Example]:
    """Only training rows are dropped: every candidate is tested on the same mail."""
    words, training = recipe.words, recipe.training
    if words is None or not (training.drop_duplicates or training.drop_empty):
        return examples
    kept: dict[object, Example] = {}
    for row, example in enumerate(examples):
        text = " ".join(message_terms(example.message, words))
        if text or not training.drop_empty:
            kept.setdefault((text, example.spam) if training.drop_duplicates else row, example)
    return list(kept.values())


@contextmanager
def _quietly() -> Iterator[None]:
    # The figures show whether a learner that has not settled is good enough.
    with warnings.catch_warnings():
        for category in (ConvergenceWarning, RuntimeWarning, UserWarning):
            warnings.simplefilter("ignore", category)
        # The network would take Ctrl-C for an early stop, and pass for trained.
        warnings.filterwarnings("error", "Training interrupted")
        try:
            yield
        except UserWarning:
            raise KeyboardInterrupt from None
