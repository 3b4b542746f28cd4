import base64
import json
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from filterd.feedback.unwrapping import unwrap
from tests.support import needs
from tests.support.mail import HAM, message
from tests.support.mailboxes import write
from tests.support.programs import SAMPLE_MAIL, SCRIPTS, attempt, refusal, run
from tests.support.training import train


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


def test_a_bad_file_among_those_named_costs_no_other_label(tmp_path):
    files = {"first": message("one"), "empty": b"", "notes": b"hello", "last": message("two")}
    for name, raw in files.items():
        (tmp_path / name).write_bytes(raw)
    paths = [tmp_path / name for name in files]
    done = attempt("filterd", "learn", "--spam", "--state", tmp_path / "state", *paths)
    assert done.returncode == 0
    assert (done.stdout.count("recorded as spam"), done.stderr.count("skipped")) == (2, 2)


def test_the_operators_labels_can_be_taken_back_alone(tmp_path):
    for raw in (HAM, message("other")):
        learn(tmp_path, "spam", raw)
    learn(tmp_path, "spam", HAM, "--reporter", "operator")
    state = "--state", tmp_path
    assert len(run("filterd", "labels", "--operator", *state).splitlines()) == 2
    assert "the operator forgotten: 2" in run("filterd", "forget", "--operator", *state)
    [vote] = json.loads(run("filterd", "labels", "--json", *state))["votes"]
    assert vote["reporter"] == "operator"


def test_the_state_is_private(tmp_path):
    learn(tmp_path / "state", "ham", HAM)
    paths = [tmp_path / "state", *(tmp_path / "state").iterdir()]
    assert {path.stat().st_mode & 0o077 for path in paths} == {0}


def test_what_root_writes_stays_the_owners(tmp_path):
    needs.root("to act for another user")
    shutil.chown(tmp_path, "nobody")
    learn(tmp_path, "ham", HAM)
    train("fit", *SAMPLE_MAIL, "--state", tmp_path)
    assert {path.owner() for path in tmp_path.rglob("*")} == {"nobody"}


def wrapped(inner, kind="message/rfc822", outer="multipart/mixed", before=""):
    header = message("", "Fwd: look", f'Content-Type: {outer}; boundary="b"\n')
    note = f"--b\r\n\r\nIs this spam?\r\n{before}--b\r\nContent-Type: {kind}\r\n\r\n".encode()
    return header + note + inner + b"\r\n--b--\r\n"


BOUNCE = wrapped(
    HAM,
    outer="multipart/report",
    before="--b\r\nContent-Type: message/delivery-status\r\n\r\nAction: failed\r\n",
)


def test_a_forged_or_copied_stamp_moves_no_count(daemon, sink):
    daemon.send(HAM)
    [raw] = sink.messages
    forged = [
        raw.replace(b"r=ham", b"r=spam"),
        re.sub(rb"id=\w{4}", b"id=0000", raw),
        raw.replace(b"on Friday", b"on Monday"),
        raw.replace(b"Subject: Proofs", b"Subject: Pills"),
    ]
    for one in forged:
        assert "not in the error counts" in learn(daemon.state, "spam", one)
    assert counts(daemon) == {}
    for copy in (raw, raw.replace(b"To: office", b"Message-ID: <2>\r\nTo: sales")):
        learn(daemon.state, "spam", copy)
    assert counts(daemon) == {("ham", "spam"): 1}


def test_an_attached_message_is_learnt_with_unwrap_and_only_then(daemon, sink):
    daemon.send(HAM)
    forward = wrapped(sink.messages[0])
    learn(daemon.state, "spam", forward)
    assert counts(daemon) == {}
    learn(daemon.state, "spam", forward, "--unwrap")
    assert counts(daemon) == {("ham", "spam"): 1}
    listed = run("filterd", "labels", "--json", "--state", daemon.state).splitlines()
    assert [json.loads(line)["predicted"] for line in listed].count(None) == 1
    for raw in (HAM, BOUNCE):
        command = "filterd", "learn", "--spam", "--unwrap", "--state", daemon.state
        assert "no message is attached" in refusal(*command, stdin=raw)


@pytest.mark.parametrize(
    ("kind", "payload"),
    [
        ("message/rfc822; x-spam-type=original", HAM),
        ("text/plain; x-spam-type=original", HAM),
        ("message/rfc822\r\nContent-Transfer-Encoding: base64", base64.encodebytes(HAM)),
        ('application/octet-stream; name="Spam.EML"', HAM),
        ('application/octet-stream; name="=?utf-8?B?0KHRh9GR0YIuZW1s?="', HAM),
        ("application/octet-stream; name*=idna''a%ff.eml", HAM),
    ],
)
def test_each_kind_of_wrapper_gives_the_exact_bytes(kind, payload):
    assert unwrap(wrapped(payload, kind)) == [HAM]


@pytest.mark.parametrize(
    "field",
    [
        b"Return-Path: <>",
        b"Return-Path: <MAILER-DAEMON@example.net>",
        b"From: Mail Delivery Subsystem <mx@example.net>",
        b"Auto-Submitted: auto-replied",
        b"X-Failed-Recipients: bo@example.net",
        b"Content-Type: multipart/report; report-type=disposition-notification; boundary=b",
    ],
)
def test_a_bounce_is_known_without_a_delivery_status(field):
    assert unwrap(field + b"\r\n" + wrapped(HAM)) == []
    junked = wrapped(HAM, "message/rfc822; x-spam-type=original")
    assert unwrap(field + b"\r\n" + junked) == [HAM]


def test_an_attached_file_is_read_as_a_named_one_is(tmp_path):
    kind = "application/octet-stream; name=a.eml"
    learn(tmp_path, "spam", wrapped(b"\xef\xbb\xbf" + HAM, kind), "--unwrap")
    learn(tmp_path, "ham", HAM)
    assert len(run("filterd", "labels", "--state", tmp_path).splitlines()) == 1
    command = "filterd", "learn", "--spam", "--unwrap", "--state", tmp_path
    assert "is not mail" in refusal(*command, stdin=wrapped(b"\1\2\3", kind))


def test_mail_that_is_marked_as_deleted_is_not_learnt(tmp_path):
    write(tmp_path, {"box/cur/1:2,S": HAM, "box/cur/2:2,ST": message("moved to Junk")})
    done = attempt("filterd", "learn", "--ham", "--state", tmp_path / "state", tmp_path / "box")
    assert done.stdout.count("recorded") == 1
    assert "2:2,ST: marked as deleted" in done.stderr


def test_only_one_level_is_unwrapped():
    inner = BOUNCE.replace(b"--b", b"--c").replace(b'"b"', b'"c"') + "Grüße".encode()
    assert unwrap(wrapped(inner)) == [inner]


def test_a_mistyped_state_begins_no_second_store_unnoticed(daemon, sink, tmp_path):
    daemon.send(HAM)
    for wrong in (tmp_path / "stat", tmp_path):
        line = refusal("filterd", "learn", "--spam", "--state", wrong, stdin=sink.messages[0])
        assert "no daemon's state directory" in line
        assert not (wrong / "keys").exists()
    done = attempt("filterd", "learn", "--spam", "--state", tmp_path / "stat", stdin=HAM)
    assert "began a new label store" in done.stderr


def test_an_empty_name_is_not_the_operator(tmp_path):
    command = "filterd", "learn", "--spam", "--reporter=", "--state", tmp_path
    assert "--reporter is empty" in refusal(*command, stdin=HAM)
