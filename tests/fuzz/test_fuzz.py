"""Each target on its seeds and a fixed number of mutations, or for FUZZ_SECONDS."""

import os
import subprocess
import sys
from importlib.util import find_spec

import pytest

from tests.support import needs
from tests.support.programs import PROJECT

TARGETS = ["reader", "session", "model"]
# In a process of its own, since importing a target instruments filterd.
RUNNER = """
import atheris, pathlib, sys
from tests.fuzz.{} import fuzz_one, seeds
for number, seed in enumerate(seeds()):
    pathlib.Path(sys.argv[1], str(number)).write_bytes(seed)
atheris.Setup(sys.argv, fuzz_one)
atheris.Fuzz()
"""


@pytest.mark.parametrize("target", TARGETS)
def test_fuzzing_finds_no_crash_and_no_hang(target, tmp_path):
    if not find_spec("atheris"):
        needs.missing("atheris")
    seconds = os.environ.get("FUZZ_SECONDS")
    flags = [f"-max_total_time={seconds}"] if seconds else ["-runs=500", "-seed=1"]
    flags += ["-timeout=60", f"-artifact_prefix={tmp_path}/"]
    command = [sys.executable, "-c", RUNNER.format(target), tmp_path, *flags]
    done = subprocess.run(command, cwd=PROJECT, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    print(done.stderr[-300:])
