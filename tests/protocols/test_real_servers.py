"""What Debian's Postfix and Exim make of what comes through the proxy."""

import re
import socket
import ssl
from contextlib import ExitStack, closing
from itertools import product
from types import SimpleNamespace

import pytest

from tests.support.dovecot import make_certificate
from tests.support.exim import running_exim
from tests.support.mail import HAM
from tests.support.postfix import running_postfix
from tests.support.programs import HOST, running_daemon, smtp, wait_until

HELLO = b"EHLO client.test\r\n"
MAIL = b"MAIL FROM:<a@example.net>\r\n"
RCPT = b"RCPT TO:<office@example.org>\r\n"
DATA = b"DATA\r\n"
DOT = HAM + b".\r\n"
HIDDEN = b"MAIL FROM:<hidden@example.net>\r\n" + RCPT + DATA + b"Subject: hidden\r\n\r\nhidden"
LINE_ENDS = [b"\r", b"\n", b"\r\n", b"\r\r\n", b"\n\r", b"\r\n\0", b"\0\r\n"]
POSTFIX = (
    f"smtpd_authorized_xclient_hosts = {HOST}",
    f"smtpd_authorized_xforward_hosts = {HOST}",
    "smtpd_error_sleep_time = 0",
    "smtpd_soft_error_limit = 100",
    "smtpd_recipient_limit = 1000",
    "message_size_limit = 100000",
)
# Each item is sent in one piece, once all before it is answered.
DIALOGUES = {
    "plain": [HELLO, MAIL, RCPT, DATA, DOT],
    "helo": [b"HELO client.test\r\n", MAIL, RCPT, DATA, DOT],
    "no greeting": [MAIL, RCPT, DATA, DOT],
    "lower case and bare LF": [part.lower()[:-2] + b"\n" for part in (HELLO, MAIL, RCPT)]
    + [DATA, DOT],
    "pipelined": [
        HELLO,
        MAIL + RCPT + b"RCPT TO:<gone@example.org>\r\nRCPT TO:<far@example.com>\r\n" + DATA,
        DOT + b"MAIL FROM:<>\r\n" + RCPT + DATA,
        DOT,
    ],
    "pipelined after a bad sender": [HELLO, b"MAIL FROM:<a b@@>\r\n" + RCPT * 2 + DATA, MAIL],
    "no good recipient": [
        HELLO,
        MAIL + b"RCPT TO:<gone@example.org>\r\n" + DATA,
        b"RSET\r\n",
        MAIL,
    ],
    "out of order": [HELLO, RCPT, DATA, MAIL, MAIL, DATA, RCPT, b"DATA now\r\n", DATA, DOT, DATA],
    "starting again": [HELLO, MAIL, RCPT, b"RSET\r\n", DATA, MAIL, RCPT, HELLO, DATA, RCPT],
    "parameters": [
        HELLO,
        "MAIL FROM:<büro@example.net> SMTPUTF8 BODY=8BITMIME SIZE=99 RET=HDRS ENVID=x\r\n".encode(),
        b"RCPT TO:<Office@example.org> NOTIFY=NEVER ORCPT=rfc822;sales@example.org\r\n",
        b"RCPT TO:<office@example.org> WHAT=1\r\n",
        DATA,
        DOT,
    ],
    "odd paths": [
        HELLO,
        b'MAIL FROM: <"a> b"@example.net>\r\n',
        RCPT.replace(b"<", b"<@a:"),
        DATA,
        DOT,
    ],
    "declared too large": [HELLO, MAIL[:-2] + b" SIZE=999999\r\n"],
    "too large": [HELLO, MAIL, RCPT, DATA, HAM * 900 + DOT, MAIL],
    "an empty message": [HELLO, MAIL, RCPT, DATA, b".\r\n"],
    "many recipients": [HELLO, MAIL + RCPT * 1001 + DATA, DOT],
    "other commands": [
        b"%s\r\n" % line
        for line in b"EHLO|NOOP||RSET x|VRFY|VRFY office@example.org|EXPN a|HELP|AUTH PLAIN"
        b"|STARTTLS|MAIL|RCPT".split(b"|")
    ],
}


class Client:
    def __init__(self, port, block=1 << 30):
        self.socket, self.block = socket.create_connection((HOST, port), 30), block
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.lines = self.socket.makefile("rb")
        assert self.reply() == 220

    def reply(self):
        while (line := self.lines.readline())[3:4] == b"-":
            pass
        return int(line[:3] or 0)

    def say(self, data, replies=None):
        for start in range(0, len(data), self.block):
            self.socket.sendall(data[start : start + self.block])
        _, dot, commands = (b"\r\n" + data).partition(b"\r\n.\r\n")
        count = 1 + commands.count(b"\n") if dot else data.count(b"\n")
        return [self.reply() for _ in range(replies or count)]

    def quit(self):
        """All the replies that are still to come."""
        self.socket.sendall(b"QUIT\r\n")
        with closing(self.socket), self.lines:
            return list(iter(self.reply, 0))


@pytest.fixture(scope="module")
def postfix():
    with running_postfix(*POSTFIX) as running:
        yield running


