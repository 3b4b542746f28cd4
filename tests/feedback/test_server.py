"""`learn --server`, its spools, and daemons that do not own the store."""

import grp
import os
import pwd
import re
import shutil
import socket
import stat

import pytest

from filterd import FilterdError
from filterd.feedback import spool as spooling
from filterd.feedback.client import LearnServer
from filterd.feedback.report import Report
from filterd.feedback.spool import drain, make_shared_spool, spool_beside, spool_report
from filterd.feedback.store import open_store
from tests.support import needs
from tests.support.dovecot import make_certificate
from tests.support.mail import HAM, message
from tests.support.programs import HOST, free_port, refusal, run, running_daemon, wait_until


def kept(state):
    with open_store(state / "labels.sqlite") as store:
        return {one.raw: one.actual for one in store.labelled()}


def as_user(name, group, action):
    """Whether `action` succeeds for that user."""
    if pid := os.fork():
        return os.waitpid(pid, 0)[1] == 0
    try:
        os.setgroups([grp.getgrnam(group).gr_gid] if group else [])
        os.setgid(pwd.getpwnam(name).pw_gid)
        os.setuid(pwd.getpwnam(name).pw_uid)
        os.umask(0o027)
        action()
        os._exit(0)
    finally:
        os._exit(1)


@pytest.fixture
def tls(tmp_path):
    """Flags for the owner, and for those who report to it."""
    make_certificate(tmp_path)
    (tmp_path / "token").write_text("0123456789abcdef\r\n")
    address, token = f"{HOST}:{free_port()}", ["--learn-token-file", tmp_path / "token"]
    pair = "--learn-cert", tmp_path / "certificate.pem", "--learn-key", tmp_path / "key.pem"
    return (
        ["--learn-listen", address, *token, *pair],
        ["--learn-server", address, *token, "--learn-ca", tmp_path / "certificate.pem"],
    )


def test_over_tls_reports_need_the_token_and_wait_while_the_owner_is_down(tmp_path, sink, tls):
    command = "filterd", "learn", "--learn-spool", tmp_path / "spool", *tls[1]
    assert "spooled" in run(*command, "--spam", stdin=HAM)
    assert "cannot reach" in refusal(*command, "--drain")
    with running_daemon(tmp_path, sink.port, *tls[0]) as daemon:
        (tmp_path / "wrong").write_text("x" * 16)
        wrong = "--learn-token-file", tmp_path / "wrong"
        assert "token is wrong" in refusal(*command, *wrong, "--ham", stdin=HAM)
        assert "cannot trust" in refusal(*command[:-2], "--ham", stdin=HAM)
        assert not kept(daemon.state)
        run(*command, "--ham", stdin=HAM)
        assert "0 left" in run(*command, "--drain")
        # The older report, which arrived last, does not undo the newer.
        assert kept(daemon.state) == {HAM: "ham"}


def test_a_second_daemon_has_no_store_and_forwards_its_reports(tmp_path, sink, tls):
    with running_daemon(tmp_path / "one", sink.port, *tls[0]) as owner:
        shutil.copytree(owner.state / "keys", tmp_path / "two/state/keys")
        with running_daemon(tmp_path / "two", sink.port, *tls[1]) as other:
            other.send(HAM)
            spool_report(other.state / "spool", Report(sink.messages[0], "spam", "ann"))
            wait_until(lambda: owner.total("filterd_confusion_messages") == 1, 60)
            assert not other.series("filterd_confusion_messages")
            assert not (other.state / "labels.sqlite").exists()
        spool_report(owner.state / "spool", Report(sink.messages[0], "forget", "ann"))
        wait_until(lambda: owner.total("filterd_confusion_messages") == 0, 60)


def test_a_port_without_tls_is_refused(tmp_path):
    flags = "--listen", f"{HOST}:0", "--learn-listen", f"{HOST}:0", "--state", tmp_path
    assert "need TLS" in refusal("filterd", "serve", *flags)


