"""What a header may hold, in each protocol."""

import smtplib

import pytest

from tests.support.adapters import (
    exchange,
    milter_mail,
    milter_offer,
    milter_replies,
    running_adapters,
    spamd_request,
)
from tests.support.mail import HAM
from tests.support.next_server import next_server

LIMIT = 2000
CAUSE = b"Message exceeds filterd's max_header_bytes (2000)"


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    folder, flags = tmp_path_factory.mktemp("header"), ("--max-header-bytes", LIMIT)
    with next_server() as sink, running_adapters(folder, *flags, relay_port=sink.port) as running:
        yield running


def with_header_of(size):
    return b"X-A: ".ljust(size - HAM.index(b"\r\n\r\n") - 4, b"a") + b"\r\n" + HAM


def milter_answer(daemon, raw):
    return milter_replies(daemon.milter_port, milter_offer(), *milter_mail(raw))[-1]


@pytest.mark.parametrize("forged", [0, 20])
def test_all_protocols_take_a_header_of_just_the_limit_and_no_more(daemon, forged):
    fields = b"X-Spam: a\r\n" * forged
    room = LIMIT - len(fields) - 32 * forged
    fits, over = fields + with_header_of(room), fields + with_header_of(room + 1)
    with pytest.raises(smtplib.SMTPDataError, match=r"452.*max_header_bytes"):
        daemon.send(over)
    daemon.send(fits)
    assert milter_answer(daemon, over) == (b"y", b"552 5.3.4 %s\0" % CAUSE)
    assert milter_answer(daemon, fits) == (b"c", b"")
    assert CAUSE in exchange(daemon.spamd_port, spamd_request("PROCESS", over))
    assert b"X-Spam-Score" in exchange(daemon.spamd_port, spamd_request("PROCESS", fits))


def test_hops_are_counted_in_any_letter_case(daemon):
    daemon.send(b"RECEIVED: a\r\n" * 50 + HAM)
    with pytest.raises(smtplib.SMTPDataError, match=r"451.*max_hops"):
        daemon.send(b"received: a\r\n" * 51 + HAM)
