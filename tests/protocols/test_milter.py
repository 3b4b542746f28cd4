"""The milter, spoken to directly. tests/deploy/test_milter.py puts it behind Postfix."""

import socket
import struct
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from filterd.protocols.milter.packets import PacketReader
from filterd.protocols.milter.transaction import Client
from tests.support.adapters import (
    milter_fields,
    milter_mail,
    milter_offer,
    milter_packet,
    milter_replies,
    running_adapters,
)
from tests.support.mail import HAM, SPAM, message
from tests.support.programs import HOST, wait_until

CONTINUE = (b"c", b"")
LOGIN = milter_packet(b"D", b"{auth_authen}", b"ann", data=b"M")


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    limits = "--max-memory-bytes", 10_000_000, "--max-message-bytes", 1_000_000
    with running_adapters(tmp_path_factory.mktemp("milter"), *limits) as running:
        yield running


@given(st.lists(st.binary(max_size=30)), st.integers(1, 20))
def test_packets_may_come_in_blocks_of_any_size(bodies, size):
    stream, reader = b"".join(milter_packet(b"B", data=body) for body in bodies), PacketReader()
    blocks = [stream[at : at + size] for at in range(0, len(stream), size)]
    assert [data for block in blocks for _command, data in reader.feed(block)] == bodies


def test_a_modern_server_hears_from_us_only_at_the_end(daemon):
    (_, agreed), *edits, last = milter_replies(
        daemon.milter_port, milter_offer(), *milter_mail(HAM)
    )
    assert struct.unpack("!III", agreed)[:2] == (6, 0x11)
    assert ([command for command, _data in edits], last) == ([b"i"] * 4, CONTINUE)


def test_an_old_server_gets_a_reply_to_each_command_and_no_leading_space(daemon):
    mail = milter_mail(HAM)
    (_, agreed), *replies = milter_replies(daemon.milter_port, milter_offer(0x7F, 2), *mail)
    assert struct.unpack("!III", agreed) == (2, 0x11, 0)
    assert replies.count(CONTINUE) == len(mail)
    assert b"X-Spam-Status\0No, " in replies[-2][1]


def test_nothing_of_an_aborted_or_finished_message_stays(daemon):
    packets = *milter_mail(SPAM)[:-1], milter_packet(b"A"), *milter_mail(HAM)[1:]
    packets += *milter_mail(SPAM), *milter_mail(HAM)
    replies = milter_replies(daemon.milter_port, milter_offer(), *packets)
    answers = [data.split()[1] for _command, data in replies if b"X-Spam-Status" in data]
    assert answers == [b"No,", b"Yes,", b"No,"]


def test_a_users_own_outgoing_mail_is_left_alone(daemon):
    replies = milter_replies(daemon.milter_port, milter_offer(), LOGIN, *milter_mail(SPAM))
    assert replies[1:] == [CONTINUE]


def test_but_no_user_can_write_a_verdict(daemon):
    mail = milter_mail(b"X-Spam-Status: No\r\nx-spam-status: No\r\n" + SPAM)
    removals = [(b"m", b"\0\0\0%cx-spam-status\0\0" % number) for number in (2, 1)]
    replies = milter_replies(daemon.milter_port, milter_offer(), LOGIN, *mail)
    assert replies[1:] == [*removals, CONTINUE]


def test_a_login_is_not_taken_for_the_next_senders(daemon):
    stranger = milter_packet(b"D", b"i", b"4F2A1", data=b"M")
    packets = LOGIN, *milter_mail(HAM), stranger, *milter_mail(SPAM)
    replies = milter_replies(daemon.milter_port, milter_offer(), *packets)
    assert sum(b"X-Spam-Flag" in data for _command, data in replies) == 1


def test_the_servers_received_field_is_rebuilt():
    macros = {b"j": b"mx.example.org", b"i": b"4F2A1"}
    field = Client(b"[192.0.2.7]", b"192.0.2.7", b"a\r\nb", macros).received_field()
    assert field.startswith(
        b"Received: from ab (unknown [192.0.2.7]) by mx.example.org with ESMTP id 4F2A1; "
    )


def test_a_body_of_any_size_is_scored_on_its_start(daemon):
    raw = SPAM + b"padding padding padding\r\n" * 1_000_000
    assert milter_fields(daemon.milter_port, raw)["X-Spam-Flag"] == "YES"


def test_a_header_that_outgrows_memory_is_deferred(daemon):
    raw = message(extra=f"X-Padding: {'x' * 100_000}\n" * 110)
    replies = milter_replies(
        daemon.milter_port, milter_offer(), *milter_mail(raw), *milter_mail(HAM)
    )
    assert (replies[1][0], replies[1][1][:4], replies[-1]) == (b"y", b"451 ", CONTINUE)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"EHLO client.test\r\n", "is the client a milter client"),
        (b"\0\0\0\0\0", "a packet of 0 bytes"),
        (milter_packet(b"E"), "did not begin by negotiating"),
        (milter_packet(b"O", data=b"\6"), "negotiation was cut short"),
        (milter_offer(actions=1), "will not let us add and remove"),
        (milter_offer() + milter_packet(b"?"), "unknown command"),
        (milter_offer() + milter_packet(b"L", b"Subject"), "a packet was cut short"),
    ],
)
def test_malformed_input_closes_the_connection(daemon, data, cause):
    with socket.create_connection((HOST, daemon.milter_port), timeout=30) as connection:
        connection.sendall(data)
        assert b"550" not in connection.makefile("rb").read()
    wait_until(lambda: cause in daemon.log)
    assert "X-Spam-Status" in milter_fields(daemon.milter_port, HAM)


_PACKETS = st.builds(
    lambda command, words, rest: milter_packet(bytes([command]), *words, data=rest),
    st.sampled_from(b"ABCDEHKLMNORTU"),
    st.lists(st.sampled_from([b"Subject", b"X-Spam", b"j", b"", b"4\xff\n"]), max_size=3),
    st.binary(max_size=3),
)


@given(st.lists(_PACKETS, max_size=12), st.sampled_from([0, 0x1FFFFF]))
def test_no_order_of_commands_gives_a_refusal_or_a_fault(daemon, packets, options):
    with suppress(ConnectionError):
        replies = milter_replies(daemon.milter_port, milter_offer(options), *packets)
        assert {command for command, _data in replies} <= {b"O", b"c", b"i", b"m"}
    assert "fault" not in daemon.log
