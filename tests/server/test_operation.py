"""Addresses, reloading, health, logs, and workers in trouble."""

import json
import os
import pwd
import re
import signal
import smtplib
import socket
import subprocess
import sys
import threading
from collections import Counter
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from multiprocessing.connection import wait
from pathlib import Path

import pytest

from filterd import FilterdError
from filterd.feedback.stamp import content_digest
from filterd.message.headers import read_header
from filterd.server.settings import load_settings
from filterd.server.setup import LiveSetup
from tests.support import needs
from tests.support.mail import HAM, SPAM, below_our_fields, fields, message
from tests.support.next_server import next_server
from tests.support.programs import HOST, SCRIPTS, running_daemon, smtp, wait_until

# No known message does these to the real reader.
TRAPS = """
import os, signal, time
from filterd.model.scoring import Model
judge_all = Model.judge_all
def trapped(message):
    if message.subject == "crash": os.kill(os.getpid(), signal.SIGKILL)
    if message.subject == "block": time.sleep(600)
    while message.subject == "spin" or "costly" in message.text: pass
    if "faulty" in message.text: raise ValueError
    if message.subject == "slow":
        os.write(2, b"a slow try\\n")
        until = time.process_time() + 0.15
        while time.process_time() < until: pass
    if message.subject == "bystander" and not os.path.exists(once := __file__ + ".once"):
        open(once, "w").close(), os.kill(os.getpid(), signal.SIGKILL)
    return message
Model.judge_all = lambda model, messages: judge_all(model, list(map(trapped, messages)))
"""


@contextmanager
def serving(folder, *flags):
    """For a daemon whose log `running_daemon` cannot read. Yields that log's path."""
    log = folder / "log"
    command = [SCRIPTS / "filterd", "serve", "--state", folder / "state", *map(str, flags)]
    with log.open("wb") as output, subprocess.Popen(command, stderr=output) as process:
        try:
            wait_until(lambda: process.poll() or "listening on" in log.read_text())
            assert process.poll() is None, log.read_text()
            yield log
        finally:
            process.terminate()


def health(daemon, path):
    with closing(HTTPConnection(HOST, daemon.metrics_port, timeout=30)) as connection:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read().decode()


@contextmanager
def stopped(pids):
    for pid in pids:
        os.kill(pid, signal.SIGSTOP)
    try:
        for pid in pids:
            wait_until(lambda pid=pid: "(stopped)" in Path(f"/proc/{pid}/status").read_text())
        yield
    finally:
        for pid in pids:
            os.kill(pid, signal.SIGCONT)


@contextmanager
def sent_together(daemon, mail):
    """The worker is stopped while they arrive, so it finds them all at once. Yields the clients."""
    with ExitStack() as stack:
        clients = [stack.enter_context(closing(smtp(daemon.port))) for _ in mail]
        for client in clients:
            client.ehlo(), client.mail(""), client.rcpt("b@example.org"), client.docmd("DATA")
        with stopped(daemon.children()):
            for client, raw in zip(clients, mail, strict=True):
                client.send(raw + b".\r\n")
        yield clients


def delivering_workers(daemon):
    return [int(pid) for pid in re.findall(r"\[(\d+)\] INFO outcome", daemon.log)]


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        ({"refuse_above": 10}, "would bounce.*before-queue"),
        ({"protocol": "lmtp", "position": "front"}, "LMTP comes after the queue"),
        ({"pass_client": "proxy"}, "set position front"),
        ({"listen": "[::]:25"}, "Set position front"),
        ({"shadow": True, "tag_subject": "[SPAM]"}, "shadow only watches"),
        ({"tag_subject": "a\r\nBcc: b"}, "one line"),
        ({"tls_key": "key.pem"}, "Set tls_cert"),
        ({"tls_cert": "absent.pem"}, "absent.pem.*No such file"),
        ({"tls_cert": __file__}, "PEM"),
        ({"relay_tls_ca": "ca.pem"}, "Turn relay_tls on"),
        ({"max_memory_bytes": 1000}, "Raise max_memory_bytes"),
    ],
)
def test_settings_that_do_not_fit_say_how_to_mend_them(flags, advice):
    with pytest.raises(FilterdError, match=advice):
        LiveSetup(lambda: load_settings(flags))


def test_a_unix_socket_is_served_again_after_a_restart_and_logs_are_json(tmp_path, sink):
    path = tmp_path / "s"
    flags = "--listen", f"unix:{path}", "--relay", f"{HOST}:{sink.port}", "--log-format", "json"
    for _ in range(2):
        with serving(tmp_path, *flags) as log, smtplib.LMTP(str(path), timeout=30) as client:
            client.ehlo_msg = "EHLO"
            client.sendmail('"a\\"b"@example.net', "b@example.org", SPAM)
    [line] = [line for line in map(json.loads, log.read_text().splitlines()) if "outcome" in line]
    assert (line["verdict"], line["score"], line["client"]) == ("spam", 1000, "unix")
    assert line["from"] == '"a\\"b"@example.net'
    assert len(sink.messages) == 2


