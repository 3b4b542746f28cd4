import json
import os
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
from bs4 import BeautifulSoup
from distributed import Client, LocalCluster
from sklearn import metrics

from filterd import FilterdError
from filterd_training.lab.candidates import margins, train
from filterd_training.lab.ranking import rank
from filterd_training.lab.recipes import load_recipe
from filterd_training.lab.splits import split_at_random, split_by_time
from filterd_training.lab.steps import Reader
from filterd_training.lab.trials import Bench
from filterd_training.learners import LAB_LEARNERS
from tests.lab.texts import OWN

QUICK = ["--recipe", "tfidf", "counts+select", "--learner", "svm,nb", "--json"]
HOSTILE = '</td><script>alert(1)</script><img src=x onerror="alert(2)"> $\\bad{$ \x1b[2J'


def lines(output):
    return [json.loads(line) for line in output.splitlines()]


def accuracies(output):
    return [(each["recipe"], each["learner"], each["accuracy"]) for each in lines(output)]


def test_every_learner_is_ranked_and_judges_a_text(command, table):
    texts = ["--text", "winner claim cash prize", "--text", "lunch meeting agenda notes"]
    found = lines(
        command("compare", "--data", table, "--recipe", "binary", "--jobs", 1, "--json", *texts)
    )
    assert {each["learner"] for each in found} == set(LAB_LEARNERS)
    ranked = [each["accuracy"] for each in found]
    assert ranked == sorted(ranked, reverse=True)
    assert ranked[-2] > 0.75  # Gaussian NB may trail far behind.
    assert {tuple(text["spam"] for text in each["texts"]) for each in found[:-1]} == {(True, False)}
    assert not list(Path().iterdir())


def test_the_figures_are_scikit_learns(mail):
    bench = Bench(mail)
    spam = bench.spam
    split = split_by_time(spam, 0.5)
    trials = bench.compare([load_recipe("counts")], ["nb"], [split])
    [result] = rank(trials, spam, 0.05, "accuracy")
    truth, scores = spam[split.test], trials[0].margins
    for name in ("accuracy", "precision", "recall", "f1"):
        expected = getattr(metrics, f"{name}_score")(truth, scores > 0)
        assert getattr(result.figures, name) == pytest.approx(expected)
    assert result.figures.one_minus_auc == pytest.approx(1 - metrics.roc_auc_score(truth, scores))
    false_positives, caught, _cuts = metrics.roc_curve(truth, scores, drop_intermediate=False)
    assert result.figures.caught == pytest.approx(caught[false_positives <= 0.05].max())
    low, high = result.intervals["accuracy"]
    assert low < result.figures.accuracy < high


@pytest.mark.parametrize("name", ["default", "clean+select+pca", "word2vec"])
def test_nothing_is_fitted_on_test_rows(name, mail):
    bench = Bench(mail)
    spam = bench.spam
    split, recipe = split_at_random(spam, 0.3, seed=0), load_recipe(name)
    [trial] = bench.compare([recipe], ["svm"], [split])
    blind = train(recipe, "svm", [mail[row] for row in sorted(split.train)])
    expected = [margins(blind.steps, [mail[row].message])[0] for row in split.test[:10]]
    np.testing.assert_allclose(trial.margins[:10], expected, atol=1e-6)


def test_the_newest_of_each_class_are_the_test():
    spam = np.array([False] * 6 + [True] * 4)
    assert split_by_time(spam, 0.5).test.tolist() == [3, 4, 5, 8, 9]


def test_the_report_is_whole_private_and_keeps_text_as_text(command, rows, tmp_path):
    records = [{"label": "junk" if spam else "good", "text": text} for spam, text in rows]
    records.append({"label": "good", "text": f"{HOSTILE} {' '.join([OWN[True]] * 3)}"})
    Path("<i>.jsonl").write_text("\n".join(map(json.dumps, records)))
    Path("$a_{<b>$.toml").write_text("select = 50")
    output = command(
        *("compare", "--data", "<i>.jsonl", "--spam-label", "junk", "--text", HOSTILE),
        *("--recipe", "$a_{<b>$.toml", "svd", "--learner", "nb", "mlp", "--jobs", 1),
    )
    assert "\x1b" not in output
    assert "Left out svd / nb: it counts words" in output
    path = tmp_path / "filterd-compare.html"
    page = BeautifulSoup(path.read_text(), "lxml")
    assert page.get_text().count(HOSTILE.partition("\x1b")[0]) == 2
    assert "\x1b" not in path.read_text()
    assert not page.select("script, i, [onerror], [href], :not(img)[src]")
    assert [image["src"][:19] for image in page.select("img")] == ["data:image/svg+xml;"] * 5
    assert path.stat().st_mode & 0o077 == 0
    assert len(json.loads(path.with_suffix(".json").read_text())["candidates"]) == 3
    _program, *words = shlex.split(output.splitlines()[-1])
    assert "(nb) is saved" in command(*words, "--out", "best.model")


def test_a_candidate_that_cannot_learn_from_so_little_is_left_out(command):
    Path("few.csv").write_text("ham,hi you\nham,hello\nham,hi\nspam,win\nspam,cash\nspam,win cash")
    Path("common.toml").write_text("min_messages = 9")
    recipes = "--recipe", "pca", "common.toml"
    output = command("compare", "--data", "few.csv", *recipes, "--no-report", "--jobs", 1)
    assert "common.toml / mlp: the recipe leaves no word to learn from" in output
    assert "pca / mlp" not in output
    assert "--recipe pca --learner" in output


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--recipe tfidf+lancaster", "'lancaster' is not a recipe"),
        ("--recipe default+pca", "stands alone"),
        ("--recipe absent.toml", "absent.toml: No such file"),
        ("--learner bayes", "'bayes' is not one of svm"),
        ("--test-size 30", "between 0 and 1"),
        ("--test-size 0.001", "leaves no ham to test on"),
        ("--split time --repeats 3", "--split random"),
        ("--report absent/page.html", "cannot write in the folder absent"),
        ("--report page.json", "does not end in .html"),
        ("--recipe pca --learner nb --jobs 1", "nothing could be trained"),
        ("--scheduler smoke://127.0.0.1:1", "cannot reach the Dask scheduler"),
    ],
)
def test_a_wrong_flag_gets_one_line(flags, cause, refused, table):
    assert cause in refused("compare", "--data", table, *flags.split())


def test_without_the_extra_the_line_says_how_to_install_it(refused, table, monkeypatch):
    monkeypatch.setitem(sys.modules, "wordcloud", None)
    assert "pip install 'filterd[lab]'" in refused("compare", "--data", table)


def test_two_dask_workers_share_the_work_and_give_the_same_figures(command, table):
    words = ["compare", "--data", table, *QUICK, "--repeats", 2]
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    with cluster, Client(cluster, set_as_default=False) as client:
        output = command(*words, "--scheduler", cluster.scheduler_address)
        done = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert len(done) == 2
    assert all(done.values())
    assert accuracies(output) == accuracies(command(*words, "--jobs", 1))


def test_a_job_that_is_killed_gets_one_line(mail):
    class Fatal:
        def __reduce__(self):
            return os._exit, (1,)

    bench = Bench(mail, texts=[Fatal()], jobs=2)
    with pytest.raises(FilterdError, match="--jobs 1"):
        bench.compare([load_recipe("tfidf")], ["nb"], [split_by_time(bench.spam, 0.3)])


def test_a_text_and_a_message_that_holds_it_read_alike():
    text, message = Reader().transform(["win a prize", b"To: you\n\nwin a prize"])
    assert text.text == message.text == "win a prize"
