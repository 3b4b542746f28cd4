"""The docs are true: their commands run, their links lead somewhere, and every limit is in them."""

import re
import shutil
import subprocess
import sys

import pytest

from filterd.message import limits
from tests.support.docs import BLOCK, PAGES, doc_block, run_shell, shell_environment
from tests.support.mail import HAM, SPAM
from tests.support.programs import PROJECT, SAMPLES, free_port, http_get, is_listening, wait_until


@pytest.fixture
def folder(tmp_path, sample_model):
    for label, places in {
        "ham": ["Maildir", "newer/ham"],
        "spam": ["Maildir/.Junk", "newer/spam"],
    }.items():
        for place in places:
            (tmp_path / place / "cur").mkdir(parents=True)
            shutil.copy(SAMPLES / f"{label}.mbox", tmp_path / place / "cur")
    for name, raw in {"message.eml": SPAM, "missed.eml": HAM, "wrongly-junked.eml": SPAM}.items():
        (tmp_path / name).write_bytes(raw)
    shutil.copy(sample_model, tmp_path / "mail.model")
    return tmp_path


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("first model", "spam 1000.0  message.eml"),
        ("own demo", "really spam"),
        ("fit", "is now active"),
        ("eval", "spam caught"),
        ("explain", "1000.00  in all"),
        ("check", '"spam": true'),
        ("learn", "recorded as ham"),
    ],
)
def test_commands_run(name, words, folder):
    state = str(folder / "state")
    assert words in run_shell(doc_block(name), folder, HOME=str(folder), FILTERD_STATE=state)


def test_the_api_example_runs(folder):
    output = subprocess.check_output([sys.executable, "-c", doc_block("api")], cwd=folder)
    assert output == b"True 1000.0 1.0\n"


def test_the_daemon_starts_as_documented():
    port = free_port()
    script = "exec " + doc_block("serve").replace("10027", str(port))
    environment = shell_environment(FILTERD_LISTEN="127.0.0.1:0")
    with subprocess.Popen(["bash", "-c", script], env=environment) as process:
        try:
            wait_until(lambda: is_listening(port))
            names = re.findall(r"# TYPE (\w+)", http_get(port, "/metrics"))
        finally:
            process.terminate()
    page = (PROJECT / "docs/monitoring.md").read_text()
    assert sorted(names) == sorted(re.findall(r"^\| `(filterd_\w+)`", page, re.MULTILINE))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_example_has_a_test_and_every_link_a_target(page):
    tests = "".join(path.read_text() for path in PROJECT.glob("tests/**/*.py"))
    for kind, name, language, code in BLOCK.findall(page.read_text()):
        assert kind or language == "text", code
        assert kind != "test" or f'"{name}"' in tests or f'"{name.split()[-1]}"' in tests, name
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target


def test_every_reading_limit_is_documented():
    page = (PROJECT / "docs/reading.md").read_text()
    for name, value in vars(limits).items():
        assert not name.isupper() or f"| `{name}` | {value:,} |" in page, name
