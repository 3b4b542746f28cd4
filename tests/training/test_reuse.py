"""When a retraining builds on the last validation, and when it validates afresh."""

import json
import shutil

import msgspec
import pytest

from filterd import load_model
from filterd.feedback.forgetting import forget_reporter
from filterd.feedback.store import open_store
from filterd.model.scoring import GTUBE
from filterd.state import State
from filterd_training import fitting
from filterd_training.retraining import reuse
from tests.support.mail import message
from tests.support.mailboxes import invented, write_maildir
from tests.support.training import attempt_training, learn, train

REUSED = "Little has changed"


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    write_maildir(folder / "Maildir", invented("work", 300))
    write_maildir(folder / "Maildir/.Junk", invented("pills", 300))
    train("fit", "--mailbox", folder / "Maildir", "--state", folder / "state")
    return folder


@pytest.fixture
def state(first, tmp_path, monkeypatch):
    monkeypatch.setenv("FILTERD_STATE", str(tmp_path / "state"))
    return State(shutil.copytree(first / "state", tmp_path / "state", symlinks=True))


def scores(state):
    model = load_model(state.active_model)
    topics = "work", "pills", "loans"
    return [model.score(raw).score for topic in topics for raw in invented(topic, 10, seed=99)]


def test_a_few_labels_take_two_rounds_and_give_much_the_same_model(state, monkeypatch):
    rounds, weighted = [], fitting.Weighted
    monkeypatch.setattr(fitting, "Weighted", lambda *given: rounds.append(1) or weighted(*given))
    before = scores(state)
    learn(state, invented("work", 14, seed=1), "ham")
    learn(state, invented("loans", 4), "spam")
    output = train("retrain")
    assert (REUSED in output, "On the newest labels" in output, len(rounds)) == (True, True, 2)
    quick = scores(state)
    assert sum(quick[20:]) > sum(before[20:]) + 20
    assert REUSED not in train("retrain", "--force")
    assert scores(state) == pytest.approx(quick, abs=1.5)


def test_changes_add_up_until_it_validates_afresh(state):
    reused = []
    for day in (1, 2, 3, 4):
        learn(state, invented("work", 6, seed=day), "ham")
        reused.append(REUSED in train("retrain"))
    assert reused == [True, True, False, True]


@pytest.mark.parametrize(("topic", "count", "actual"), [("work", 5, "spam"), ("pills", 1, "ham")])
def test_a_few_disputed_labels_are_validated_afresh(state, topic, count, actual):
    learn(state, invented(topic, count, seed=1), actual)
    output = attempt_training("retrain").stdout
    assert ("On held-out parts" in output, REUSED in output) == (True, False)


def test_growing_into_another_recipe_is_validated_afresh(state, monkeypatch):
    monkeypatch.setattr(fitting, "SMALL_BELOW", 302)
    # Otherwise their end alone would call for a validation.
    monkeypatch.setattr(fitting, "SIGNALS_SHARE", 0)
    train("retrain", "--force")
    found = []
    for day in (1, 2, 3):
        learn(state, invented("work", 1, seed=day), "ham")
        learn(state, invented("pills", 1, seed=day), "spam")
        is_reused = REUSED in train("retrain")
        found.append((is_reused, load_model(state.active_model).description.recipe.blocks))
    small, usual = fitting.SMALL_RECIPE.blocks, fitting.DEFAULT_RECIPE.blocks
    assert found == [(True, small), (False, usual), (True, usual)]


def test_a_test_message_among_the_ham_does_not_bend_the_probabilities(state, monkeypatch):
    monkeypatch.setattr(reuse, "MOST_DISPUTED", (1, 1))
    before = load_model(state.active_model).description.calibration
    learn(state, [message(GTUBE)], "ham")
    assert REUSED in train("retrain")
    after = load_model(state.active_model).description.calibration
    assert after.log_odds_slope == pytest.approx(before.log_odds_slope, rel=0.05)


def test_a_forgotten_reporter_is_unlearnt(state):
    def known():
        return load_model(state.active_model).table.nonzero()[0].tolist()

    rows, before = known(), scores(state)
    learn(state, invented("loans", 2), "spam", "eve")
    assert REUSED in train("retrain")
    assert known() != rows
    with open_store(state.labels) as store:
        forget_reporter(store, "eve")
    assert REUSED in train("retrain")
    assert known() == rows
    assert scores(state) == pytest.approx(before, abs=1)


@pytest.mark.parametrize("older", ["record", "code", "recipe"])
def test_what_an_older_version_left_is_validated_afresh(state, monkeypatch, older):
    if older == "record":
        [path] = state.root.glob("models/*.record")
        record = json.loads(path.read_text())
        del record["standing"]
        record["lessons"] = {digest: one[:3] for digest, one in record["lessons"].items()}
        path.write_text(json.dumps(record))
    else:
        monkeypatch.setattr(reuse, "edition", lambda: "newer")
    if older == "recipe":
        recipe = msgspec.structs.replace(
            fitting.DEFAULT_RECIPE, blocks=fitting.DEFAULT_RECIPE.blocks[1:]
        )
        monkeypatch.setattr(fitting, "DEFAULT_RECIPE", recipe)
    for day, is_reused in ((1, False), (2, True)):
        learn(state, invented("work", 2, seed=day), "ham")
        output = train("retrain")
        assert ("promoted" in output, REUSED in output) == (True, is_reused)
