"""Fuzz the SMTP and LMTP session, with a client and a next server that are both in memory.

An input is two bytes of set-up, a block size, three that plan a fault, and the client's bytes.
"""

import asyncio
import logging
import re
from itertools import pairwise

import atheris
import uvloop

with atheris.instrument_imports(include=["filterd.protocols", "filterd.message"]):
    from filterd.protocols.filtering import Filtered
    from filterd.protocols.occupancy import Occupancy
    from filterd.protocols.session import Limits, Site
    from filterd.server.proxy import proxy_sessions
    from filterd.server.settings import load_settings

SMALL = {"max_message_bytes": 300, "max_command_bytes": 512, "max_recipients": 60, "max_hops": 2}
# Each block takes a turn of the loop, so what is left after so many comes in one.
MOST_BLOCKS = 200
SETUPS = [
    load_settings(SMALL | flags)
    for flags in (
        {},
        {"protocol": "lmtp"},
        {"position": "before-queue"},
        {"position": "front", "trusted_clients": "192.0.2.1"},
        {"position": "front", "pass_client": "proxy", "proxy_protocol_from": "127.0.0.1"},
    )
]
# Bytes from 0xF0 up stand for these, so that a small mutation makes a whole command.
PHRASES = [
    *b"EHLO a|LHLO a|HELO b|MAIL FROM:<a>|RCPT TO:<b>|DATA|RSET|QUIT|XFORWARD ADDR=::1".split(b"|"),
    *b"XCLIENT ADDR=192.0.2.7|PROXY TCP4 127.0.0.1 192.0.2.2 1 2|.|X-Spam: a|Received: a".split(
        b"|"
    ),
    b"",
    b"a" * 200,
]
FAULTS = [None, b"421 Bye", b"450 No", b"550 No", b"354 More", b"nonsense", b"250 A\r\n250 B"]
VERBS = re.compile(
    rb"(?:[EL]HLO|HELO|MAIL|RCPT|XFORWARD|XCLIENT|PROXY) |(?:DATA|RSET|QUIT)\Z", re.I
)


class Wire(asyncio.Transport):
    def __init__(self, protocol):
        super().__init__({"peername": ("127.0.0.1", 1), "sockname": ("127.0.0.1", 2)})
        self.protocol, self.written, self.is_closed = protocol, b"", False
        protocol.connection_made(self)

    def write(self, data):
        self.written += data

    def deliver(self, data):
        if not self.is_closed:
            self.protocol.data_received(data)

    def close(self):
        if not self.is_closed:
            self.is_closed = True
            LOOP.call_soon(self.protocol.connection_lost, None)

    def is_closing(self):
        return self.is_closed

    def get_write_buffer_size(self):
        return 0

    def pause_reading(self):
        pass

    abort, resume_reading = close, pause_reading


class NextServer(Wire):
    """It numbers the messages that it takes, and notes each breach of the promises."""

    def __init__(self, protocol, run):
        super().__init__(protocol)
        self.run, self.message, self.recipients, self.knows_client = run, None, 0, False
        self.answer(b"220 next")

    def write(self, data):
        *lines, rest = data.split(b"\r\n")
        if rest or re.search(rb"[\r\n]", b"".join(lines)):
            self.run.breaches.append(data)
        for line in lines:
            (self.obey if self.message is None else self.take)(line)

    def take(self, line):
        if line != b".":
            self.message.append(line)
            return
        if self.message[0] != b"X-Ours: 1":
            self.run.breaches.append(self.message)
        self.message = None
        for _ in range(self.recipients if self.run.settings.protocol == "lmtp" else 1):
            self.run.queued += 1
            self.answer(b"250 Queued as %d" % self.run.queued)

    def obey(self, line):
        verb = line[:4].upper()
        self.knows_client |= verb in (b"XCLI", b"PROX")
        is_unknown = self.run.settings.position == "front" and not self.knows_client
        if not VERBS.match(line) or (verb == b"MAIL" and is_unknown):
            self.run.breaches.append(line)
        if verb == b"DATA":
            self.message = [] if self.answer(b"354 Go on") else None
        elif verb in (b"EHLO", b"LHLO"):
            self.answer(b"250-next\r\n250-PIPELINING\r\n250-XFORWARD ADDR\r\n250 XCLIENT ADDR")
        elif verb != b"PROX" and self.answer(b"250 Ok"):
            self.recipients = {b"MAIL": 0, b"RCPT": self.recipients + 1}.get(verb, self.recipients)

    def answer(self, reply):
        """Whether it was given, and not the planned fault."""
        run = self.run
        run.replies += 1
        if run.replies not in run.faults:
            LOOP.call_soon(self.deliver, reply + b"\r\n")
            return True
        LOOP.call_soon(self.deliver, (run.fault or b"") + b"\r\n" * bool(run.fault))
        if run.fault not in (b"450 No", b"550 No"):
            LOOP.call_soon(self.close)
            self.write = lambda _data: None
            self.obey = self.take = self.write
        return False