def test_the_socket_is_its_groups_alone_and_outlasts_nonsense(tmp_path, sink):
    needs.root("to act as other users")
    with needs.open_folder() as folder:
        path = folder / "learn"
        with running_daemon(tmp_path, sink.port, "--learn-listen", path):
            assert stat.S_IMODE(path.stat().st_mode) == 0o600
        flags = "--learn-listen", path, "--learn-group", "mail"
        with running_daemon(tmp_path, sink.port, *flags) as daemon:
            for nonsense in (b"HELO\n", b'{"actual":"ham","reporter":"","size":999999999}\n'):
                with socket.socket(socket.AF_UNIX) as client:
                    client.connect(str(path))
                    client.sendall(nonsense)
                    assert re.match(rb'{"status":"refused"', client.recv(999))

            def report():
                LearnServer(str(path)).send(Report(HAM, "spam", "ann\nforged"))

            assert not as_user("nobody", None, report)
            assert as_user("nobody", "mail", report)
            assert kept(daemon.state) == {HAM: "spam"}
            assert "\nforged" not in daemon.log


def test_a_member_of_the_group_is_not_the_operator_by_socket_or_spool(tmp_path, sink):
    needs.root("to act as other users")

    def report(who):
        LearnServer(str(path)).send(Report(message(f"socket {who}"), "spam", ""))
        spool_report(spool_beside(path), Report(message(f"spool {who}"), "spam", ""))

    with needs.open_folder() as folder:
        flags = "--learn-listen", (path := folder / "learn"), "--learn-group", "mail"
        with running_daemon(tmp_path, sink.port, *flags) as daemon:
            assert as_user("nobody", "mail", lambda: report("member"))
            report("root")
            wait_until(lambda: len(kept(daemon.state)) == 4)
    with open_store(daemon.state / "labels.sqlite") as store:
        sources = {(one.raw.split()[-1], one.source) for one in store.labelled()}
    assert sources == {(b"member", "report"), (b"root", "operator")}
    assert daemon.log.count('report from "nobody"') == 2


def test_a_run_of_reports_stops_at_a_full_spool_until_that_is_drained(tmp_path, monkeypatch):
    monkeypatch.setattr(spooling, "MAX_SPOOLED_REPORTS", 3)
    spooler, report = spooling.Spooler(tmp_path), Report(HAM, "spam", "ann")
    for _ in range(2):
        for _ in range(3):
            spooler.add(report)
        with pytest.raises(FilterdError, match="is full"):
            spooler.add(report)
        assert drain(tmp_path, print, print, 60) == 3


def test_users_of_a_shared_spool_cannot_harm_each_other(monkeypatch):
    needs.root("to act as other users")
    monkeypatch.setattr(spooling, "MAX_SPOOLED_REPORTS", 1)

    def leave():
        spool_report(spool, Report(HAM, "spam", "ann"))

    def take_both():
        taken = []
        drain(spool, taken.append, print, 60)
        assert [report.raw for report in taken] == [HAM, HAM]

    with needs.open_folder() as folder:
        shutil.chown(folder, "daemon")
        spool, group_id = spool_beside(folder / "learn"), grp.getgrnam("mail").gr_gid
        assert as_user("daemon", "mail", lambda: make_shared_spool(spool, group_id))
        assert not as_user("nobody", None, leave)
        assert as_user("nobody", "mail", leave)
        assert not as_user("nobody", "mail", leave)
        [file] = spool.iterdir()
        assert not as_user("bin", "mail", file.read_bytes)
        assert not as_user("bin", "mail", file.unlink)
        assert as_user("bin", "mail", leave)
        assert as_user("daemon", "mail", take_both)
        assert not list(spool.iterdir())


def test_a_drain_passes_links_and_pipes_and_keeps_what_it_could_not_deliver(tmp_path):
    def fail(_report):
        raise FilterdError("down")

    spool, taken, complaints = tmp_path / "spool", [], []
    spool_report(tmp_path, Report(message("elsewhere"), "spam", "ann"))
    [elsewhere] = tmp_path.iterdir()
    spool_report(spool, Report(HAM, "spam", "ann"))
    (spool / "0link").symlink_to(elsewhere)
    os.mkfifo(spool / "0pipe")
    (spool / "0short").write_bytes(elsewhere.read_bytes()[:-1])
    with pytest.raises(FilterdError):
        drain(spool, fail, complaints.append, 60)
    assert drain(spool, taken.append, complaints.append, 60) == 1
    assert (taken[0].raw, len(complaints)) == (HAM, 1)
