"""The client's side of the proxy: the commands of SMTP (RFC 5321) and LMTP (RFC 2033)."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable

from filterd.protocols.session import Ending, Session, Site
from filterd.protocols.smtp.conversation import Conversation
from filterd.protocols.smtp.data import DataReader
from filterd.protocols.smtp.delivery import deliver, too_large
from filterd.protocols.smtp.options import SIGNATURE, ProxyOptions
from filterd.protocols.smtp.origin import XCLIENT_ATTRIBUTES, Origin, parse_proxy_header
from filterd.protocols.smtp.pool import Pool
from filterd.protocols.smtp.relay import RelayError
from filterd.protocols.smtp.replies import Reply

log = logging.getLogger(__name__)

MAX_SKIPPED_BYTES = 4 * 1024 * 1024
MAX_SENT_AHEAD = 50

_CR, _NUL = b"\r\0"
_OK = b"250 2.0.0 Ok"
_UNKNOWN = b"500 5.5.2 Command not recognised"
_NOT_TRUSTED = b"550 5.7.0 Your address is not in filterd's trusted_clients"
_UNAVAILABLE = b"4.4.1 The next server is unavailable, try again later"
_FAREWELLS: dict[Ending, bytes] = {
    "trusted_clients": b"4.7.1 Your address is not in filterd's trusted_clients",
    "max_connections": b"4.3.2 filterd's max_connections is reached, try again later",
    "max_connections_per_client": b"4.7.0 You are over filterd's max_connections_per_client",
    "max_memory_bytes": b"4.3.1 filterd's max_memory_bytes is reached, try again later",
    "idle_timeout": b"4.4.2 Idle for too long",
    "session_timeout": b"4.4.2 Connected for longer than filterd's session_timeout",
    "stop": b"4.3.2 Shutting down, try again later",
    "fault": b"4.3.0 A fault in the filter, try again later",
}
# Short enough for the lowest max_command_bytes.
_LINES = rb"(?i)(?:(?:%s)[^\r\n\0]{1,500}\r\n){1,%d}"
_RCPT_LINES = re.compile(_LINES % (b"RCPT TO:", MAX_SENT_AHEAD))
_ENVELOPE_LINES = re.compile(_LINES % (b"XFORWARD |MAIL FROM:|RCPT TO:", MAX_SENT_AHEAD))
_SIZE = re.compile(rb">.* SIZE=(\d{1,20})\b", re.IGNORECASE)
_OTHER_PROTOCOL = re.compile(rb"(?:GET|POST|PUT|CONNECT|OPTIONS)\Z|[\w-]+:")


class ProxySession(Session):
    def __init__(self, options: ProxyOptions, pool: Pool, site: Site) -> None:
        super().__init__(site)
        self._options, self._pool = options, pool
        self._origin: Origin | None = None
        self._conversation = Conversation(options, pool, None)
        self._unsent = b""
        # Since the last message.
        self._errors = 0
        self._verbs_used: set[bytes] = set()
        self._greeted_with = b""
        self._is_anonymous = self._is_turned_away = self._is_leaving = False

    @property
    def _is_trusted(self) -> bool:
        return not self._is_anonymous and self.client in self.limits.trusted_clients

    def farewell(self, ending: Ending) -> bytes:
        return b"421 %s\r\n" % _FAREWELLS[ending]

    async def admit(self) -> Ending | None:
        options = self._options
        if options.proxy_protocol_from and self.client in options.proxy_protocol_from:
            await self._read_proxy_header()
            if self._is_anonymous:
                return None
        elif options.pass_client:
            names = map(self.transport.get_extra_info, ("peername", "sockname"))
            self._become(Origin.of(*names))
        return self.count_client() if options.position == "front" else await super().admit()

    async def converse(self) -> None:
        try:
            self._say(self._greeting())
            while not self._is_leaving:
                # Replies to pipelined commands go together, but never wait for the next server.
                received = self.received
                if not (received and (self._conversation.has_reply or received[:6] == b"DATA\r\n")):
                    self._flush()
                self._say(await self._obey_next_command())
                self.is_busy = self._conversation.sender is not None
        except RelayError as error:
            self.service.report_relay_fault(str(error))
            self._say(b"421 " + _UNAVAILABLE)
        finally:
            self._conversation.close()
        await self.send(self._unsent)

    def tick(self, now: float) -> None:
        super().tick(now)
        self._conversation.rest(now)

    async def _obey_next_command(self) -> bytes:
        if self._errors >= self._options.max_errors:
            log.warning("hung up on %s because of max_errors", self.client)
            return b"421 4.7.0 Too many wrong or useless commands for filterd's max_errors"
        self._errors += 1  # Until the command proves useful.
        limit = self._options.max_command_bytes
        while self.is_congested or not (end := self.received.find(b"\n", 0, limit) + 1):
            if len(self.received) >= limit and not self.is_congested:
                return await self._skip_long_line()
            await self.receive_more()
        line = bytes(self.received[:end]).strip(b" \t\r\n")
        del self.received[:end]
        if _CR in line or _NUL in line:
            return b"451 4.5.2 A CR or NUL in a command cannot be passed on"
        verb, *rest = line.split(None, 1) or [b""]
        verb = verb.upper()
        if self._is_turned_away and verb != b"QUIT":
            return b"421 " + _UNAVAILABLE
        if not (command := _COMMANDS.get(verb)):
            # A web page can make a browser post commands to a loopback port.
            return b"221 2.7.0 That is not SMTP" if _OTHER_PROTOCOL.match(verb) else _UNKNOWN
        is_first = verb not in self._verbs_used
        self._verbs_used.add(verb)
        reply = await command(self, verb, rest[0] if rest else b"")
        is_useful = (is_first and reply < b"4") or (
            verb == b"RCPT" and self._conversation.in_transaction
        )
        if self._errors and is_useful:
            self._errors -= 1
        return reply

    async def _hello(self, verb: bytes, name: bytes) -> bytes:
        options = self._options
        if (verb == b"LHLO") != (options.protocol == "lmtp"):
            return b"500 5.5.1 This is an %s server" % options.protocol.upper().encode()
        if not name:
            return b"501 5.5.4 Syntax: %s hostname" % verb
        try:
            offers = [] if self._is_anonymous else await self._conversation.hello(name)
        except RelayError as error:
            if options.position == "front":
                raise
            # Never accept the HELO that follows: without SMTPUTF8, the client might bounce mail.
            self.service.report_relay_fault(str(error))
            self._is_turned_away = True
            return b"451 " + _UNAVAILABLE
        self._greeted_with = verb
        *lines, last = [options.hostname, *([] if verb == b"HELO" else self._with_ours(offers))]
        return b"".join([b"250-%s\r\n" % line for line in lines]) + b"250 " + last

    def _with_ours(self, offers: list[bytes]) -> list[bytes]:
        if not self._is_trusted:
            offers = [offer for offer in offers if not offer.startswith(b"XFORWARD")]
        elif self._origin and self._options.pass_client:
            offers = [*offers, b"XCLIENT " + XCLIENT_ATTRIBUTES]
        return [*offers, b"STARTTLS"] if self._options.tls and not self.is_encrypted else offers

    async def _pass_on(self, verb: bytes, argument: bytes) -> bytes:
        options, conversation = self._options, self._conversation
        if self._is_anonymous:
            return b"421 4.7.0 The balancer did not give your address"
        # Whether mail may come without a greeting is the next server's affair, where it can tell.
        if not self._greeted_with and (
            options.protocol == "lmtp" or options.pass_client == "proxy" or options.relay_tls
        ):
            return b"503 5.5.1 Send a greeting first"
        if verb == b"RCPT":
            if len(conversation.recipients) >= options.max_recipients:
                await asyncio.sleep(0)  # There may be no end to them.
                return b"452 4.5.3 More recipients than filterd's max_recipients"
        elif verb == b"XFORWARD" and not self._is_trusted:
            return _NOT_TRUSTED
        elif options.position == "front" and _declared_size(argument) > options.max_message_bytes:
            return too_large(options)
        self.is_busy = True
        following = self._sure_to_follow() if self.received else b""
        return (await conversation.pass_on(verb, argument, following)).text

    def _sure_to_follow(self) -> bytes:
        """Pipelined commands that nothing here can refuse. In front, that leaves only RCPT."""
        conversation = self._conversation
        if not conversation.may_send_ahead or self._greeted_with == b"HELO":
            return b""
        has_room = len(conversation.recipients) + MAX_SENT_AHEAD < self._options.max_recipients
        lines = _RCPT_LINES if self._options.position == "front" else _ENVELOPE_LINES
        found = has_room and lines.match(self.received)
        return bytes(found[0]) if found else b""

    async def _data(self, _verb: bytes, argument: bytes) -> bytes:
        options, conversation = self._options, self._conversation
        if not conversation.in_transaction:
            return b"503 5.5.1 Send MAIL and RCPT first"
        if not conversation.recipients:
            return b"%d 5.5.1 No valid recipients" % (503 if options.protocol == "lmtp" else 554)
        if argument:
            return b"501 5.5.4 Syntax: DATA"
        self._say(b"354 End data with <CR><LF>.<CR><LF>")
        self._flush()
        data = DataReader(options.max_message_bytes, self.hold)
        while (following := data.feed(await self.read_block())) is None:
            if data.is_dropped:
                self.release()
            await conversation.keep_awake()
        self.received[:0] = following
        await deliver(data, conversation, options, self.site, self.client, self._answer)
        self.release()
        self._errors, self._verbs_used = 0, set()
        return b""

    async def _reset(self, _verb: bytes, argument: bytes) -> bytes:
        if argument:
            return b"501 5.5.4 Syntax: RSET"
        await self._conversation.reset()
        return _OK

    async def _start_tls(self, _verb: bytes, argument: bytes) -> bytes:
        if not self._options.tls:
            return b"502 5.5.1 STARTTLS is not offered"
        if argument:
            return b"501 5.5.4 Syntax: STARTTLS"
        if self.is_encrypted or self._conversation.in_transaction:
            return b"503 5.5.1 It is too late for STARTTLS"
        await self._conversation.forget_hello()
        self._greeted_with = b""
        await self.start_tls(self._options.tls.context(), b"220 2.0.0 Ready to start TLS\r\n")
        return b""

    async def _xclient(self, _verb: bytes, argument: bytes) -> bytes:
        if not (self._origin and self._options.pass_client):
            return _UNKNOWN
        if not self._is_trusted:
            return _NOT_TRUSTED
        if self._conversation.in_transaction:
            return b"503 5.5.1 It is too late for XCLIENT"
        try:
            self._become(self._origin.after_xclient(argument))
        except ValueError:
            return b"501 5.5.4 Syntax: XCLIENT ADDR=address"
        return self._greeting()

    async def _say_the_usual(self, verb: bytes, argument: bytes) -> bytes:
        if verb == b"VRFY":
            return b"252 2.0.0 Send mail to find out" if argument else b"501 5.5.4 Give an address"
        return _OK if verb == b"NOOP" else b"221 2.0.0 Bye"

    async def _skip_long_line(self) -> bytes:
        status = b"500 5.5.2" if self._options.may_refuse else b"451 4.5.2"
        self._say(status + b" Command longer than filterd's max_command_bytes")
        self._flush()
        skipped = 0
        while (end := self.received.find(b"\n")) < 0:
            skipped += len(await self.read_block())
            if skipped > MAX_SKIPPED_BYTES:
                return b"421 4.5.2 That command has no end"
            await self.receive_more()
        del self.received[: end + 1]
        return b""

    async def _read_proxy_header(self) -> None:
        try:
            while not (header := parse_proxy_header(self.received)):
                await self.receive_more()
        except ValueError:
            log.warning("hung up on %s: it sent no valid PROXY header", self.client)
            await self.send(b"421 4.5.0 Your address must send a PROXY header first\r\n")
            raise EOFError from None
        origin, length = header
        del self.received[:length]
        # The balancer's own address will do for a health check, but the next server may trust it.
        self._is_anonymous = origin is None
        if origin:
            self._become(origin)

    def _become(self, origin: Origin) -> None:
        self._conversation.close()
        self._origin, self.client, self._greeted_with = origin, str(origin.address), b""
        self._conversation = Conversation(self._options, self._pool, origin)

    def _greeting(self) -> bytes:
        kind = b"LMTP" if self._options.protocol == "lmtp" else b"ESMTP"
        return b"220 %s %s %s" % (self._options.hostname, kind, SIGNATURE)

    def _say(self, reply: bytes) -> None:
        if reply:
            self._unsent += reply + b"\r\n"
            self._is_leaving = self._is_leaving or reply.startswith((b"221", b"421"))

    def _answer(self, reply: Reply) -> None:
        """At once: a reply that is lost after the dot makes a duplicate."""
        self._is_leaving = self._is_leaving or reply.code == 421
        if not self.transport.is_closing():
            self.transport.write(reply.text + b"\r\n")

    def _flush(self) -> None:
        if self._unsent:
            self.write(self._unsent)
            self._unsent = b""


def _declared_size(argument: bytes) -> int:
    found = _SIZE.match(argument, max(argument.find(b">"), 0))
    return int(found[1]) if found else 0


_COMMANDS: dict[bytes, Callable[[ProxySession, bytes, bytes], Awaitable[bytes]]] = {
    **dict.fromkeys([b"EHLO", b"HELO", b"LHLO"], ProxySession._hello),
    **dict.fromkeys([b"XFORWARD", b"MAIL", b"RCPT"], ProxySession._pass_on),
    **dict.fromkeys([b"NOOP", b"VRFY", b"QUIT"], ProxySession._say_the_usual),
    b"DATA": ProxySession._data,
    b"RSET": ProxySession._reset,
    b"STARTTLS": ProxySession._start_tls,
    b"XCLIENT": ProxySession._xclient,
}
