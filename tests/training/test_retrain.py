import json
import os
import re
import shutil
import subprocess
from argparse import Namespace
from pathlib import Path

import pytest

from benchmarks import replay
from filterd import load_model
from filterd.feedback.labels import label_message
from filterd.feedback.retraining import read_retraining
from filterd.state import State
from filterd_training.corpus import gather
from filterd_training.retraining import job
from filterd_training.retraining.promotion import Mistakes, compare
from filterd_training.retraining.versions import Versions
from tests.support.docs import doc_block, run_shell
from tests.support.mailboxes import invented, write_maildir
from tests.support.programs import SCRIPTS, wait_until
from tests.support.training import attempt_training, learn, train, training_refusal

WORK, PILLS = invented("work", 80), invented("pills", 60)


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    write_maildir(folder / "Maildir", WORK)
    write_maildir(folder / "Maildir/.Junk", PILLS)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        train("fit", "--mailbox", "Maildir", "--state", "state", "--max-false-positive-rate", "1%")
    return folder


@pytest.fixture
def state(first, tmp_path, monkeypatch):
    monkeypatch.setenv("FILTERD_STATE", str(tmp_path / "state"))
    return State(shutil.copytree(first / "state", tmp_path / "state", symlinks=True))


def active(state):
    return load_model(state.model_in_force())


def flagged(state, topic):
    model = active(state)
    return sum(model.score(raw).spam for raw in invented(topic, 50, seed=99))


def test_reports_are_learnt_and_a_rollback_lasts_until_it_is_lifted(state):
    before = active(state).id
    assert "nothing new" in train("retrain")
    assert flagged(state, "loans") < 25
    learn(state, invented("loans", 20), "spam", "ann")
    assert "On the newest labels" in train("retrain")
    after = active(state)
    assert (flagged(state, "loans") > 40, flagged(state, "work")) == (True, 0)
    assert after.description.max_false_positive_rate == 0.01
    rows = [json.loads(line) for line in train("models", "--json").splitlines()]
    assert [(row["model"], row["active"], row["made_by"]) for row in rows] == [
        (after.id, True, "retrain"),
        (before, False, "fit"),
    ]

    assert "20 labels" in train("rollback")
    assert "A rollback set 20 labels aside" in train("retrain")
    assert active(state).id == before
    assert f"* {before}" in train("models")
    learn(state, invented("work", 2, seed=1), "ham", "bo")
    train("retrain")
    assert active(state).description.data == {"ham": 82, "spam": 60}
    train("retrain", "--resume")
    assert active(state).description.data == {"ham": 82, "spam": 80}
    assert "rollback" not in train("retrain")
    assert read_retraining(state.retraining).runs == {"unchanged": 3, "promoted": 3}
    train("rollback", after.id[:6])
    assert active(state).id == after.id


@pytest.mark.parametrize(
    ("messages", "actual", "reporters"),
    [
        (invented("work", 100, seed=1), "spam", ["eve", "mal", "oscar", "trudy"]),
        (invented("pills", 60, seed=1), "ham", []),
        (WORK[:60], "spam", []),
    ],
)
def test_bad_labels_are_refused_and_named(state, messages, actual, reporters):
    before = active(state).id
    learn(state, invented("pills", 4, seed=2), "spam", "honest")
    learn(state, messages, actual, *reporters)
    done = attempt_training("retrain")
    assert (done.returncode, active(state).id) == (3, before)
    assert all(f"  {name}: " in done.stdout for name in reporters or ["the operator"])
    assert "honest" not in done.stdout
    keys = [label_message(raw, actual, "", state.keyring()).message_key for raw in messages]
    assert any(key in done.stdout for key in keys)
    last = read_retraining(state.retraining)
    assert (last.outcome, last.reason in done.stderr) == ("refused", True)
    assert state.retraining.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("command", ["retrain", "rollback"])
def test_a_mistyped_state_is_not_made(command, tmp_path):
    (tmp_path / "notes").touch()
    for wrong in (tmp_path / "stat", tmp_path):
        assert "not a state directory" in training_refusal(command, "--state", wrong)
    assert list(tmp_path.iterdir()) == [tmp_path / "notes"]


def test_one_reporter_who_calls_500_good_messages_spam_changes_nothing(state):
    learn(state, invented("work", 500, seed=1), "spam", "eve")
    learn(state, invented("loans", 3), "spam", "ann")
    assert "Capped eve" in train("retrain")
    assert active(state).description.data == {"ham": 80, "spam": 63}
    assert flagged(state, "work") == 0


def test_the_cap_holds_for_a_users_own_junk_folder_and_for_a_trickle(tmp_path):
    state, mail = State(tmp_path / "state"), tmp_path / "mail"
    for user in ("ann", "eve"):
        write_maildir(mail / user, invented("work", 100, seed=user))
        write_maildir(mail / user / ".Junk", invented("pills", 30, seed=user))
    train("fit", "--mailbox", mail, "--state", state.root)
    for day in (1, 2):
        write_maildir(
            mail / "eve/.Junk", invented("work", 24, day), start=1_710_000_000 + day * 10**5
        )
        output = train("retrain", "--force", "--state", state.root)
    assert "Capped eve" in output
    assert active(state).description.data["spam"] < 60 + 48


