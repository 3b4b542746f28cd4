import random
from dataclasses import replace

import numpy as np
import pytest

from filterd.model.features import extract_all
from filterd.model.recipe import DEFAULT_RECIPE
from filterd.model.scoring import Description, Model
from filterd.model.verdict import Calibration
from filterd_training.corpus import Corpus, gather, in_time_order
from filterd_training.ensemble import choose_shares
from filterd_training.evaluation import interval
from filterd_training.fitting import fit
from filterd_training.pipeline import linear_form
from tests.support.mail import message
from tests.support.pipelines import make_pipeline
from tests.support.programs import SAMPLES


@pytest.fixture(scope="module")
def samples():
    return gather([SAMPLES / "ham.mbox"], [SAMPLES / "spam.mbox"], []).examples


@pytest.mark.parametrize("learner", ["svm", "nb"])
def test_the_folded_model_gives_scikit_learns_margins(samples, learner):
    learnt, unseen = samples[::2], [example.message for example in samples[1::2]]
    pipeline = make_pipeline(DEFAULT_RECIPE, learner)
    pipeline.fit([e.message for e in learnt], np.array([e.spam for e in learnt]))
    if learner == "svm":
        expected = pipeline.decision_function(unseen)
    else:
        expected = np.diff(pipeline.predict_log_proba(unseen)).ravel()
    tfidf, (coefficients, bias) = pipeline["tfidf"], linear_form(pipeline["learn"])
    floors, calibration = tuple(tfidf.floors_), Calibration(0, 1, 1, 0)
    description = Description(learner, DEFAULT_RECIPE, bias, calibration, floors=floors)
    by_column = np.zeros_like(tfidf.weighting_.scales)
    by_column[tfidf.columns_] = coefficients
    model = Model("", description, tfidf.weighting_.fold(by_column, DEFAULT_RECIPE.rows, np.inf))
    margins = model.margins(extract_all(unseen, DEFAULT_RECIPE))
    np.testing.assert_allclose(margins, expected, atol=1e-4)


def test_validation_is_not_fooled_by_labels_that_mean_nothing(samples):
    chance = random.Random(0)
    result = fit(
        Corpus([replace(e, spam=chance.random() < 0.5) for e in samples]), "svm"
    ).validation
    assert result.one_minus_auc > 0.3
    assert result.caught < result.spam / 4


def test_shares_follow_the_evidence_and_a_member_that_is_left_out_gets_none():
    chance, spam = np.random.default_rng(0), np.arange(4000) >= 2000
    good, poor = (chance.normal(2 * spam - 1, spread) for spread in (0.8, 3))
    margins = np.column_stack([good, poor, np.zeros(4000)])
    shares = choose_shares(margins, spam, np.ones(4000), [0.5, 0.5, 0])
    assert shares[0] > 0.8
    assert shares[2] == 0


def test_mail_is_ordered_by_receipt_not_by_date(tmp_path):
    for name, year in (("a", 2026), ("b", 2024), ("c", 10**30)):
        extra = f"Received: by mx; 2 Mar {year} 09:00:00 +0000\nDate: 2 Mar 1999 09:00:00 +0000\n"
        (tmp_path / name).write_bytes(message(subject=name, extra=extra))
    ordered = in_time_order(gather([tmp_path], [], [])).examples
    assert [example.message.subject for example in ordered] == ["b", "c", "a"]


def test_intervals_are_clopper_pearsons():
    assert interval(0, 100) == (0, pytest.approx(1 - 0.025 ** (1 / 100)))
    assert interval(5, 10) == pytest.approx((0.187086, 0.812914), abs=1e-6)