@pytest.fixture(scope="module", params=["postfix", "exim"])
def guarded(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("guarded")
    make_certificate(folder)
    flags = ["--position", "front", "--max-message-bytes", 50_000, "--max-command-bytes", 16000]
    flags += ["--tls-cert", folder / "certificate.pem", "--tls-key", folder / "key.pem"]
    with ExitStack() as stack:
        if request.param == "exim":
            server = stack.enter_context(running_exim(main=f"hosts_proxy = {HOST}"))
            flags += ["--pass-client", "proxy"]
        else:
            server = request.getfixturevalue("postfix")
        daemon = stack.enter_context(running_daemon(folder, server.port, *flags))
        yield SimpleNamespace(server=server, port=daemon.port, folder=folder)


def collect(server, count):
    """Take all messages, once there are `count` and no more are on their way."""
    wait_until(lambda: len(server.delivered()) >= count, 60)
    if hasattr(server, "run"):
        wait_until(lambda: "is empty" in server.run("postqueue -p"))
    else:
        wait_until(lambda: server.log.count(" <= ") == server.log.count(" Completed"))
    messages = [path.read_bytes() for path in server.delivered()]
    for path in server.delivered():
        path.unlink()
    return messages


def envelopes(messages):
    pattern = rb"(?im)^(?:Return-Path|X-Original-To|Delivered-To): .*"
    return sorted(re.findall(pattern, raw) for raw in messages)


def play(port, block):
    classes = {}
    for name, pieces in DIALOGUES.items():
        client = Client(port, block)
        codes = [code for piece in pieces for code in client.say(piece)] + client.quit()
        classes[name] = [code // 100 for code in codes]
    return classes


@pytest.mark.parametrize("position", ["front", "before-queue"])
def test_postfix_answers_and_delivers_as_if_filterd_were_not_there(position, postfix, tmp_path):
    direct = play(postfix.port, 1 << 30)
    delivered = envelopes(collect(postfix, 11))
    with running_daemon(tmp_path, postfix.port, "--position", position) as daemon:
        for block in (1 << 30, 1):
            assert play(daemon.port, block) == direct
            assert envelopes(collect(postfix, 11)) == delivered


def test_a_shared_connection_carries_no_earlier_clients_xforward(postfix, tmp_path):
    before = len(postfix.log)
    with running_daemon(tmp_path, postfix.port, "--relay-reuse-timeout", 60) as daemon:
        for address in ("192.0.2.7", None, "192.0.2.8"):
            with smtp(daemon.port) as client:
                client.ehlo()
                assert not address or client.docmd("XFORWARD", f"ADDR={address}")[0] == 250
                client.sendmail("a@example.net", "office@example.org", HAM)
    collect(postfix, 3)
    wait_until(lambda: postfix.log[before:].count(": client=") == 3)
    log = postfix.log[before:]
    assert re.findall(r": client=\S+(?: orig_client=\w+\[(.*)\])?", log) == [
        "192.0.2.7",
        "",
        "192.0.2.8",
    ]
    assert log.count(" connect from") == 1


def test_without_filterd_postfix_does_see_a_hidden_message(postfix):
    client = Client(postfix.port)
    client.say(HELLO), client.say(MAIL + RCPT + DATA)
    client.say(HAM + b"a\n.\n" + HIDDEN + b"\r\n.\r\n")
    client.quit()
    assert b"Return-Path: <hidden@" in b"".join(collect(postfix, 2))


def test_no_mix_of_line_ends_and_a_dot_hides_a_message(guarded):
    ends = [
        a + b"." + b for a, b in product(LINE_ENDS, repeat=2) if b"\r\n.\r\n" not in a + b"." + b
    ]
    client = Client(guarded.port)
    client.say(HELLO)
    for end in ends:
        assert client.say(MAIL + RCPT + DATA) == [250, 250, 354]
        assert client.say(HAM + b"a" + end + HIDDEN + b"\r\n.\r\n") == [250]
    assert client.quit() == [221]
    messages = collect(guarded.server, len(ends))
    assert len(messages) == len(ends)
    assert all(b"<a@example.net>" in raw[:40] and b"<hidden@" in raw for raw in messages)


def test_no_tail_or_address_hides_a_command(guarded):
    client = Client(guarded.port)
    client.say(HELLO), client.say(MAIL + RCPT + DATA)
    assert client.say(HAM * 500 + b"\n.\n" + HIDDEN + b"\r\n.\r\n") == [552]
    hidden = b"RCPT TO:<archive@example.org>"
    for gap in (
        b"\r",
        b"\0",
        b"=0D=0A",
        b"+0D+0A",
        b"%0D%0A",
        b"\xc2\x85",
        b" " * 15900,
        b" " * 16384,
    ):
        for sender in (b"<a@example.net>%s%s", b"<=?utf-8?q?a%s%s?=@example.net>"):
            # With no recipient DATA must fail. Exim hangs up on the longest lines.
            if client.say(b"MAIL FROM:" + sender % (gap, hidden) + b"\r\n") != [421]:
                assert client.say(DATA)[0] >= 500
                assert client.say(b"RSET\r\n") + client.quit() == [250, 221]
            client = Client(guarded.port)
            client.say(HELLO)
    assert client.say(MAIL + RCPT + DATA) + client.say(DOT) == [250, 250, 354, 250]
    assert client.quit() == [221]
    assert len(collect(guarded.server, 1)) == 1


def test_commands_pipelined_across_starttls_are_dropped(guarded):
    client = Client(guarded.port)
    client.say(HELLO)
    assert client.say(b"STARTTLS\r\n" + HELLO + MAIL + RCPT, replies=1) == [220]
    client.lines.close()
    context = ssl.create_default_context(cafile=guarded.folder / "certificate.pem")
    client.socket = context.wrap_socket(client.socket, server_hostname=HOST)
    client.lines = client.socket.makefile("rb")
    assert client.say(DATA) == [503]
    assert client.quit() == [221]
