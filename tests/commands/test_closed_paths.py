"""A path that we may not look at is not called missing."""

import os
import subprocess
import sys

import pytest

from tests.support import needs
from tests.support.programs import SAMPLES, run

# As root, less the right to pass over permissions.
WITHOUT_POWER = "--bounding-set", "-dac_override,-dac_read_search"


@pytest.mark.parametrize(
    "words",
    [
        "filterd check --state open closed/ham.mbox",
        "filterd learn --spam --state open closed/ham.mbox",
        "filterd status --state closed/state",
        "filterd labels --state closed",
        "filterd_training retrain --state open",
        "filterd_training fit --state open --data closed/ham.mbox --recipe closed/recipe",
    ],
)
def test_the_error_names_the_permission(words, tmp_path, monkeypatch):
    needs.root("to close a folder to itself")
    monkeypatch.chdir(tmp_path)
    (closed := tmp_path / "closed").mkdir(mode=0o700)
    ham = (SAMPLES / "ham.mbox").copy_into(closed)
    run("filterd-train", "fit", "--state", "open", "--ham", ham, "--spam", SAMPLES / "spam.mbox")
    os.chown(closed, 12345, 12345)
    command = [needs.program("setpriv"), *WITHOUT_POWER, sys.executable, "-m", *words.split()]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "Permission denied" in done.stderr
