"""Faults and memory over many messages. `make soak` sends many more."""

import os
import re
import signal
import smtplib
import socket
import socketserver
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import pytest

from filterd_models import STARTER_PATH
from tests.support import needs
from tests.support.adapters import exchange
from tests.support.mail import below_our_fields, message
from tests.support.next_server import read_data
from tests.support.programs import HOST, running_daemon, smtp, wait_until

pytestmark = pytest.mark.soak
UNDER_FAULTS, FOR_MEMORY, LINES = (
    (10_000, 200_000, 20) if os.environ.get("SOAK") else (1000, 1000, 200)
)
CONNECTIONS = 50
RELAY_TIMEOUT = 2
STAGES = [b"greeting", b"EHLO", b"MAIL", b"RCPT", b"DATA", b"body", b"dot"]
# Each comes once in so many turns of each stage.
FAULTS = {"stall": 499, "defer": 127, "cut": 53}
HTML = "Content-Type: text/html\n"


def numbered(number):
    return message(f"<p>line {number}\n.\n" * (number % 200), number, HTML)


class Unreliable(socketserver.StreamRequestHandler):
    """At any stage it may hang up, stall or defer. It keeps each message under its sender."""

    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections.add(self.request)
        with suppress(OSError):
            self.converse()
        self.server.connections.discard(self.request)

    def converse(self):
        self.answer(b"greeting", b"220 next.test")
        for line in self.rfile:
            verb = line[:4].upper()
            if verb == b"MAIL":
                sender = re.search(rb"<(.*)>", line)[1].decode()
            if verb != b"DATA":
                self.answer(
                    verb, b"250-next.test\r\n250 PIPELINING" if verb == b"EHLO" else b"250 Ok"
                )
            elif self.answer(verb, b"354 Go on"):
                self.rfile.peek()
                is_taken = self.is_spared(b"body")
                if (raw := read_data(self.rfile)) is None:
                    return
                if is_taken:
                    self.server.arrivals.append((sender, raw))
                    self.is_spared(b"dot")
                self.wfile.write(b"250 %s\r\n" % sender.encode() if is_taken else b"451 Later\r\n")

    def answer(self, stage, reply):
        is_spared = self.is_spared(stage)
        self.wfile.write((reply if is_spared else b"451 Later") + b"\r\n")
        return is_spared

    def is_spared(self, stage):
        turn = next(self.server.turns[stage])
        fault = next(
            (fault for fault, period in FAULTS.items() if turn % period == period % 41), None
        )
        self.server.faults[stage, fault] += 1
        if fault == "stall":
            time.sleep(RELAY_TIMEOUT * 1.1)
        if fault == "cut":
            raise ConnectionAbortedError
        return fault != "defer"


