"""Fit a linear learner on any recipe, as a model that the daemon can serve."""

import numpy as np
from msgspec.structs import asdict, replace
from sklearn.naive_bayes import BernoulliNB
from sklearn.pipeline import Pipeline

from filterd.model.recipe import Recipe
from filterd.model.scoring import Description, Model, make_table
from filterd_training.arrays import Floats, Labels
from filterd_training.corpus import Corpus
from filterd_training.fitting import UNCALIBRATED, Fitted, finish, require_both_classes
from filterd_training.lab.candidates import margins, train
from filterd_training.lab.recipes import LabRecipe
from filterd_training.pipeline import linear_form
from filterd_training.progress import track
from filterd_training.timeline import make_timeline


def fit_recipe(
    corpus: Corpus, recipe: LabRecipe, learner: str, budget: float, among: Labels | None
) -> Fitted:
    """For all but the blend. The corpus is in time order and free of duplicates."""
    require_both_classes(corpus)
    examples, timeline = corpus.examples, make_timeline(corpus.examples, among)
    unseen_margins = np.full(len(examples), np.nan)
    # The last round leaves nothing out, and so gives the model itself.
    for fold in track(range(timeline.folds.max() + 2), "Training and validating"):
        unseen = timeline.folds == fold
        taught = np.flatnonzero((timeline.weights > 0) & ~unseen)
        pipeline = train(recipe, learner, [examples[row] for row in taught])
        if unseen.any():
            messages = [examples[row].message for row in np.flatnonzero(unseen)]
            unseen_margins[unseen] = margins(pipeline.steps, messages)
    return finish(_folded(pipeline, recipe, learner), corpus, timeline, unseen_margins, budget)


def _folded(pipeline: Pipeline, recipe: LabRecipe, learner: str) -> Model:
    """Selection and projection are linear, so they fold away into one weight for each word."""
    steps = pipeline.named_steps
    weights, bias = linear_form(steps["learn"])
    if "words" not in steps:
        return _presence_of_blocks(pipeline, learner, weights, bias)
    if "reduce" in steps:
        weights = weights @ steps["reduce"].components_
        if hasattr(steps["reduce"], "mean_"):
            bias -= float(steps["reduce"].mean_ @ weights)
    if "select" in steps:
        weights = steps["select"].inverse_transform(weights[None])[0]
    step = steps["words"]
    words = step.words_
    if isinstance(steps["learn"], BernoulliNB):
        # It asks only whether a word is there.
        words = replace(words, weighting="binary")
    scales = step.tfidf_.idf_ if words.weighting == "tfidf" else np.ones(len(weights))
    table = np.zeros(words.rows, np.complex64)
    table[step.seen_] = make_table(weights, scales)
    served = Recipe(words=words, trusted_authserv_id=recipe.trusted_authserv_id)
    training = asdict(recipe.training)
    return Model("", Description(learner, served, bias, UNCALIBRATED, training=training), table)


def _presence_of_blocks(pipeline: Pipeline, learner: str, weights: Floats, bias: float) -> Model:
    """Bernoulli NB on the default recipe. No row adds to a length, so every block's stays 1."""
    tfidf = pipeline["tfidf"]
    table = np.zeros(tfidf.recipe.rows, np.complex64)
    table[tfidf.seen_] = weights * (tfidf.scales_ > 0)
    floors = (1.0,) * len(tfidf.recipe.blocks)
    return Model("", Description(learner, tfidf.recipe, bias, UNCALIBRATED, floors=floors), table)
