"""The ways in for a newcomer, each from a fresh copy of the project. They use the package index."""

import shutil
import subprocess
import sys

import pytest

from tests.support import needs
from tests.support.docs import doc_block, run_shell
from tests.support.programs import PROJECT


@pytest.fixture
def clone(tmp_path):
    ignored = shutil.ignore_patterns(".venv", ".git", ".*_cache", "__pycache__", "dist")
    return shutil.copytree(PROJECT, tmp_path / "clone", ignore=ignored)


@pytest.mark.parametrize("source", ["wheel", "git URL"])
def test_the_demo_works_when_installed_outside_the_checkout(source, clone, tmp_path):
    if source == "wheel":
        subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path, clone], check=True)
        [target] = tmp_path.glob("*.whl")
        shutil.rmtree(clone)
    else:
        needs.program("git")
        commit = "git -c user.name=test -c user.email=test@example.org commit -qm Test"
        run_shell(f"git init -q && git add . && {commit}", clone)
        target = f"git+{clone.as_uri()}"
    script = doc_block("install").replace("/opt/filterd", "venv")
    script = script.replace("install .", f"install {target}")
    environment = {"PIP_CONSTRAINT": str(PROJECT / "constraints.txt")}
    output = run_shell(
        f"{script}filterd demo; filterd check --text hi; which filterd", tmp_path, **environment
    )
    assert "<- a mistake" in output
    assert output.endswith("venv/bin/filterd\n")


def test_make_demo_works_on_a_fresh_clone(clone):
    needs.program("make")
    assert "<- a mistake" in run_shell(doc_block("make demo"), clone, PYTHON=sys.executable)
