import numpy as np
import pytest
from sklearn import metrics

from filterd_training.evaluation import tally
from filterd_training.figures import measure


def measured(spam, scores):
    return measure(tally(spam, scores >= 5, scores), spam, scores)


def test_the_figures_are_scikit_learns_and_lie_in_their_intervals():
    spam = np.arange(3000) >= 2000
    scores = np.random.default_rng(0).normal(8 * spam, 2.5).round(1)
    found = measured(spam, scores)
    false_rates, true_rates, _ = metrics.roc_curve(spam, scores, drop_intermediate=False)
    expected = {
        "precision": metrics.precision_score(spam, scores >= 5),
        "recall": metrics.recall_score(spam, scores >= 5),
        "f1": metrics.f1_score(spam, scores >= 5),
        "one_minus_auc": 1 - metrics.roc_auc_score(spam, scores),
        **{f"caught_at_{r}": true_rates[false_rates <= r].max() for r in (0, 0.001, 0.01)},
    }
    assert {name: found[name].value for name in expected} == pytest.approx(expected)
    assert all(low < value < high for value, low, high in found.values())


def test_no_mistake_on_little_mail_is_no_certainty():
    spam = np.arange(20) >= 10
    assert all(high - low > 0.1 for _value, low, high in measured(spam, 10.0 * spam).values())
