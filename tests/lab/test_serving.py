import email
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit

from filterd import load_model
from filterd.message.reader import read_message, text_as_message
from filterd.model.explanation import explain
from filterd.model.file import encode_model
from filterd.state import State
from filterd_training.corpus import Corpus
from filterd_training.lab.candidates import margins, train
from filterd_training.lab.recipes import load_recipe
from filterd_training.learners import BLENDED, LEARNERS
from filterd_training.method import Method
from tests.support.programs import SAMPLES, check, running_daemon, wait_until

WITHOUT_NLTK = (
    "import sys, runpy; sys.modules['nltk'] = None; runpy.run_module('filterd', None, '__main__')"
)
HEADER = b"From: a@example.net\r\nContent-Type: text/plain; charset=utf-8\r\n\r\n"


@pytest.fixture
def fitted(command, table, tmp_path):
    def fit(recipe, learner):
        command("fit", "--data", table, "--recipe", recipe, "--learner", learner, "--out", "model")
        return tmp_path / "model"

    return fit


def scikit_learns(model, recipe, learner, mail, messages):
    found = margins(train(load_recipe(recipe), learner, mail).steps, messages)
    return [model.description.calibration.verdict(margin) for margin in found]


@pytest.mark.parametrize(
    ("recipe", "learner"),
    [
        *[(recipe, name) for recipe in ("counts", "hashed") for name in LEARNERS],
        ("default", "bernoulli-nb"),
        ("binary+pairs+select", "nb"),
        ("lemmas+stop-words", "bernoulli-nb"),
        ("clean+porter+svd", "svm"),
        ("counts+hashed+pairs+select+pca", "logistic"),
    ],
)
def test_a_saved_model_scores_as_scikit_learn_does(recipe, learner, fitted, mail, unseen):
    model, messages = load_model(fitted(recipe, learner)), list(map(text_as_message, unseen))
    expected = [each.score for each in scikit_learns(model, recipe, learner, mail, messages)]
    np.testing.assert_allclose([model.score(raw).score for raw in messages], expected, atol=1e-3)
    assert np.ptp(expected) > 5


@pytest.mark.parametrize("learner", sorted(BLENDED))
def test_the_labs_default_is_the_blend_that_fit_saves(learner, fitted, mail, unseen):
    model = load_model(fitted("default", learner))
    log_odds = train(load_recipe("default"), learner, mail).decision_function(unseen)
    found = np.array([model.score(text_as_message(text)).probability for text in unseen])
    np.testing.assert_allclose(found, expit(log_odds), atol=1e-6)
    assert found[:25:3].mean() > 0.7 > 0.3 > found[1:25:3].mean()


def test_each_linear_learner_and_a_stemmer_tag_mail_through_the_proxy(
    fitted, mail, unseen, tmp_path, sink
):
    messages = [HEADER + text.encode() + b"\r\n" for text in unseen]
    candidates = [*[("tfidf", learner) for learner in LEARNERS], ("stems", "svm")]
    with running_daemon(tmp_path, sink.port, "--model", fitted(*candidates[0])) as daemon:
        for candidate in candidates:
            model = load_model(fitted(*candidate))

            def is_served(name=model.id):
                daemon.send(messages[0])
                return name.encode() in sink.messages[-1]

            wait_until(is_served, seconds=60)
            sink.messages.clear()
            for raw in messages:
                daemon.send(raw)
            tagged = list(map(email.message_from_bytes, sink.messages))
            expected = scikit_learns(model, *candidate, mail, messages)
            scores = [float(each["X-Spam-Score"]) for each in tagged]
            np.testing.assert_allclose(scores, [each.score for each in expected], atol=0.1)
            flags = ["X-Spam-Flag" in each for each in tagged]
            assert flags == [each.spam for each in expected]
            assert set(flags) == {True, False}


def test_a_stemming_model_brings_no_training_library_into_the_daemon(fitted):
    script = (
        f"import sys, filterd; filterd.load_model('{fitted('stems', 'nb')}'); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"nltk", "scipy", "sklearn"}.intersection(modules) == {"nltk"}


@pytest.mark.parametrize(
    "candidate", [("clean+porter+select+svd", "svm"), ("default", "bernoulli-nb")]
)
def test_a_model_holds_all_that_it_takes_to_train_it_again(candidate, fitted, mail):
    model = load_model(fitted(*candidate))
    again = Method.like(model.description).fit(Corpus(mail))
    assert encode_model(again.description, again.table)[0] == model.id


def test_retraining_keeps_the_recipe(command, tmp_path):
    state = ["--state", tmp_path / "state"]
    for label in ("ham", "spam"):
        shutil.copy(SAMPLES / f"{label}.mbox", label)
    Path("more").write_bytes(HEADER + b"a new note")
    command("fit", "--ham", "ham", "more", "--spam", "spam", "--recipe", "porter+select", *state)
    before = load_model(State(tmp_path / "state").active_model)
    Path("more").write_bytes(HEADER + b"another newer note on zebras")
    command("retrain", "--force", *state)
    after = load_model(State(tmp_path / "state").active_model).description
    assert "zebra" in after.recipe.words.vocabulary
    assert after.training == before.description.training


@pytest.mark.parametrize("recipe", ["counts+pairs", "binary+hashed", "porter"])
def test_an_explanation_names_words_and_adds_up_to_the_score(recipe, fitted):
    model = load_model(fitted(recipe, "logistic"))
    message = read_message(text_as_message("cash cash cash lunch unheard"))
    points = {reason.text: reason.points for reason in explain(model, message)}
    assert sum(points.values()) == pytest.approx(model.judge(message).score, abs=1e-4)
    assert points["cash"] > 0 > points["lunch"]
    assert "unheard" not in points


def test_check_judges_a_text_with_a_word_model(fitted):
    path = fitted("counts", "nb")
    assert check("--model", path, "--text", "winner prize cash claim urgent " * 3)[0]["spam"]


def test_only_a_model_that_asks_for_nltk_needs_it(fitted):
    def load(path):
        words = [sys.executable, "-c", WITHOUT_NLTK]
        return subprocess.run(
            [*words, "check", "--model", path, "--text", "hi"], capture_output=True, text=True
        )

    assert load(fitted("tfidf", "svm")).returncode == 0
    [line] = load(fitted("porter", "svm")).stderr.splitlines()
    assert "cannot use the model" in line
    assert "needs nltk. Run pip install 'filterd[lab]'" in line


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--recipe word2vec", "serves no embeddings"),
        ("--recipe pca --learner nb", "it counts words"),
        ("--learner forest", "filterd-train export"),
    ],
)
def test_what_cannot_be_served_is_refused(flags, cause, refused, table):
    assert cause in refused("fit", "--data", table, "--out", "model", *flags.split())
    assert not Path("model").exists()