def test_sighup_applies_new_settings_and_refuses_bad_ones(tmp_path, sink):
    def reload(text, words):
        config.write_text(text)
        daemon.process.send_signal(signal.SIGHUP)
        wait_until(lambda: words in daemon.log)

    def subject():
        client.sendmail("a@example.net", "b@example.org", SPAM)
        return fields(sink.messages[-1])["Subject"]

    (config := tmp_path / "filterd.toml").touch()
    with running_daemon(tmp_path, sink.port, "--config", config) as daemon:
        with smtp(daemon.port) as client:
            assert subject() == "Test"
            reload('tag_subject = "[SPAM]"', "reloaded the settings")
            wait_until(lambda: subject() == "[SPAM] Test")
            reload("refuse_above = 9", "kept the old: refuse_above would bounce")
            reload('user = "nobody"', "a change of user needs a restart")
            assert subject() == "[SPAM] Test"
        assert len(set(delivering_workers(daemon))) == 1


def test_health_follows_the_workers_and_readiness_the_next_server(tmp_path):
    is_down = []
    with (
        next_server(lambda _stage: is_down) as server,
        running_daemon(tmp_path, server.port, "--worker-timeout", 2) as daemon,
    ):
        daemon.send(HAM)
        wait_until(lambda: health(daemon, "/readyz") == (200, "ok\n"))
        is_down.append(True)
        assert health(daemon, "/readyz") == (503, "the next server hung up\n")
        assert health(daemon, "/healthz")[0] == 200
        is_down.clear()
        daemon.process.send_signal(signal.SIGSTOP)
        try:
            os.kill(delivering_workers(daemon)[0], signal.SIGSTOP)
            wait_until(lambda: health(daemon, "/healthz") == (503, "no worker is running\n"))
        finally:
            daemon.process.send_signal(signal.SIGCONT)
        daemon.send(HAM)
        assert "worker 1 is stuck" in daemon.log
        assert health(daemon, "/healthz")[0] == 200


@pytest.fixture
def traps(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(TRAPS)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))


def test_neither_costly_mail_nor_a_workers_chance_death_gets_spam_through(tmp_path, sink, traps):
    with running_daemon(tmp_path, sink.port, "--scan-timeout", 0.2) as daemon:
        for trap in (b"costly", b"faulty"):
            daemon.send(raw := SPAM + b"\r\n" * 20_000 + trap + b"\r\n")
            assert re.fullmatch("Yes.* read=start", fields(sink.messages[-1])["X-Spam-Status"])
            assert below_our_fields(sink.messages[-1]) == raw
            assert f"d={content_digest(*read_header(raw))};".encode() in sink.messages[-1]
        with pytest.raises(smtplib.SMTPServerDisconnected):
            daemon.send(raw := SPAM.replace(b"Test", b"bystander"))
        daemon.send(raw)
        assert fields(sink.messages[-1])["X-Spam-Flag"] == "YES"


def test_a_message_that_holds_or_kills_a_worker_gets_through(tmp_path, sink, traps):
    def status():
        return fields(sink.messages[-1])["X-Spam-Status"]

    with running_daemon(
        tmp_path, sink.port, "--worker-timeout", 3, "--scan-timeout", 0.2
    ) as daemon:
        daemon.send(message(subject="spin"))
        assert status().endswith("unscored=timeout")
        for trap in ("crash", "block"):
            with pytest.raises(smtplib.SMTPServerDisconnected):
                daemon.send(b"Received: first attempt\r\n" + message(subject=trap))
            daemon.send(b"Received: the second attempt\r\n" + message(subject=trap))
            assert status().endswith("unscored=crash")
        daemon.send(SPAM)
        assert status().startswith("Yes")
    assert len(sink.messages) == 4


def test_a_message_that_is_scored_with_others_does_them_no_harm(tmp_path, sink, traps):
    def statuses(*mail):
        with sent_together(daemon, mail) as clients:
            assert [client.getreply()[0] for client in clients] == [250] * len(mail)
        latest = [[got for got in sink.messages if got.endswith(raw)][-1] for raw in mail]
        return [
            re.sub(r" (score|required|model)=\S+", "", fields(raw)["X-Spam-Status"])
            for raw in latest
        ]

    with running_daemon(tmp_path, sink.port, "--scan-timeout", 0.2) as daemon:
        assert statuses(SPAM, message("faulty"), HAM) == ["Yes,", "No, unscored=error", "No,"]
        assert statuses(message(subject="spin"), SPAM) == ["No, unscored=timeout", "Yes,"]
        with pytest.raises(smtplib.SMTPServerDisconnected):
            statuses(SPAM, message(subject="crash"))
        assert statuses(SPAM, message(subject="crash")) == ["Yes,", "No, unscored=crash"]


def test_costly_messages_sent_together_are_read_whole_and_not_twice(tmp_path, sink, traps):
    mail = [SPAM.replace(b"Test", b"slow")] * 8
    with running_daemon(tmp_path, sink.port) as daemon, sent_together(daemon, mail) as clients:
        assert [client.getreply()[0] for client in clients] == [250] * 8
    for raw in sink.messages:
        assert re.fullmatch(r"Yes.* model=\w+", fields(raw)["X-Spam-Status"])
    assert daemon.log.count("a slow try") <= 8 + 2
    assert "scoring failed" not in daemon.log


