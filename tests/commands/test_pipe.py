import subprocess
from pathlib import Path

import pytest

from tests.support import needs
from tests.support.docs import doc_block, run_shell, shell_environment
from tests.support.mail import HAM, SPAM, below_our_fields, fields, message
from tests.support.programs import PROJECT, SCRIPTS, attempt, run

MBOX_LINE = "From desk@example.net Mon Mar  2 09:00:00 2026\n"


def test_only_our_fields_change():
    forged = b"X-Spam-Status: No\r\n" + SPAM + b"From here\rto\nthere"
    output = run("filterd", "pipe", stdin=forged).encode()
    assert below_our_fields(output) == forged.partition(b"\n")[2]
    assert "delivered it as spam" in run("filterd", "learn", "--spam", stdin=output)


def test_a_stored_message_keeps_its_line_ends_and_mbox_line():
    stored = SPAM.decode().replace("\r", "").replace("Subject: Test", "Cc: a@example.org\r")
    output = run("filterd", "pipe", "--tag-subject", "[SPAM]", stdin=(MBOX_LINE + stored).encode())
    assert output.startswith(MBOX_LINE + "X-Spam-Status: Yes")
    assert output.endswith("\nSubject: [SPAM]\n" + stored)
    assert output.count("\r") == 1


@pytest.mark.parametrize(
    "flags", [["--model", __file__], ["--config", "gone"], ["--threshold", "x"]]
)
def test_a_wrong_set_up_does_not_stop_mail(flags):
    done = attempt("filterd", "pipe", *flags, stdin=b"X-Spam-Flag: YES\r\n" + HAM)
    status, _, rest = done.stdout.partition("\r\n")
    assert (done.returncode, rest.encode()) == (0, HAM)
    assert status == "X-Spam-Status: No, score=0.0 required=5.0 unscored=setup"
    assert len(done.stderr.splitlines()) == 1


@pytest.mark.parametrize("text", ["shadow = true\nthreshhold = 7", "Shadow = yes"])
def test_a_wrong_set_up_in_shadow_mode_leaves_the_live_verdict(text, tmp_path):
    (tmp_path / "f.toml").write_text(text)
    raw = b"X-Spam-Flag: YES\r\n" + HAM
    done = attempt("filterd", "pipe", "--config", tmp_path / "f.toml", stdin=raw)
    status, _, rest = done.stdout.partition("\r\n")
    assert (status.split()[0], rest.encode()) == ("X-Filterd-Status:", raw)


def test_without_a_key_mail_is_scored_but_not_stamped(sample_model):
    done = attempt("filterd", "pipe", "--model", sample_model, "--state", __file__, stdin=SPAM)
    header = fields(done.stdout.encode())
    assert (done.returncode, header["X-Spam-Flag"], header["X-Spam-Filterd"]) == (0, "YES", None)


@pytest.mark.parametrize("redirection", ["> /dev/full", "0> /dev/null", "| true", "<&-", ">&-"])
def test_a_failed_read_or_write_is_temporary(redirection):
    script = f"set -o pipefail; {SCRIPTS}/filterd pipe {redirection}"
    done = subprocess.run(["bash", "-c", script], input=message("x" * 10**6), capture_output=True)
    assert done.returncode == 75
    assert b"could not pass the message on" in done.stderr


@pytest.mark.parametrize(
    ("program", "file", "words"),
    [
        ("procmail", "procmailrc", "-p -m $HOME/rules"),
        ("maildrop", "mailfilter", "$HOME/rules"),
    ],
)
def test_a_delivery_agent_files_spam_in_junk(program, file, words, tmp_path):
    for folder in ("Maildir", "Maildir/.Junk"):
        for part in ("new", "cur", "tmp"):
            (tmp_path / folder / part).mkdir(parents=True)
    # Both reset their environment, so the test's own comes first in the rules.
    names = {
        "HOME": tmp_path,
        "DEFAULT": f"{tmp_path}/Maildir/",
        "FILTERD_STATE": tmp_path / "state",
    }
    names["PATH"] = shell_environment()["PATH"]
    rules = "".join(f'{name}="{value}"\n' for name, value in names.items())
    (tmp_path / "rules").write_text(rules + (PROJECT / "deploy" / program / file).read_text())
    (tmp_path / "rules").chmod(0o600)
    for raw in (HAM, SPAM):
        (tmp_path / "message").write_bytes(MBOX_LINE.encode() + raw.replace(b"\r", b""))
        run_shell(f"{needs.program(program)} {words} < message", tmp_path, HOME=str(tmp_path))
    for folder, label in (("Maildir", "ham"), ("Maildir/.Junk", "spam")):
        [path] = Path(tmp_path, folder, "new").iterdir()
        learnt = run("filterd", "learn", f"--{label}", "--state", tmp_path / "state", path)
        assert f"delivered it as {label}" in learnt


def test_the_documented_command(tmp_path):
    (tmp_path / "message.eml").write_bytes(SPAM)
    assert "X-Spam-Flag: YES" in run_shell(doc_block("pipe"), tmp_path)


@pytest.mark.parametrize("redirection", ["2>&-", "2> /dev/full"])
def test_a_complaint_that_cannot_be_written_neither_stops_nor_joins_the_message(redirection):
    script = f"{SCRIPTS}/filterd pipe --model gone {redirection}"
    done = subprocess.run(["bash", "-c", script], input=HAM, capture_output=True)
    status = b"X-Spam-Status: No, score=0.0 required=5.0 unscored=setup\r\n"
    assert (done.returncode, done.stdout) == (0, status + HAM)
