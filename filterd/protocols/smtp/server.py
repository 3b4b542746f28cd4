"""The client's side of the proxy, and the only file that knows aiosmtpd's insides.

aiosmtpd is built to receive, not to relay. Its command loop stays. Its commands go, since they
rewrite addresses, refuse long lines and unknown parameters, and answer a fault with a 500.
"""

import asyncio
import logging
import re
import sys
import time
from collections import defaultdict
from contextlib import suppress
from functools import partial
from typing import NoReturn

from aiosmtpd.smtp import SMTP

from filterd.protocols.filtering import Service
from filterd.protocols.smtp.conversation import Conversation, ProxyOptions
from filterd.protocols.smtp.data import DataReader
from filterd.protocols.smtp.relay import RelayError
from filterd.protocols.smtp.replies import Reply

log = logging.getLogger(__name__)
logging.getLogger("mail.log").disabled = True

# Not the host's name: Postfix warns of a loop when it is greeted with its own.
SERVER_NAME = "filterd.localhost"
MAX_COMMAND_BYTES = 8192

_UNAVAILABLE = b"4.4.1 The next server is unavailable, try again later"
_CONTROL_CHARACTER = re.compile(rb"[\x00-\x08\x0a-\x1f]")


class ProxySession(SMTP):
    # This is the stream's limit, and so also how much is buffered before reading pauses.
    line_length_limit = 128 * 1024
    command_size_limit = MAX_COMMAND_BYTES

    def __init__(
        self, options: ProxyOptions, service: Service, sessions: set["ProxySession"]
    ) -> None:
        self.command_size_limits = defaultdict(lambda: MAX_COMMAND_BYTES)
        # Without a host name, aiosmtpd asks DNS for one on every connection.
        super().__init__(
            None,
            hostname=SERVER_NAME,
            ident="ESMTP",
            enable_SMTPUTF8=True,
            loop=asyncio.get_running_loop(),
        )
        self._smtp_methods = {
            "EHLO": partial(self._hello, extended=True),
            "HELO": partial(self._hello, extended=False),
            "XFORWARD": partial(self._pass_on, b"XFORWARD"),
            "MAIL": partial(self._pass_on, b"MAIL"),
            "RCPT": partial(self._pass_on, b"RCPT"),
            "DATA": self._data,
            "RSET": self._reset,
            "NOOP": self.smtp_NOOP,
            "VRFY": self._verify,
            "QUIT": self._quit,
        }
        self._options, self._service, self._sessions = options, service, sessions
        self._conversation: Conversation | None = None
        self._client = ""
        self._last_active = 0.0
        self._is_turned_away = False
        self._is_stopping = False

    def stop(self) -> None:
        """Hang up now, or after the message that is on its way."""
        self._is_stopping = True
        if not (self._conversation and self._conversation.in_transaction):
            self._hang_up(b"421 4.3.2 Shutting down, try again later")

    async def _hello(self, argument: str | None, extended: bool) -> None:
        name = _as_sent(argument)
        if self._is_turned_away:
            self._leave(b"421 " + _UNAVAILABLE)
        if not name:
            return await self.push(b"501 5.5.4 Syntax: EHLO hostname")
        if self._conversation:
            self._conversation.close()
        self._conversation = Conversation(self._options, self._service, self._client, name)
        try:
            await self._conversation.open()
        except RelayError as error:
            # Never accept the HELO that follows: without SMTPUTF8, the client might bounce mail.
            self._service.report_relay_fault(str(error))
            self._conversation, self._is_turned_away = None, True
            return await self.push(b"451 " + _UNAVAILABLE)
        *lines, last = [SERVER_NAME.encode(), *(self._conversation.extensions if extended else [])]
        return await self.push(b"".join(b"250-%s\r\n" % line for line in lines) + b"250 " + last)

    async def _pass_on(self, verb: bytes, argument: str | None) -> None:
        if not self._conversation:
            await self._refuse_without_hello()
        elif (sent := _as_sent(argument)) is None:
            await self.push(b"451 4.5.2 A CR or NUL in a command cannot be passed on")
        else:
            await self._answer(await self._conversation.pass_on(verb, sent))

    async def _data(self, argument: str | None) -> None:
        conversation = self._conversation
        if not conversation:
            return await self._refuse_without_hello()
        if not conversation.in_transaction:
            return await self.push(b"503 5.5.1 Send MAIL and RCPT first")
        if not conversation.recipients:
            return await self.push(b"554 5.5.1 No valid recipients")
        if argument:
            return await self.push(b"501 5.5.4 Syntax: DATA")
        await self.push(b"354 End data with <CR><LF>.<CR><LF>")
        data = DataReader(self._options.max_message_bytes)
        while (following := data.feed(await self._read_block())) is None:
            await conversation.keep_awake()
        # Pipelined commands go back to the command loop.
        self._reader._buffer[:0] = following  # type: ignore[attr-defined]
        return await self._answer(await conversation.deliver(data))

    async def _reset(self, _argument: str | None) -> None:
        if self._conversation:
            await self._conversation.reset()
        await self.push(b"250 2.0.0 Ok")

    async def _verify(self, _argument: str | None) -> None:
        await self.push(b"252 2.0.0 Send mail to find out")

    async def _quit(self, _argument: str | None) -> None:
        self._leave(b"221 2.0.0 Bye")

    async def _refuse_without_hello(self) -> None:
        if self._is_turned_away:
            self._leave(b"421 " + _UNAVAILABLE)
        await self.push(b"503 5.5.1 Send EHLO first")

    async def _answer(self, reply: Reply) -> None:
        if reply.code == 421:
            self._leave(bytes(reply))
        await self.push(bytes(reply))

    async def _read_block(self) -> bytes:
        block = await self._reader.read(sys.maxsize)
        if not block:
            raise EOFError
        self._reset_timeout()
        return block

    def _leave(self, farewell: bytes) -> NoReturn:
        """Hang up from inside the command loop, which would go on with pipelined commands."""
        self._hang_up(farewell)
        raise asyncio.CancelledError

    def _hang_up(self, farewell: bytes = b"") -> None:
        if self.transport and not self.transport.is_closing():
            if farewell:
                self._writer.write(farewell + b"\r\n")
            self.transport.close()
        if self._conversation:
            self._conversation.close()
        if self._handler_coroutine:
            self._handler_coroutine.cancel()

    # What follows overrides aiosmtpd.

    def __dir__(self) -> list[str]:
        # It would search all our attributes for commands and logins, on every connection.
        return []

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        peer = transport.get_extra_info("peername")
        self._client = peer[0] if peer else ""
        self._sessions.add(self)
        self._timeout_cb()

    def connection_lost(self, error: Exception | None) -> None:
        self._sessions.discard(self)
        if self._conversation:
            self._conversation.close()
        super().connection_lost(error)

    def eof_received(self) -> bool:
        # A client that has only closed its sending side still waits for our replies.
        self._reader.feed_eof()
        return True

    async def _handle_client(self) -> None:
        if not self._client or self._client not in self._options.trusted_clients:
            log.warning("turned away %s: it is not in trusted_clients", self._client)
            self._leave(b"421 4.7.1 Your address is not in filterd's trusted_clients")
        with suppress(OSError):
            await super()._handle_client()

    async def push(self, status: str | bytes) -> None:
        if not self.transport or self.transport.is_closing():
            raise asyncio.CancelledError
        if status == "500 Command line too long" and self._options.after_queue:
            status = b"451 4.5.2 Command line too long"
        # aiosmtpd quotes an unknown command in its reply.
        line = _CONTROL_CHARACTER.sub(b"?", status.encode()) if isinstance(status, str) else status
        self._writer.write(line + b"\r\n")
        self._reset_timeout()
        if self._is_stopping:
            self.stop()
        await self._writer.drain()

    async def handle_exception(self, error: Exception) -> str:
        if isinstance(error, RelayError):
            self._service.report_relay_fault(str(error))
            self._hang_up(b"421 " + _UNAVAILABLE)
        elif isinstance(error, EOFError | OSError):
            self._hang_up()
        else:
            log.error("a fault in the SMTP session", exc_info=error)
            self._hang_up(b"421 4.3.0 A fault in the filter, try again later")
        return ""

    def _reset_timeout(self, duration: float | None = None) -> None:
        # Cheaper than a new timer for each command and block.
        self._last_active = time.monotonic()

    def _timeout_cb(self) -> None:
        left = self._last_active + self._options.idle_timeout - time.monotonic()
        if left > 0:
            self._timeout_handle = self.loop.call_later(left, self._timeout_cb)
            return
        self._hang_up(b"421 4.4.2 Idle for too long")
        if self.transport:
            self._writer.transport.abort()  # It may never read what is still unsent.


def _as_sent(argument: str | None) -> bytes | None:
    """The argument's own bytes, or None if a server might see the line end among them."""
    sent = (argument or "").encode(errors="surrogateescape")
    return None if b"\r" in sent or b"\0" in sent else sent
