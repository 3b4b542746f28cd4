"""Losses that each pass beside the model before must not add up."""

import json

import pytest

from filterd import load_model
from filterd.feedback.forgetting import forget_reporter
from filterd.feedback.labels import label_message
from filterd.feedback.store import open_store
from filterd.state import State
from tests.support.mailboxes import invented, write_maildir
from tests.support.training import attempt_training, learn, train

GRADUAL = "over several retrainings"


@pytest.fixture
def mail(tmp_path):
    write_maildir(tmp_path / "Maildir", invented("work", 80))
    write_maildir(tmp_path / "Maildir/.Junk", invented("pills", 60))
    return tmp_path / "Maildir"


@pytest.fixture
def state(mail, tmp_path, monkeypatch):
    monkeypatch.setenv("FILTERD_STATE", str(tmp_path / "state"))
    train("fit", "--mailbox", mail)
    return State(tmp_path / "state")


def poison(state, days=range(1, 15), topic="work", actual="spam", count=3):
    """Another reporter each day, so that none is capped. It ends at the first refusal."""
    for day in days:
        learn(state, invented(topic, count, seed=day), actual, f"user{day}")
        if (done := attempt_training("retrain")).returncode:
            assert done.returncode == 3
            return day, done
    pytest.fail("every batch was promoted")


def test_a_trickle_is_refused_and_the_promoted_batches_are_named(state):
    learn(state, invented("pills", 4, seed=2), "spam", "honest")
    last, done = poison(state)
    assert (last > 1, GRADUAL in done.stderr, "user1" in done.stderr) == (True, True, True)
    new, earlier = done.stdout.split("The active model has learnt these")
    assert f"  user{last}: 3 as spam" in new
    assert all(f"  user{day}: 3 as spam" in earlier for day in range(1, last))
    first = label_message(invented("work", 1, seed=1)[0], "spam", "", state.keyring())
    assert first.message_key in earlier
    assert ("honest" in done.stdout, "filterd forget" in earlier) == (False, True)
    assert GRADUAL in attempt_training("retrain").stderr

    with open_store(state.labels) as store:
        for day in range(1, last + 1):
            forget_reporter(store, f"user{day}")
    assert "promoted" in train("retrain")
    assert load_model(state.active_model).description.data == {"ham": 80, "spam": 64}


def test_a_last_straw_is_not_blamed_alone(state):
    last, done = poison(state, topic="pills", actual="ham", count=1)
    assert (last > 2, "  user1: 0 as spam and 1 as ham" in done.stdout) == (True, True)


@pytest.mark.parametrize("command", ["retrain", "fit"])
def test_forcing_or_fitting_anchors_anew(state, mail, command):
    for day in range(1, 15):
        write_maildir(mail / ".Junk", invented("work", 3, day), start=1_710_000_000 + day * 10**5)
        if (done := attempt_training("retrain")).returncode:
            break
    assert (GRADUAL in done.stderr, ".Junk" in done.stderr) == (True, True)
    train(command, *(["--force"] if command == "retrain" else ["--mailbox", mail]))
    for day in (1, 2):
        learn(state, invented("pills", 1, seed=day), "spam")
        assert "promoted" in train("retrain")


def test_mail_that_came_later_is_an_anchor_when_the_first_has_gone(state, mail):
    first = list(mail.glob("**/cur/*"))
    learn(state, invented("work", 80, seed=100), "ham")
    learn(state, invented("pills", 60, seed=100), "spam")
    train("retrain")
    for path in first:
        path.unlink()
    train("retrain")
    assert GRADUAL in poison(state)[1].stderr


def test_a_growing_mailbox_and_new_kinds_of_spam_pass(state, mail):
    for day in range(1, 11):
        start = 1_710_000_000 + day * 10**5
        spam = [*invented("pills", 7, day), *invented(f"offer {day // 4}", 3, day)]
        write_maildir(mail, invented("work", 20, day), start=start)
        write_maildir(mail / ".Junk", spam, start=start)
        assert "promoted" in train("retrain")


def test_a_record_without_anchors_takes_the_active_models_scores(state):
    learn(state, invented("loans", 2), "spam")
    train("retrain")
    for path in state.root.glob("models/*.record"):
        record = json.loads(path.read_text())
        record["lessons"] = {digest: one[:4] for digest, one in record["lessons"].items()}
        path.write_text(json.dumps(record))
    assert GRADUAL in poison(state)[1].stderr
