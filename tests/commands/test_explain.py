import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from filterd import load_model
from filterd.mailboxes.paths import read_path
from filterd.message.reader import read_message
from filterd.model.explanation import explain
from tests.support.mail import HAM, SPAM, message
from tests.support.programs import SAMPLES, run

SAMPLE_SPAM = [stored.raw for stored in read_path(SAMPLES / "spam.mbox")]


@pytest.fixture(scope="module")
def models(sample_model):
    return load_model(sample_model), load_model()


@given(raw=st.sampled_from([b"", b"\n", HAM, SPAM, *SAMPLE_SPAM]), more=st.text(max_size=300))
def test_the_points_add_up_to_the_score(models, raw, more):
    mail = read_message(raw + more.encode())
    for model in models:
        points = sum(reason.points for reason in explain(model, mail))
        assert points == pytest.approx(model.judge(mail).score, abs=1e-4)


def test_it_says_when_the_opening_decided(models):
    padded = read_message(
        SAMPLE_SPAM[0]
        + read_message(HAM).text.encode() * 5
        + next(read_path(SAMPLES / "ham.mbox")).raw
    )
    assert "opening" in [reason.kind for reason in explain(models[0], padded)]


def test_the_command_names_words_and_headers_and_agrees_with_check(sample_model, tmp_path):
    (path := tmp_path / "m.eml").write_bytes(message("claim your prize \x1b[2J", "Winner"))
    given = "--model", sample_model, path
    found = json.loads(run("filterd", "explain", "--json", *given))
    reasons = {
        (reason["kind"], reason["text"]): reason["points"] for reason in found.pop("reasons")
    }
    assert found == json.loads(run("filterd", "check", "--json", *given))
    assert reasons["word", "claim"] > 0
    assert ("header", "From: desk@example.net") in reasons
    _verdict, *lines, total = run("filterd", "explain", "--top", "3", *given).splitlines()
    assert len(lines) == 5
    assert sum(float(line.split()[0]) for line in lines) == pytest.approx(found["score"], abs=0.03)
    assert total.split() == [f"{found['score']:.2f}", "in", "all"]
    assert "\x1b" not in run("filterd", "explain", "--top", "100", *given)
