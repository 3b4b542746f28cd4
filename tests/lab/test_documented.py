import shlex
import subprocess
import sys

import pytest

from tests.support.docs import doc_block, run_shell
from tests.support.programs import PROJECT, SAMPLES


@pytest.fixture
def shell(command, tmp_path):
    """Runs a block of the docs, its filterd-train commands in this process."""
    for label, maildir in (("ham", "Maildir"), ("spam", "Maildir/.Junk")):
        for place in (tmp_path / maildir / "cur", tmp_path / "newer" / label):
            place.mkdir(parents=True)
            (place / "mail.mbox").write_bytes((SAMPLES / f"{label}.mbox").read_bytes())
    (tmp_path / "recipe.toml").write_text(doc_block("recipe file"))

    def run(name):
        output = ""
        for line in doc_block(name).replace("\\\n", "").replace("~/", "").splitlines():
            program, *words = shlex.split(line)
            output += command(*words) if program == "filterd-train" else run_shell(line, tmp_path)
        return output

    return run


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("compare", "\n40  "),
        ("compare some", "Verdicts on: You have won a prize"),
        ("fit a recipe", "  --text"),
    ],
)
def test_commands_run(name, words, shell):
    assert words in shell(name)


def test_the_exports_run(shell):
    assert shell("export").splitlines()[-1].split()[0] in ("ham", "spam")
    output = subprocess.check_output([sys.executable, "-c", doc_block("pipeline")], text=True)
    assert "(1, " in output


def test_the_first_write_up_comes_out_as_the_docs_say(corpora):
    script = doc_block("write-ups").strip() + " --only gaussian --jobs 1"
    output = run_shell(script, PROJECT, SMS=str(corpora("sms") / "sms"))
    [row] = [line for line in output.splitlines() if "gaussian-nb" in line]
    assert row.endswith("| 196 of 219 | 146 of 1,453 |")
    assert row in (PROJECT / "docs/lab.md").read_text()
