"""Hostile clients, against a daemon whose processes may each have 512 MiB of address space."""

import re
import resource
import smtplib
import socket
import subprocess
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import pytest

from filterd.message.limits import MAX_SCANNED_BYTES
from tests.support import needs
from tests.support.mail import HAM, SPAM, below_our_fields, fields, message
from tests.support.next_server import next_server
from tests.support.programs import HOST, running_daemon, smtp, wait_until

CAP = 512 * 1024 * 1024
LINE = b"x" * 76 + b"\r\n"
MULTIPART = b"Content-Type: multipart/mixed; boundary=b%d\r\n\r\n--b%d\r\n"
CHARSETS = b"punycode idna utf-7 zlib rot13 unicode_escape ../x \0 \xff".split(b" ")
HOSTILE = {
    "50 MB": lambda: HAM + LINE * (50_000_000 // len(LINE)),
    "a line of 50 MB": lambda: HAM + b"x" * 50_000_000 + b"\r\n",
    "100,000 parts": lambda: MULTIPART % (0, 0) + b"\r\nhello\r\n--b0\r\n" * 100_000,
    "deep MIME": lambda: b"".join(MULTIPART % (n, n) for n in range(10_000)),
    "deep messages": lambda: b"Content-Type: message/rfc822\r\n\r\n" * 10_000,
    "deep HTML": lambda: b"Content-Type: text/html\r\n\r\n" + b"<div>a\r\n" * 10_000,
    "a 10 MB field": lambda: b"X-Long: a\r\n" + (b" " + LINE) * 130_000 + HAM,
    "10 MB of fields": lambda: b"X-A: b\r\n" * 1_250_000 + HAM,
    "charsets": lambda: (
        MULTIPART % (0, 0)
        + b"".join(
            b"Content-Type: text/plain; charset=%s\r\n\r\n%s\r\n--b0\r\n" % (name, b"a-9" * 100_000)
            for name in CHARSETS
        )
    ),
}


@pytest.fixture(scope="module")
def capped(tmp_path_factory, sample_model):
    if not hasattr(resource, "prlimit"):
        needs.missing("Linux's prlimit")
    flags = "--workers", 2, "--model", sample_model
    with (
        next_server() as sink,
        running_daemon(tmp_path_factory.mktemp("capped"), sink.port, *flags) as daemon,
    ):
        daemon.send(HAM)
        processes = [daemon.process.pid, *wait_until(daemon.children)]
        for pid in processes:
            resource.prlimit(pid, resource.RLIMIT_AS, (CAP, CAP))
        yield daemon, sink
        assert "ERROR" not in daemon.log


def still_serves(daemon, sink):
    daemon.send(SPAM)
    return fields(sink.messages.pop())["X-Spam-Flag"] == "YES"


def in_data(port):
    client = smtp(port)
    client.ehlo(), client.mail("a@example.net"), client.rcpt("b@example.org")
    assert client.docmd("DATA")[0] == 354
    return closing(client)


def resident_bytes(daemon):
    """Shared pages are counted once."""
    rollups = [
        Path(f"/proc/{pid}/smaps_rollup") for pid in (daemon.process.pid, *daemon.children())
    ]
    return sum(1024 * int(re.search(r"Pss:\s*(\d+)", path.read_text())[1]) for path in rollups)


@pytest.mark.parametrize("shape", HOSTILE)
def test_hostile_mail_is_scored_in_time_and_relayed_whole(shape, capped):
    daemon, sink = capped
    raw = HOSTILE[shape]()
    with in_data(daemon.port) as client:
        client.send(raw)
        assert still_serves(daemon, sink)
        assert client.docmd(".")[0] == 250
    relayed = sink.messages.pop()
    assert below_our_fields(relayed) == raw
    assert b"read=start" not in relayed[:100], "it took more than scan_timeout"


def test_spam_padded_past_what_is_scanned_is_scored_on_its_start_and_relayed_whole(capped):
    daemon, sink = capped
    raw = SPAM + LINE * (MAX_SCANNED_BYTES // 20)
    daemon.send(raw)
    relayed = sink.messages.pop()
    assert relayed.startswith(b"X-Spam-Status: Yes")
    assert below_our_fields(relayed) == raw


def test_many_large_messages_at_once_are_deferred_and_leave_room_for_small_ones(capped):
    daemon, sink = capped
    with ExitStack() as stack:
        clients = [stack.enter_context(in_data(daemon.port)) for _ in range(12)]
        for client in clients:
            client.send(HAM + b"x" * 49_000_000)
        assert resident_bytes(daemon) < CAP - 100_000_000
        assert still_serves(daemon, sink)
        codes = [(client.send("\r\n.\r\n"), client.getreply()[0])[1] for client in clients]
    sink.messages.clear()
    assert set(codes) == {250, 452}
    assert daemon.total("filterd_deliveries_total", outcome="overloaded") == codes.count(452)


def test_an_endless_command_is_refused_at_once_and_then_cut_off(capped):
    daemon, sink = capped
    with closing(smtp(daemon.port)) as client:
        client.send(b"x" * 8192)
        assert client.getreply()[0] == 451
        with pytest.raises(smtplib.SMTPServerDisconnected):
            list(map(client.send, [b"x" * 1_000_000] * 1000))
    assert still_serves(daemon, sink)


def test_a_thousand_idle_and_dripping_connections_keep_nobody_out(capped):
    daemon, sink = capped
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 65536), hard))
    with ExitStack() as stack:
        idle = [stack.enter_context(closing(smtp(daemon.port))) for _ in range(800)]
        slow = [stack.enter_context(in_data(daemon.port)) for _ in range(200)]
        for _ in range(5):
            for client in idle[:400] + slow:
                client.send(b"a")
            assert still_serves(daemon, sink)
        assert resident_bytes(daemon) < CAP / 2


