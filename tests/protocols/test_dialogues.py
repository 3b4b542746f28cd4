r"""Each file in dialogues/ is played against a real daemon, whole and then a byte at a time.

    client> TEXT      the client sends a line        upstream> TEXT    the next server does
    client< TEXT      the client reads that line     upstream< TEXT    the next server does
    client connects | hangs up | stops sending | is dropped
    upstream accepts | hangs up | is dropped | skips our fields | is down
    serve FLAGS       first line only                greet, open, ...  see SHORTHAND

TEXT takes Python's escapes. It ends in `\c` to send no CRLF, or in `...` to match any ending.
"""

import codecs
import socket
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path

import pytest

from tests.support.programs import HOST, running_daemon

GREET = """client connects
client<   220 ...
client>   EHLO client.test
upstream accepts
upstream> 220 next.test
upstream< EHLO client.test
upstream> 250 next.test
client<   250 filterd.localhost"""
OPEN = """client>   MAIL FROM:<a@example.net>
upstream< MAIL FROM:<a@example.net>
upstream> 250 Ok
client<   250 Ok
client>   RCPT TO:<b@example.org>
upstream< RCPT TO:<b@example.org>
upstream> 250 Ok
client<   250 Ok"""
SEND = r"""client>   DATA
client<   354 ...
client>   Subject: hi\r\n\r\nhello\r\n.
upstream< DATA"""
RELAY = """upstream> 354 Go on
upstream skips our fields
upstream< Subject: hi
upstream<
upstream< hello
upstream< ."""
SHORTHAND = {
    "greet": GREET,
    "reconnect": "\n".join(GREET.splitlines()[3:7]),
    "open": OPEN,
    "another recipient": "\n".join(OPEN.splitlines()[4:]),
    "send": SEND,
    "relay": RELAY,
    "deliver": "\n".join([OPEN, SEND, RELAY, "upstream> 250 Ok", "client<   250 Ok"]),
    "quit": "client>   QUIT\nclient<   221 ...",
}


class Side:
    def __init__(self, connection, stack, block):
        self.connection, self.block = stack.enter_context(connection), block
        connection.settimeout(10)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.lines = stack.enter_context(connection.makefile("rb"))

    def say(self, text):
        data = unescape(text[:-2]) if text.endswith(r"\c") else unescape(text) + b"\r\n"
        # The proxy may hang up at the first wrong byte. The next step checks what it did.
        with suppress(ConnectionError):
            for start in range(0, len(data), self.block):
                self.connection.sendall(data[start : start + self.block])

    def hear(self, text):
        line = self.lines.readline()
        if text.endswith("..."):
            assert line.startswith(unescape(text[:-3])), line
        else:
            assert line == unescape(text) + b"\r\n"

    def act(self, action):
        if action == "is dropped":
            with suppress(ConnectionResetError):
                assert self.lines.read() in (b"", b"QUIT\r\n")
        elif action == "skips our fields":
            self.hear("X-Spam-Status: ...")
            while not (line := self.lines.readline()).startswith(b"\ts="):
                assert line.startswith((b"X-Spam", b"\t"))
        else:
            how = {"hangs up": socket.SHUT_RDWR, "stops sending": socket.SHUT_WR}[action]
            self.connection.shutdown(how)


def unescape(text):
    return codecs.escape_decode(text.encode())[0]


@contextmanager
def proxy(folder, *flags):
    """A daemon and its next server's port, which a socket that never listens keeps for us."""
    with socket.socket() as keeper:
        keeper.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        keeper.bind((HOST, 0))
        port = keeper.getsockname()[1]
        with running_daemon(folder, port, *flags) as daemon:
            yield daemon, port


@pytest.fixture(scope="module")
def default_proxy(tmp_path_factory):
    with proxy(tmp_path_factory.mktemp("dialogues")) as running:
        yield running


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).with_name("dialogues").iterdir()), ids=lambda path: path.stem
)
def test_dialogue(path, tmp_path, default_proxy):
    lines = [line for line in path.read_text().splitlines() if line and not line.startswith("#")]
    flags = lines.pop(0).split()[1:] if lines[0].startswith("serve") else []
    with proxy(tmp_path, *flags) if flags else nullcontext(default_proxy) as (daemon, relay_port):
        for block in (65536, 1):
            print("in blocks of", block)
            play(lines, block, daemon, relay_port)
        assert "Traceback" not in daemon.log


def test_a_pipelined_envelope_goes_on_at_once_and_again_if_the_connection_is_stale(default_proxy):
    envelope = ["XFORWARD ADDR=::1", "MAIL FROM:<>", "RCPT TO:<gone@example.org>", "RCPT TO:<b@c>"]
    heard = [f"upstream< {line}" for line in envelope]
    greeting = GREET.replace("> 250 next.test", r"> 250-next.test\r\n250 PIPELINING").splitlines()
    lines = [
        *greeting[:-1],
        "client<   250-filterd.localhost",
        "client<   250 PIPELINING",
        "deliver",
        "client>   " + r"\r\n".join(envelope),
        *heard,
        r"upstream> 250 A\r\n421 Too many messages",
        *greeting[3:-1],
        heard[0],
        "upstream> 250 A",
        heard[1],
        "upstream> 250 B",
        *heard[2:],
        r"upstream> 550 C\r\n250 D",
        *[f"client<   {reply}" for reply in ("250 A", "250 B", "550 C", "250 D")],
        "send",
        "relay",
    ]
    play(lines, 65536, *default_proxy)


def play(lines, block, daemon, relay_port):
    with ExitStack() as stack:
        listener = stack.enter_context(socket.create_server((HOST, relay_port), reuse_port=True))
        listener.settimeout(10)
        sides = {}
        for step in [step for line in lines for step in SHORTHAND.get(line, line).splitlines()]:
            print(step)
            who, _, rest = step.partition(" ")
            if step == "client connects":
                sides[who] = Side(socket.create_connection((HOST, daemon.port)), stack, block)
            elif step == "upstream accepts":
                sides[who] = Side(listener.accept()[0], stack, block)
            elif step == "upstream is down":
                listener.close()
            elif who.endswith(">"):
                sides[who[:-1]].say(rest.lstrip())
            elif who.endswith("<"):
                sides[who[:-1]].hear(rest.lstrip())
            else:
                sides[who].act(rest)