class Run(logging.Handler):
    """One input's world: the daemon's service, and the log that must stay free of errors."""

    def __init__(self, plan):
        super().__init__(logging.ERROR)
        self.settings, self.refuses = SETUPS[plan[0] % len(SETUPS)], plan[1] == 1
        self.tag = "[SPAM]" if plan[1] == 2 else None
        self.block, self.faults, self.fault = (
            plan[2] or 1000,
            plan[3:5],
            FAULTS[plan[5] % len(FAULTS)],
        )
        self.replies = self.queued = 0
        self.breaches = []

    def emit(self, record):
        self.breaches.append(self.format(record))

    async def filter(self, _raw, _envelope):
        return Filtered([("X-Ours", "1")], 0, refuse=self.refuses, tag=self.tag)

    def report(self, _what):
        pass

    report_relay_fault = report

    async def play(self, data):
        limits = Limits(*[getattr(self.settings, name) for name in Limits.__annotations__])
        site, new_session = Site(self, limits, OCCUPANCY, set()), proxy_sessions(self.settings)
        # The second client may get the first one's connection to the next server.
        for _ in range(2):
            queued, client = self.queued, Wire(new_session(site))
            for start, end in pairwise([*range(0, len(data), self.block)[:MOST_BLOCKS], None]):
                client.deliver(data[start:end])
                await asyncio.sleep(0)
                if client.is_closed:
                    break
            client.protocol.eof_received()
            for _ in range(100 + 10 * len(data)):
                await asyncio.sleep(0)
                if not site.sessions:
                    break
            assert not site.sessions, "the session hangs"
            assert re.fullmatch(rb"(?:[2-5]\d\d[ -][^\r\n]*\r\n)*", client.written)
            told = [int(number) for number in re.findall(rb"Queued as (\d+)", client.written)]
            assert told == sorted(set(told) & set(range(queued + 1, self.queued + 1)))
        assert not self.breaches, self.breaches
        assert OCCUPANCY.add_bytes(0) == OCCUPANCY.add_connections(0) == 0


class Loop(uvloop.Loop):
    async def create_connection(self, protocol, _host, _port):
        NextServer(protocol(), self.current)


LOOP, OCCUPANCY = Loop(), Occupancy(1)


def fuzz_one(data):
    LOOP.current = run = Run(data[:6].ljust(6, b"\0"))
    logging.root.handlers = [run]
    spoken = re.sub(rb"[\xf0-\xff]", lambda byte: PHRASES[byte[0][0] - 0xF0] + b"\r\n", data[6:])
    LOOP.run_until_complete(run.play(spoken))


def seeds():
    mail = b"\xf8\xf3\xf4\xf4\xf5\xfcSubject: a\r\n\r\n..\n.\r\xfe\xfb"
    version_2 = b"\r\n\r\n\0\r\nQUIT\n\x21\x11\0\x0c" + bytes(range(12))
    openings = enumerate([b"\xf0", b"\xf1", b"\xf2", b"\xf9\xf0", b"\xfa\xf9\xf0"])
    return [
        bytes([setup, 0, 0, fault, 0, fault]) + opening + mail * 2 + b"\xf7"
        for setup, opening in [*openings, (4, version_2 + b"\xf0")]
        for fault in (0, 4, 8, 9)
    ]
