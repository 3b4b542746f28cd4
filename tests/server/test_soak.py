"""Faults and memory over many messages. `make soak` sends many more."""

import os
import random
import re
import signal
import smtplib
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import pytest

from tests.support import needs
from tests.support.mail import below_our_fields, message
from tests.support.next_server import next_server
from tests.support.programs import running_daemon, smtp

pytestmark = pytest.mark.soak
MESSAGES = 30_000 if os.environ.get("SOAK") else 1000


def numbered(number):
    return message(f"<p>line {number}\n" * (number % 200), number, "Content-Type: text/html\n")


def test_under_faults_every_accepted_message_arrives_whole_and_none_is_refused(tmp_path):
    chance = random.Random(0)

    def send(number):
        if number % 250 == 249:
            with suppress(IndexError, ProcessLookupError):
                os.kill(chance.choice(daemon.children()), signal.SIGKILL)
        try:
            with closing(smtp(daemon.port)) as client:
                client.sendmail("a@example.net", "b@example.org", numbered(number))
        except smtplib.SMTPRecipientsRefused as error:
            return error.recipients["b@example.org"][0]
        except OSError as error:
            return getattr(error, "smtp_code", "no reply")
        return 250

    with (
        next_server(lambda _stage: chance.random() < 0.02) as server,
        running_daemon(tmp_path, server.port, "--workers", 2) as daemon,
        ThreadPoolExecutor(20) as clients,
    ):
        replies = list(clients.map(send, range(MESSAGES)))
    arrived = Counter(map(below_our_fields, server.messages))
    assert {250, 421} <= set(replies) <= {250, 421, "no reply"}
    assert arrived <= Counter(map(numbered, range(MESSAGES)))
    assert all(numbered(number) in arrived for number, reply in enumerate(replies) if reply == 250)


def test_a_workers_memory_stays_flat(tmp_path, sink, sample_model):
    if sys.platform != "linux":
        needs.missing("Linux's /proc")

    def resident_mib_after(count):
        for start in range(0, count, 5):
            with smtp(daemon.port) as client:
                for number in range(start, start + 5):
                    client.sendmail("a@example.net", "b@example.org", numbered(number))
            sink.messages.clear()
        worker = re.search(r"filterd\[(\d+)\] INFO outcome", daemon.log)[1]
        return (
            int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{worker}/status").read_text())[1]) / 1024
        )

    with running_daemon(tmp_path, sink.port, "--model", sample_model) as daemon:
        warm, later = resident_mib_after(1000), resident_mib_after(MESSAGES)
    assert later < min(warm + 5, 100)