def test_folders_that_were_emptied_or_moved_do_not_give_a_model(first, tmp_path):
    mail = shutil.copytree(first / "Maildir", tmp_path / os.fsdecode(b"B\xfcro"))
    state = "--state", tmp_path / "state"
    train("fit", "--mailbox", mail, "--spam", mail / ".Junk", *state)
    for path in sorted(mail.glob(".Junk/cur/*"))[5:]:
        path.unlink()
    assert "only 5 spam" in training_refusal("retrain", *state)
    shutil.rmtree(mail)
    assert re.search("No such file.* Put it back", training_refusal("retrain", *state))
    assert read_retraining(State(state[1]).retraining).runs == {"refused": 1, "failed": 1}


def test_labels_alone_replace_the_starter_but_never_a_model_of_unknown_folders(state, tmp_path):
    learn(state, WORK[:40], "ham")
    learn(state, PILLS[:10], "spam")
    next(state.root.glob("models/*.record")).unlink()
    assert "are not known" in training_refusal("retrain")
    assert "no model from before" in training_refusal("rollback")
    state.active_model.unlink()
    assert "it takes 30 of each" in train("retrain")
    learn(state, PILLS[10:], "spam")
    train("retrain")
    assert flagged(state, "pills") > 40
    train("rollback")
    assert active(state).learner == "starter"
    (tmp_path / "empty").mkdir()
    assert "fit --mailbox" in training_refusal("retrain", "--state", tmp_path / "empty")


def test_a_damaged_active_model_can_be_rolled_back(state):
    before = active(state).id
    learn(state, invented("loans", 2), "spam")
    train("retrain")
    state.active_model.write_bytes(b"damaged")
    assert "damaged" in train("models")
    train("rollback")
    assert active(state).id == before
    assert "no models match" in training_refusal("rollback", "xyz")
    assert "active already" in training_refusal("rollback", "--to", before)


def test_a_rollback_during_a_retraining_stands(state, monkeypatch):
    learn(state, invented("loans", 2), "spam")
    monkeypatch.setattr(job, "_objection", lambda *_: train("rollback", "starter") and None)
    assert "changed meanwhile" in training_refusal("retrain")
    assert active(state).learner == "starter"


def test_two_runs_do_not_collide_and_a_killed_one_harms_nothing(state):
    def is_running():
        return f" {other.pid} " in Path("/proc/locks").read_text()

    before = active(state).id
    learn(state, invented("loans", 2), "spam")
    # Holding this keeps the other run from finishing before it is killed.
    with (
        Versions(state).changing(),
        subprocess.Popen([SCRIPTS / "filterd-train", "retrain"]) as other,
    ):
        try:
            wait_until(is_running, 120)
            assert "another retraining is running" in training_refusal("retrain")
        finally:
            other.kill()
    assert active(state).id == before
    (state.root / "models/.unfinished.model.1234").write_bytes(b"half")
    assert "promoted" in train("retrain")
    assert not list(state.root.glob("models/.*"))


@pytest.mark.parametrize(
    ("worse", "better", "tolerated", "is_worse"),
    [(7, 0, 0, True), (6, 0, 0, False), (0, 9, 0, False), (30, 20, 0, False), (90, 0, 0.1, False)],
)
def test_only_a_significant_and_material_loss_counts(worse, better, tolerated, is_worse):
    assert Mistakes(1000, 5, worse, better).is_worse(tolerated) == is_worse


@pytest.mark.parametrize(
    ("count", "loss", "fails"),
    [(600, 0.28, True), (600, 0.18, False), (40, 0.28, False), (40, 0.35, True)],
)
def test_a_blur_that_the_counts_hide_fails_when_it_is_beyond_chance(count, loss, fails):
    judged = [
        (spam, middle + side, middle + side / (1 - loss))
        for spam, middle in ((False, 0), (True, 10))
        for side in (-1, 1) * (count // 2)
    ]
    assert any(compare("some mail", judged).faults()) == fails


@pytest.mark.parametrize("deliver", [replay.reported_by_users, replay.reported_at_once])
def test_a_replay_with_retraining_makes_fewer_mistakes(state, tmp_path, capsys, deliver):
    loans = write_maildir(tmp_path / "loans", invented("loans", 40))
    options = Namespace(retrainings=3, verbose=False)
    replay.replay(state, gather([], [loans], []).examples, options, deliver)
    output = capsys.readouterr().out
    frozen, retrained = map(int, re.findall(r"(\d+) missed", output))
    assert 0 < 2 * retrained <= frozen
    assert "refused" not in output


def test_the_documented_commands_run(state, tmp_path):
    learn(state, invented("loans", 2), "spam")
    assert "is active again" in run_shell(doc_block("retrain"), tmp_path)