def test_connections_are_limited_over_all_workers(tmp_path, sink):
    def greeting(source):
        client = stack.enter_context(socket.create_connection((HOST, daemon.port), 30, (source, 0)))
        return client.recv(200).decode()

    flags = "--workers", 2, "--max-connections", 5, "--max-connections-per-client", 3
    with running_daemon(tmp_path, sink.port, *flags) as daemon:
        with ExitStack() as stack:
            assert [greeting("127.0.0.2")[:3] for _ in range(3)] == ["220"] * 3
            assert "max_connections_per_client" in greeting("127.0.0.2")
            wait_until(lambda: greeting("127.0.0.3").startswith("220"))
            wait_until(lambda: greeting("127.0.0.4").startswith("220"))
            assert greeting("127.0.0.5").startswith("421 4.3.2 filterd's max_connections is")
        with ExitStack() as stack:
            wait_until(lambda: greeting("127.0.0.2").startswith("220"))


def test_dripping_does_not_outlast_the_total_time(tmp_path, sink):
    def is_cut_off():
        with suppress(smtplib.SMTPServerDisconnected):
            return client.send(b"a")
        return True

    with (
        running_daemon(tmp_path, sink.port, "--session-timeout", 2) as daemon,
        in_data(daemon.port) as client,
    ):
        wait_until(is_cut_off)
        assert "because of session_timeout" in daemon.log
    assert not sink.messages


def test_a_client_that_only_sits_there_gives_up_its_place_at_the_next_server(tmp_path):
    heard = []
    with (
        next_server(heard.append) as sink,
        running_daemon(tmp_path, sink.port) as daemon,
        smtp(daemon.port) as client,
    ):
        client.ehlo()
        sockets = [needs.program("ss"), "-Ht", "state", "established", f"dst {HOST}:{sink.port}"]
        assert subprocess.check_output(sockets)
        wait_until(lambda: not subprocess.check_output(sockets), 30)
        client.sendmail("a@example.net", "b@example.org", message())
    assert heard.count(b"EHLO") == 2
