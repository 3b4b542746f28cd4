"""Fit a model to a corpus, and validate it on the way."""

import warnings
from dataclasses import asdict, dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline

from filterd.errors import FilterdError
from filterd.model.recipe import DEFAULT_RECIPE
from filterd.model.scoring import Description, Table
from filterd_training.calibration import calibrate, choose_threshold
from filterd_training.corpus import CONTRADICTED, LABELS, Corpus
from filterd_training.evaluation import Evaluation, tally
from filterd_training.pipeline import Floats, Labels, linear_form, make_pipeline
from filterd_training.progress import track

FOLDS = 5
LEAST_OF_EACH = 2


@dataclass(frozen=True)
class Fitted:
    description: Description
    table: Table
    validation: Evaluation


def fit(
    corpus: Corpus,
    learner: str,
    max_false_positive_rate: float = 0.001,
    trusted_authserv_id: str | None = None,
) -> Fitted:
    """The corpus is in time order and free of duplicates."""
    counts = {label: corpus.count(label) for label in LABELS}
    _require_both_classes(corpus)
    spam = np.array([example.spam for example in corpus.examples])
    pipeline = make_pipeline(DEFAULT_RECIPE, learner)
    messages = [example.message for example in corpus.examples]
    features = pipeline["extract"].transform(track(messages, "Extracting features"))
    folds = _stretches_of_time(spam)
    margins = np.zeros(len(spam))
    # The last round leaves nothing out, and so gives the model itself.
    for fold in track(range(folds.max() + 2), "Training and validating"):
        unseen = folds == fold
        fitted = _fit(pipeline[1:], features[~unseen], spam[~unseen])
        coefficients, bias = linear_form(fitted["learn"])
        if unseen.any():
            margins[unseen] = fitted["tfidf"].transform(features[unseen]) @ coefficients + bias
    validation = _validate(margins, spam, folds)
    calibration = calibrate(margins, spam, choose_threshold(margins, spam))
    description = Description(
        learner,
        DEFAULT_RECIPE,
        bias,
        calibration,
        data=counts,
        validation=asdict(validation),
        max_false_positive_rate=float(max_false_positive_rate),
        trusted_authserv_id=trusted_authserv_id,
    )
    return Fitted(description, fitted["tfidf"].fold(coefficients), validation)


def _require_both_classes(corpus: Corpus) -> None:
    label = min(LABELS, key=corpus.count)
    if corpus.count(label) >= LEAST_OF_EACH:
        return
    cause = f"training needs at least {LEAST_OF_EACH} different messages each of ham and spam"
    advice = f"Pass more with --{label}"
    if contradicted := sum(item.reason == CONTRADICTED for item in corpus.skipped):
        cause, advice = f"{contradicted:,} messages are {CONTRADICTED}", "Check the paths"
    raise FilterdError(f"found {corpus.count(label)} usable {label}: {cause}. {advice}.")


def _stretches_of_time(spam: Labels) -> NDArray[np.intp]:
    """Cut each class into folds in order: a random cut would share out each spam campaign."""
    count = min(FOLDS, int(spam.sum()), int((~spam).sum()))
    folds = np.zeros(len(spam), np.intp)
    for members in (spam, ~spam):
        folds[members] = np.arange(members.sum()) * count // members.sum()
    return folds


def _fit(pipeline: Pipeline, features: csr_matrix, spam: Labels) -> Pipeline:
    with warnings.catch_warnings():
        # Near-copies with opposite labels never settle. Validation shows whether that matters.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return clone(pipeline).fit(features, spam)


def _validate(margins: Floats, spam: Labels, folds: NDArray[np.intp]) -> Evaluation:
    """Judge each fold by a threshold from the others: its own would flatter it."""
    flagged = np.zeros(len(spam), bool)
    for fold in np.unique(folds):
        own = folds == fold
        flagged[own] = margins[own] >= choose_threshold(margins[~own], spam[~own])
    return tally(spam, flagged, margins)
