import subprocess
from pathlib import Path

import joblib
import numpy as np
import pytest
from onnxruntime import InferenceSession
from scipy.sparse import csr_matrix

from filterd_training.lab.candidates import margins, train
from filterd_training.lab.recipes import load_recipe
from filterd_training.learners import LAB_LEARNERS
from tests.support import needs


@pytest.mark.parametrize(
    ("recipe", "learner"),
    [
        *[("counts", learner) for learner in LAB_LEARNERS],
        ("stems+hashed+pca", "knn"),
        ("default", "bernoulli-nb"),
        ("default", "forest"),
        ("default", "svm"),
    ],
)
def test_joblib_and_onnx_give_scikit_learns_scores(recipe, learner, command, table, mail, unseen):
    for name in ("model.joblib", "model.onnx"):
        command("export", "--data", table, "--recipe", recipe, "--learner", learner, "--out", name)
    expected = margins(train(load_recipe(recipe), learner, mail).steps, unseen)
    pipeline = joblib.load("model.joblib")
    np.testing.assert_allclose(margins(pipeline.steps, unseen), expected, atol=1e-9)
    assert pipeline.predict(unseen).tolist() == (expected > 0).tolist()
    vectors = csr_matrix(pipeline[:-1].transform(unseen)).toarray().astype(np.float32)
    [scores] = InferenceSession("model.onnx").run(["score"], {"features": vectors})
    np.testing.assert_allclose(scores, expected, rtol=1e-5, atol=1e-5)


def test_the_network_runs_as_a_program_and_its_source_stands_alone(command, table, mail, unseen):
    texts = [f"--text={text}" for text in unseen]
    flags = ["--recipe", "tfidf+select", "--out", "net.c", "--vectors", "vectors.txt"]
    command("export", "--data", table, *flags, *texts)
    subprocess.run([needs.program("cc"), "-std=c99", "net.c", "-o", "again", "-lm"], check=True)
    expected = train(load_recipe("tfidf+select"), "mlp", mail).predict_proba(unseen)[:, 1]
    vectors = Path("vectors.txt").read_text()
    for program, lines in (("./net", vectors), ("./again", vectors.replace(" ", ", "))):
        words = subprocess.check_output([program], input=lines, text=True).split()
        assert words[::2] == ["spam" if each > 0.5 else "ham" for each in expected]
        np.testing.assert_allclose(np.array(words[1::2], float), expected, atol=1e-4)
    for wrong in ("1 2 3\n", "0 " + vectors, "nan" + vectors[1:], "words\n"):
        done = subprocess.run(["./net"], input=wrong, text=True, capture_output=True)
        assert (done.returncode, done.stdout, done.stderr[:17]) == (1, "", "line 1: expected ")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--out model.bin", "Pass --format"),
        ("--out model.c --learner svm", "only the dense network"),
        ("--out model.onnx --recipe pca --learner nb", "it counts words"),
        ("--out model.onnx --vectors vectors.txt", "each --text"),
        ("--out . --format c", "not a regular file"),
    ],
)
def test_a_wrong_flag_gets_one_line(flags, cause, refused, table):
    assert cause in refused("export", "--data", table, *flags.split())


def test_a_missing_compiler_is_named(refused, table, monkeypatch):
    monkeypatch.setenv("CC", "no-such-compiler")
    assert "found no C compiler" in refused("export", "--data", table, "--out", "net.c")


@pytest.mark.parametrize(
    "flags",
    [
        ["--out", "texts.c"],
        ["--out", "texts", "--format", "joblib"],
        ["--out", "a.joblib", "--text", "hi", "--vectors", "a.joblib"],
    ],
)
def test_no_output_replaces_the_mail_or_another_output(flags, refused, table, tmp_path):
    (tmp_path / "texts").write_bytes(table.read_bytes())
    assert "would be overwritten" in refused("export", "--data", "texts", *flags)
    assert (tmp_path / "texts").read_bytes() == table.read_bytes()
