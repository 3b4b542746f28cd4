import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

from tests.support import needs
from tests.support.mail import HAM
from tests.support.programs import SAMPLE_MAIL, SCRIPTS, refusal, run


def learn(state, label, raw, *flags):
    return run("filterd", "learn", f"--{label}", "--state", state, *flags, stdin=raw)


def counts(daemon):
    series = daemon.series("filterd_confusion_messages")
    assert len(series) == 4
    return {(s.labels["predicted"], s.labels["actual"]): s.value for s in series if s.value}


def test_a_message_reported_twice_then_otherwise_counts_once_under_the_last_label(daemon, sink):
    daemon.send(HAM)
    [raw] = sink.messages
    assert counts(daemon) == {}
    learn(daemon.state, "spam", raw, "--reporter", "office")
    learn(daemon.state, "spam", b"Status: RO\n" + raw.replace(b"\r", b""), "--reporter", "office")
    assert counts(daemon) == {("ham", "spam"): 1}
    learn(daemon.state, "ham", raw, "--reporter", "office")
    assert counts(daemon) == {("ham", "ham"): 1}
    assert "by all reports it is ham" in learn(daemon.state, "spam", raw, "--reporter", "sales")
    assert "not in the error counts" in learn(daemon.state, "spam", HAM)
    assert counts(daemon) == {("ham", "ham"): 1}


def test_reports_at_the_same_time_all_count(daemon, sink):
    for _ in range(12):
        daemon.send(HAM)
    with ThreadPoolExecutor(12) as pool:
        list(pool.map(lambda raw: learn(daemon.state, "spam", raw), sink.messages))
    assert counts(daemon) == {("ham", "spam"): 12}


def test_a_piped_mbox_is_recorded_whole_though_nobody_reads_the_output(daemon, sink):
    for _ in range(200):
        daemon.send(HAM)
    box = b"".join(b"From a@example.net Mon Mar  2 09:00:00 2026\n" + raw for raw in sink.messages)
    command = [SCRIPTS / "filterd", "learn", "--ham", "--state", daemon.state]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.close()
        process.stdin.write(box)
    assert counts(daemon) == {("ham", "ham"): 200}


def test_what_is_not_mail_is_refused(tmp_path):
    (tmp_path / "none").mkdir()
    command = "filterd", "learn", "--spam", "--state", tmp_path
    assert "empty" in refusal(*command)
    assert "not mail" in refusal(*command, stdin=b"hello")
    assert "no mail in" in refusal(*command, tmp_path / "none")
    assert "--spam" in refusal("filterd", "learn")


def test_the_state_is_private(tmp_path):
    learn(tmp_path / "state", "ham", HAM)
    paths = [tmp_path / "state", *(tmp_path / "state").iterdir()]
    assert {path.stat().st_mode & 0o077 for path in paths} == {0}


def test_what_root_writes_stays_the_owners(tmp_path):
    needs.root("to act for another user")
    shutil.chown(tmp_path, "nobody")
    learn(tmp_path, "ham", HAM)
    run("filterd-train", "fit", *SAMPLE_MAIL, "--state", tmp_path)
    assert {path.owner() for path in tmp_path.rglob("*")} == {"nobody"}