def test_a_log_line_does_not_wait_for_another_message_and_none_is_lost_at_a_stop(tmp_path):
    first, go_on = [True], threading.Event()

    def hold_the_first(stage):
        if stage == b"." and first and first.pop():
            go_on.wait(60)

    with (
        next_server(hold_the_first) as server,
        running_daemon(tmp_path, server.port) as daemon,
        sent_together(daemon, [HAM] * 3),
    ):
        wait_until(lambda: len(delivering_workers(daemon)) == 2)
        daemon.process.terminate()
        go_on.set()
        assert daemon.process.wait(60) == 0
    assert daemon.log.count("outcome=accepted") == 3


def shares_of_lasting_clients(daemon, count, at_once):
    with ExitStack() as stack:
        clients = [stack.enter_context(smtplib.SMTP(local_hostname="a.test")) for _ in range(count)]
        for start in range(0, count, at_once):
            for client in clients[start : start + at_once]:
                client.sock = socket.create_connection((HOST, daemon.port), 30)
            for client in clients[start : start + at_once]:
                client.getreply(), client.sendmail("a@example.net", "b@example.org", HAM)
        return list(Counter(delivering_workers(daemon)[-count:]).values())


@pytest.mark.parametrize(("count", "at_once"), [(8, 1), (8, 8), (100, 100)])
def test_two_workers_share_lasting_connections_evenly(count, at_once, tmp_path, sink, monkeypatch):
    # So that a worker which this machine keeps waiting is not taken to be stuck.
    patient = "from filterd.server import accepting; accepting.PATIENCE = 100_000"
    (tmp_path / "sitecustomize.py").write_text(patient)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with running_daemon(tmp_path, sink.port, "--workers", 2) as daemon:
        assert shares_of_lasting_clients(daemon, count, at_once) == [count // 2] * 2


def test_no_connection_is_left_to_a_stuck_worker(tmp_path, sink):
    with running_daemon(tmp_path, sink.port, "--workers", 2, "--worker-timeout", 600) as daemon:
        daemon.send(HAM)
        with stopped(delivering_workers(daemon)):
            assert shares_of_lasting_clients(daemon, 100, 10) == [100]


def test_clients_that_leave_do_not_prolong_the_wait_for_a_stuck_worker(tmp_path, sink):
    with running_daemon(tmp_path, sink.port, "--workers", 2, "--worker-timeout", 600) as daemon:
        daemon.send(HAM)
        with stopped(delivering_workers(daemon)), ExitStack() as stack:
            leaving = [stack.enter_context(closing(smtp(daemon.port))) for _ in range(400)]
            for _ in range(70):  # More than are taken out of turn.
                new = stack.enter_context(socket.create_connection((HOST, daemon.port), 30))
                while not wait([new], 0.005):
                    assert leaving, "not greeted until all the others had left"
                    leaving.pop().close()


def test_a_loop_made_by_a_reload_is_cut_at_the_greeting(tmp_path, sink):
    (config := tmp_path / "filterd.toml").write_text(f'relay = "{HOST}:{sink.port}"')
    with serving(tmp_path, "--config", config, "--listen", f"{HOST}:0") as log:
        pid, port = re.search(r"\[(\d+)\] INFO listening on \S+:(\d+),", log.read_text()).groups()
        config.write_text(f'relay = "{HOST}:{port}"')
        os.kill(int(pid), signal.SIGHUP)

        def greeting():
            with smtp(int(port)) as client:
                return client.ehlo()[0]

        wait_until(lambda: greeting() == 451)
        assert "is this filterd itself" in log.read_text()


@pytest.mark.parametrize("is_open", [True, False])
def test_a_python_in_a_closed_folder_serves_if_it_is_only_a_link(tmp_path, is_open):
    needs.root("to give it up")
    script = f"""
import os, sys
from pathlib import Path
from filterd.server import privileges
from filterd.server.settings import Settings
sys.path[:] = [os.path.abspath("library")]
os.symlink(privileges.LIBRARY, "library")
if not {is_open}:
    privileges.LIBRARY = Path.cwd()
privileges.drop_root(Settings(user="nobody", state=Path.cwd()))
import graphlib, xml.dom
"""
    tmp_path.chmod(0o700)
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert (done.returncode == 0, b"nobody may not read" in done.stderr) == (is_open, not is_open)


def test_root_is_dropped_and_the_state_is_the_users(sink):
    needs.root("to give it up")
    nobody = pwd.getpwnam("nobody")
    with needs.open_folder() as folder, running_daemon(folder, sink.port, "--user", "nobody") as d:
        d.send(SPAM)
        for pid in (d.process.pid, *d.children()):
            status = Path(f"/proc/{pid}/status").read_text()
            assert "Uid:" + f"\t{nobody.pw_uid}" * 4 in status
            assert f"Groups:\t{nobody.pw_gid} \n" in status
        assert {path.owner() for path in (d.state, *d.state.rglob("*"))} == {"nobody"}
    assert fields(sink.messages[0])["X-Spam-Flag"] == "YES"
