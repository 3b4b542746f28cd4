"""Our own learners, against scikit-learn's on the same values."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import FunctionTransformer, add_dummy_feature

from filterd.model.features import extract
from filterd.model.recipe import DEFAULT_RECIPE
from filterd_training import presence, solvers
from filterd_training.corpus import gather
from filterd_training.ensemble import Member
from filterd_training.learners import BLENDED
from filterd_training.pipeline import linear_form
from filterd_training.weighting import Weighted
from tests.support.pipelines import make_pipeline
from tests.support.programs import SAMPLES


@pytest.mark.parametrize("warm", [False, True])
@pytest.mark.parametrize("learner", sorted(BLENDED))
def test_a_fold_of_the_shared_matrix_is_learnt_as_if_it_were_all(learner, warm, monkeypatch):
    monkeypatch.setattr(presence, "_FEATURES_IN_A_PART", 5000)
    monkeypatch.setattr(solvers, "TOLERANCE", 0.002)
    monkeypatch.setattr(solvers, "_WORTH_A_STEP", 0)
    examples = gather([SAMPLES / "ham.mbox"], [SAMPLES / "spam.mbox"], []).examples
    chance = np.random.default_rng(0)
    examples = [examples[row] for row in chance.permutation(len(examples))]
    spam, messages = np.array([e.spam for e in examples]), [e.message for e in examples]
    taught, weights = chance.random(len(spam)) < 0.7, chance.uniform(0.2, 2, len(spam))

    pipeline = make_pipeline(DEFAULT_RECIPE, learner)
    if "tol" in pipeline["learn"].get_params():
        pipeline["learn"].set_params(tol=1e-5)
    if learner == "logistic":
        # Ours takes the bias for one more weight, and so penalises it, as LinearSVC does.
        pipeline["learn"].set_params(fit_intercept=False, tol=1e-7)
        pipeline.steps.insert(-1, ("bias", FunctionTransformer(add_dummy_feature)))
    learnt = [messages[row] for row in np.flatnonzero(taught)]
    pipeline.fit(learnt, spam[taught], learn__sample_weight=weights[taught])
    coefficients, bias = linear_form(pipeline["learn"])
    expected = pipeline[:-1].transform(messages) @ coefficients + bias

    features = [extract(message, DEFAULT_RECIPE) for message in messages]
    mail = Weighted(presence.Presence(features, spam, DEFAULT_RECIPE), weights * taught)
    member = Member("", learner, frozenset(block.source for block in DEFAULT_RECIPE.blocks), 1)
    found = member.fit(mail, chance.random(len(spam)) * warm)
    margins = mail.margins(found.coefficients, np.ones(len(spam), bool)) + found.bias
    np.testing.assert_allclose(margins, expected, atol=0.01)


@pytest.mark.parametrize("apart", [0, 1, 30])
def test_the_logistic_curve_is_scikit_learns(apart):
    spam = np.arange(400) < 100
    places = np.random.default_rng(0).normal(spam * apart) / (1 + apart)
    targets = np.where(spam, 0.99, 0.003)
    curve = LogisticRegression(alpha=1e-4, tol=1e-9).fit(
        np.tile(places, 2)[:, None], np.repeat([1, 0], 400), np.append(targets, 1 - targets)
    )
    expected = curve.coef_[0, 0], curve.intercept_[0]
    assert solvers.logistic_curve(places, targets, 1e-4) == pytest.approx(expected, abs=1e-3)
