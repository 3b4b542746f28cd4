import json
import mailbox
import os
import pty
import re
import subprocess
from contextlib import suppress

import pytest

from filterd import load_model
from filterd.mailboxes.paths import read_path
from tests.support.mail import HAM
from tests.support.programs import SAMPLE_MAIL, SAMPLES, SCRIPTS, attempt, refusal, run


def fit(*words):
    return run("filterd-train", "fit", *words)


def test_the_default_model_ranks_unseen_real_mail_well(spamassassin, spamassassin_model):
    test = "--data", spamassassin / "test"
    result = json.loads(
        run("filterd-train", "eval", "--json", "--model", spamassassin_model, *test)
    )
    assert (result["ham"], result["spam"]) == (1245, 569)
    assert result["one_minus_auc"] <= 0.002
    assert result["caught_at_0.01"] >= 0.95
    assert [mistake["label"] for mistake in result["worst"]][-5:] == ["spam"] * 5


def test_maildirs_give_the_model_that_mboxes_give_and_the_report_says_what_was_skipped(
    tmp_path, sample_model
):
    for label, folder in (("ham", "Mail/Inbox"), ("spam", "Mail/Junk")):
        (tmp_path / folder / "cur").mkdir(parents=True)
        box = mailbox.mbox(SAMPLES / f"{label}.mbox", create=False)
        for key, stored in enumerate(read_path(SAMPLES / f"{label}.mbox")):
            name = f"cur/{stored.received}.M{key}.mx:2,S"
            (tmp_path / folder / name).write_bytes(box.get_bytes(key))
        (tmp_path / folder / "cur/both").write_bytes(HAM)
        (tmp_path / folder / "cur/copy").write_bytes(box.get_bytes(0))
        (tmp_path / folder / "dovecot-uidlist").write_text("3 V1 N2\n")
        box.close()
    (tmp_path / "Mail/subscriptions").write_text("Junk\n")
    mail = "--ham", tmp_path / "Mail", "--spam", tmp_path / "Mail/Junk"
    done = attempt("filterd-train", "fit", *mail, "--out", tmp_path / "m")
    assert (tmp_path / "m").read_bytes() == sample_model.read_bytes()
    assert done.stderr == ""
    for words in ("Learnt from 40 ham and 40 spam", "2 duplicate", "2 labelled both", "1 not mail"):
        assert words in done.stdout
    assert "On mail it had not seen" in done.stdout


def test_bad_input_gets_one_line_and_leaves_the_active_model_alone(tmp_path):
    state, ham, empty = tmp_path / "state", SAMPLES / "ham.mbox", tmp_path / "Junk"
    fit(*SAMPLE_MAIL, "--state", state)
    before = (state / "active.model").read_bytes()
    (empty / "cur").mkdir(parents=True)
    for words, cause in [
        (["--ham", ham, "--spam", empty], "no spam found in .*: it is a Maildir with 0 messages"),
        (["--ham", ham, "--spam", tmp_path / "gone"], "gone: No such file"),
        (["--ham", ham], "found 0 usable spam"),
        (["--ham", ham, "--spam", ham], "80 messages are labelled both"),
        (["--data", empty], "holds no ham/ or spam/"),
        (["--data", ham], "not a table"),
        ([], "no mail was named"),
        ([*SAMPLE_MAIL, "--learner", "magic"], "svm"),
    ]:
        assert re.search(cause, refusal("filterd-train", "fit", "--state", state, *words))
    assert (state / "active.model").read_bytes() == before
    (tmp_path / "cut").write_bytes(before[:5000])
    assert "damaged" in refusal("filterd-train", "eval", "--model", tmp_path / "cut", *SAMPLE_MAIL)
    assert "cannot write" in refusal("filterd-train", "fit", "--out", tmp_path / "no/such")


@pytest.mark.parametrize("learner", ["svm", "nb"])
def test_the_smallest_table_trains(tmp_path, learner):
    (tmp_path / "t.csv").write_text("ham,see you\nham,see you soon\nspam,win cash\nspam,win big\n")
    fit("--data", tmp_path / "t.csv", "--learner", learner, "--out", tmp_path / "m")
    model = load_model(tmp_path / "m")
    assert model.learner == learner
    assert [model.score(b"\n" + text).spam for text in (b"see you", b"win cash")] == [False, True]


def test_the_budget_moves_the_threshold_and_a_wrong_label_is_named(tmp_path):
    box = mailbox.mbox(SAMPLES / "spam.mbox", create=False)
    (wrong := tmp_path / "wrong.eml").write_bytes(box.get_bytes(0) + box.get_bytes(1))
    box.close()
    thresholds = []
    for budget in ("0.001", "5%"):
        flags = "--ham", wrong, "--max-false-positive-rate", budget, "--out", tmp_path / "m"
        assert f"ham that looks like spam: {wrong}" in fit(*SAMPLE_MAIL, *flags)
        thresholds.append(load_model(tmp_path / "m").description.calibration.threshold)
    assert thresholds[0] > thresholds[1]
    assert "0.1%" in refusal("filterd-train", "fit", "--max-false-positive-rate", "5")


def test_eval_takes_a_single_class(sample_model):
    output = run("filterd-train", "eval", "--model", sample_model, "--ham", SAMPLES / "ham.mbox")
    assert "false positives  0 of 40" in output
    assert "AUC" not in output


def test_a_terminal_sees_progress(tmp_path):
    screen, terminal = pty.openpty()
    command = [SCRIPTS / "filterd-train", "fit", *SAMPLE_MAIL, "--out", tmp_path / "m"]
    shown = b""
    with subprocess.Popen(command, stderr=terminal, env=os.environ | {"TERM": "xterm"}):
        os.close(terminal)
        with suppress(OSError):
            while block := os.read(screen, 65536):
                shown += block
    os.close(screen)
    assert b"Reading" in shown
    assert b"Training and validating" in shown
