import numpy as np
import pytest

from filterd_training.calibration import (
    blend_threshold,
    calibrate,
    choose_threshold,
    look_mislabelled,
)


def drawn(count, seed=0, spread=0.3):
    chance = np.random.default_rng(seed)
    return chance.normal(-1, spread, count), chance.normal(1, spread, count)


def joined(ham, spam):
    return np.append(ham, spam), np.arange(len(ham) + len(spam)) >= len(ham)


def threshold(ham, spam, budget=0.001, **more):
    margins, labels = joined(ham, spam)
    return choose_threshold(margins, labels, budget, np.ones(len(labels)), **more)


@pytest.mark.parametrize("budget", [0.001, 0.01, 0.05])
def test_the_threshold_keeps_the_budget_on_other_mail(budget):
    other, _spam = drawn(200_000, seed=1, spread=0.4)
    rate = (other >= threshold(*drawn(20_000, spread=0.4), budget)).mean()
    assert budget / 3 < rate < budget * 1.2


@pytest.mark.parametrize(("count", "wrong"), [(100, 3), (5000, 20)])
def test_a_few_wrong_labels_are_named_and_hardly_move_it(count, wrong):
    ham, spam = drawn(count)
    clean = threshold(ham, spam)
    ham[:wrong] = 1.1
    assert threshold(ham, spam) == pytest.approx(clean, abs=0.05)
    assert sorted(look_mislabelled(*joined(ham, spam))) == list(range(wrong))


def test_a_message_with_nothing_known_is_never_flagged():
    ham, spam = drawn(5000, spread=0.1)
    assert threshold(ham, spam) < 0.1 < threshold(ham, spam, blank=0.1)


def test_a_few_odd_ham_move_a_blends_threshold_less_than_they_move_the_tail():
    ham, spam = drawn(1000, spread=0.4)
    odd = np.append(np.linspace(0.3, 0.6, 12), ham[12:])

    def moved(choose):
        before, after = (
            choose(*joined(each, spam), 0.001, np.ones(2000), -1) for each in (ham, odd)
        )
        return after - before

    assert 0 < moved(blend_threshold) < 0.9 * moved(choose_threshold)


def test_a_blends_threshold_follows_the_budget_and_never_flags_a_blank():
    margins, labels = joined(*drawn(1000, spread=0.4))
    found = [
        blend_threshold(margins, labels, budget, np.ones(2000), 0.1)
        for budget in (0.5, 0.01, 0.001, 0.0001)
    ]
    assert 0.1 < found[0] <= found[1] < found[2] < found[3]


def test_the_probability_is_calibrated():
    calibration = calibrate(*joined(*drawn(5000, spread=0.8)), threshold=0)
    margins, labels = joined(*drawn(20_000, seed=1, spread=0.8))
    said = np.array([calibration.verdict(margin).probability for margin in margins])
    for low in (0, 0.2, 0.4, 0.6, 0.8):
        among = (low <= said) & (said < low + 0.2)
        assert labels[among].mean() == pytest.approx(said[among].mean(), abs=0.04)
