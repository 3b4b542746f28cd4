"""The client's side of the proxy."""

from filterd.protocols.session import Ending, LineTooLongError, Session, Site
from filterd.protocols.smtp.conversation import Conversation, ProxyOptions
from filterd.protocols.smtp.data import DataReader
from filterd.protocols.smtp.relay import RelayError
from filterd.protocols.smtp.replies import Reply

# Not the host's name: Postfix warns of a loop when it is greeted with its own.
SERVER_NAME = b"filterd.localhost"
MAX_COMMAND_BYTES = 8192

_UNAVAILABLE = b"4.4.1 The next server is unavailable, try again later"
_FAREWELLS = {
    "trusted_clients": b"4.7.1 Your address is not in filterd's trusted_clients",
    "idle_timeout": b"4.4.2 Idle for too long",
}


class ProxySession(Session):
    def __init__(self, options: ProxyOptions, site: Site) -> None:
        super().__init__(site)
        self._options = options
        self._conversation: Conversation | None = None
        self._is_turned_away = False

    def farewell(self, ending: Ending) -> bytes:
        return b"421 %s\r\n" % _FAREWELLS.get(ending, b"4.3.2 Try again later")

    async def converse(self) -> None:
        reply = b"220 %s ESMTP" % SERVER_NAME
        try:
            while not reply.startswith((b"221", b"421")):
                await self.send(reply + b"\r\n")
                reply = await self._next_command()
                self.is_busy = bool(self._conversation and self._conversation.in_transaction)
        except RelayError as error:
            self.service.report_relay_fault(str(error))
            reply = b"421 " + _UNAVAILABLE
        finally:
            if self._conversation:
                self._conversation.close()
        await self.send(reply + b"\r\n")

    async def _next_command(self) -> bytes:
        try:
            line = await self.read_line(MAX_COMMAND_BYTES)
        except LineTooLongError:
            while b"\n" not in self.received:
                self.received.clear()
                await self.receive_more()
            self.take(self.received.index(b"\n") + 1)
            return b"%d Command line too long" % (451 if self._options.after_queue else 500)
        verb, _, argument = line.rstrip(b"\r\n").partition(b" ")
        verb, conversation = verb.upper(), self._conversation
        if verb == b"QUIT":
            return b"221 2.0.0 Bye"
        if self._is_turned_away:
            return b"421 " + _UNAVAILABLE
        if b"\r" in argument or b"\0" in argument:
            return b"451 4.5.2 A CR or NUL in a command cannot be passed on"
        if verb in (b"EHLO", b"HELO"):
            return await self._hello(argument, verb == b"EHLO")
        if verb == b"RSET" and conversation:
            await conversation.reset()
        if verb in (b"RSET", b"NOOP"):
            return b"250 2.0.0 Ok"
        if verb == b"VRFY":
            return b"252 2.0.0 Send mail to find out"
        if verb not in (b"XFORWARD", b"MAIL", b"RCPT", b"DATA"):
            return b"500 5.5.2 Command not recognised"
        if not conversation:
            return b"503 5.5.1 Send EHLO first"
        if verb != b"DATA":
            return bytes(await conversation.pass_on(verb, argument))
        if not conversation.in_transaction:
            return b"503 5.5.1 Send MAIL and RCPT first"
        if not conversation.recipients:
            return b"554 5.5.1 No valid recipients"
        return bytes(await self._data(conversation))

    async def _hello(self, name: bytes, extended: bool) -> bytes:
        if not name:
            return b"501 5.5.4 Syntax: EHLO hostname"
        if self._conversation:
            self._conversation.close()
        self._conversation = Conversation(self._options, self.service, self.client, name)
        try:
            await self._conversation.open()
        except RelayError as error:
            # Never accept the HELO that follows: without SMTPUTF8, the client might bounce mail.
            self.service.report_relay_fault(str(error))
            self._conversation, self._is_turned_away = None, True
            return b"451 " + _UNAVAILABLE
        *lines, last = [SERVER_NAME, *(self._conversation.extensions if extended else [])]
        return b"".join(b"250-%s\r\n" % line for line in lines) + b"250 " + last

    async def _data(self, conversation: Conversation) -> Reply:
        await self.send(b"354 End data with <CR><LF>.<CR><LF>\r\n")
        data = DataReader(self._options.max_message_bytes)
        while (following := data.feed(await self.read_block())) is None:
            await conversation.keep_awake()
        self.received[:0] = following
        return await conversation.deliver(data)