class Restartable(socketserver.ThreadingTCPServer):
    daemon_threads = allow_reuse_port = True
    request_queue_size = 256

    def __init__(self):
        super().__init__((HOST, 0), Unreliable)
        self.turns, self.faults = {stage: count() for stage in [*STAGES, b"QUIT"]}, Counter()
        self.connections, self.arrivals = set(), []
        # Bound but not listening, it keeps the port ours while the server is down.
        self.keeper = self.bound_socket()
        self.start()

    def bound_socket(self):
        bound = socket.socket()
        bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        bound.bind(self.server_address)
        return bound

    def start(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def restart(self):
        self.shutdown()
        self.socket.close()
        for connection in list(self.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        time.sleep(0.1)
        self.socket = self.bound_socket()
        self.server_activate()
        self.start()

    def __exit__(self, *_error):
        self.shutdown(), self.server_close(), self.keeper.close()


@contextmanager
def small_disk(folder):
    needs.root("to mount a disk that can fill")
    folder.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", folder], check=True)
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def send_until_taken(port, numbers):
    """As a mail server would. For each attempt: whether its dot was sent, and the last reply."""
    attempts, client = {}, None
    for number in numbers:
        for attempt in count():
            assert attempt < 500
            sender, is_sent = f"{number}.{attempt}@example.net", False
            try:
                if not client:
                    client = smtp(port)
                    expect(client.ehlo(), 250)
                expect(client.mail(sender), 250), expect(client.rcpt("b@example.org"), 250)
                is_sent = True
                reply = expect(client.data(numbered(number)), 250)
            except OSError as error:
                reply = getattr(error, "smtp_code", "none"), b""
            attempts[sender] = is_sent, *reply
            if client and (reply[0] != 250 or number % 3 == 0):
                client = client.close()
            if reply[0] == 250:
                break
            time.sleep(0.02)
    if client:
        client.close()
    return attempts


def expect(reply, code):
    if reply[0] != code:
        raise smtplib.SMTPResponseException(*reply)
    return reply


def test_under_faults_no_message_is_lost_cut_refused_or_needlessly_doubled(tmp_path, sample_model):
    def kill_a_worker():
        with suppress(ProcessLookupError):
            latest = int(re.findall(r"\[(\d+)\] INFO outcome", daemon.log)[-1])
            if latest in daemon.children():
                os.kill(latest, signal.SIGKILL)

    def put(name, content):
        with suppress(OSError):
            (daemon.state / name).write_bytes(content)

    trained = sample_model.read_bytes()
    mishaps = [
        lambda: put("active.model", trained),
        kill_a_worker,
        lambda: server.restart(),
        lambda: put("active.model", trained[:-9]),
        lambda: put("filler", bytes(40_000_000)),
        kill_a_worker,
        lambda: put("active.model", STARTER_PATH.read_bytes()),
        lambda: put("filler", b""),
    ]
    flags = "--workers", 2, "--relay-timeout", RELAY_TIMEOUT
    with (
        Restartable() as server,
        small_disk(tmp_path / "state"),
        running_daemon(tmp_path, server.server_address[1], *flags) as daemon,
        ThreadPoolExecutor(CONNECTIONS) as clients,
    ):
        shares = [range(first, UNDER_FAULTS, CONNECTIONS) for first in range(CONNECTIONS)]
        sending = [clients.submit(send_until_taken, daemon.port, share) for share in shares]
        for step, due in enumerate(range(100, UNDER_FAULTS, 100)):
            wait_until(lambda due=due: len(server.arrivals) >= due, 120)
            mishaps[step % len(mishaps)]()
            wait_until(lambda: "using model" in daemon.log)
        attempts = {sender: end for done in sending for sender, end in done.result().items()}
    arrived = dict(server.arrivals)
    taken = {sender for sender, (_, code, _) in attempts.items() if code == 250}
    assert len(taken) == UNDER_FAULTS
    assert all(sender in arrived and attempts[sender][2] == sender.encode() for sender in taken)
    assert {code for _, code, _ in attempts.values()} == {250, 421, 451, "none"}
    for sender, raw in arrived.items():
        whole = numbered(int(sender.partition(".")[0]))
        assert below_our_fields(raw) == whole
    assert len(arrived) == len(server.arrivals), "the proxy sent an attempt twice"
    doubled = arrived.keys() - taken
    assert {attempts[sender][:2] for sender in doubled} <= {(True, 421), (True, "none")}
    assert all(server.faults[stage, fault] for stage in STAGES for fault in FAULTS)
    assert all(words in daemon.log for words in ("starting another", "using model", "in time"))
    print(f"{len(attempts)} attempts, {len(doubled)} duplicates, faults {server.faults}")
    for words in ("starting another", "using model", "refused a new model", "cannot be reached"):
        print(words, daemon.log.count(words))


def test_a_workers_memory_stays_flat(tmp_path, sink, sample_model):
    if sys.platform != "linux":
        needs.missing("Linux's /proc")

    def send_five(start):
        # In one piece: smtplib would take as much CPU as the daemon.
        mail = b"MAIL FROM:<%d@example.net>\r\nRCPT TO:<b@example.org>\r\nDATA\r\n%s.\r\n"
        five = [
            mail % (number, message(f"<p>line {number}\n" * (number % LINES), number, HTML))
            for number in range(start, start + 5)
        ]
        replies = exchange(daemon.port, b"EHLO client.test\r\n%sQUIT\r\n" % b"".join(five))
        assert replies.count(b"\n250 Ok") == 15
        sink.messages.clear()

    def resident_mib_after(first, last):
        with ThreadPoolExecutor(4) as clients:
            list(clients.map(send_five, range(first, last, 5)))
        [worker] = set(re.findall(r"filterd\[(\d+)\] INFO outcome", daemon.log))
        status = Path(f"/proc/{worker}/status").read_text()
        return int(re.search(r"VmRSS:\s*(\d+)", status)[1]) / 1024

    with running_daemon(tmp_path, sink.port, "--model", sample_model) as daemon:
        warm, later = resident_mib_after(-1000, 0), resident_mib_after(0, FOR_MEMORY)
    print(f"{warm:.1f} MiB after 1,000 messages, {later:.1f} after {FOR_MEMORY:,} more")
    assert daemon.log.count("verdict=unscored") == 0
    assert later < min(warm + 5, 100)
