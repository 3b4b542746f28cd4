"""A connection to the next server. It sends bytes as given, and pairs each reply with a command."""

import asyncio
import os
import ssl
import time
from collections import deque
from collections.abc import Iterable
from typing import cast

from filterd.protocols.addresses import Address
from filterd.protocols.smtp.options import RelayTls
from filterd.protocols.smtp.replies import Reply, parse_reply

# Servers wait five minutes for a command (RFC 5321, 4.5.3.2.7).
KEEP_AWAKE_SECONDS = 60.0


class RelayError(Exception):
    """The next server is gone, silent or not making sense. The connection is closed."""


class RelayTimeoutError(RelayError):
    pass


class Relay(asyncio.Protocol):
    """Both event loops set TCP_NODELAY themselves."""

    _transport: asyncio.Transport

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._loop = asyncio.get_running_loop()
        self._unparsed = b""
        self._replies: deque[Reply] = deque()
        self._due = 0
        self._waiter: asyncio.Future[None] | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._error = RelayError("hung up")
        self._is_congested = self._is_mid_message = False
        self.is_open = False
        self.last_used = time.monotonic()
        # What the greeting left behind, and what has happened since.
        self.name = b""
        self.extensions: dict[bytes, list[bytes]] = {}
        self.offers: list[bytes] = []
        self.messages = 0
        self.has_refused = False
        # True from the acceptance of a message to the next command.
        self.is_settled = False

    @property
    def is_idle(self) -> bool:
        return not (self._due or self._replies)

    @property
    def has_reply(self) -> bool:
        return bool(self._replies)

    async def connect(self, address: Address, preamble: bytes = b"") -> Reply:
        """Return the server's greeting."""
        self._due = 1
        try:
            async with asyncio.timeout(self._timeout):
                if address.path:
                    await self._loop.create_unix_connection(lambda: self, address.path)
                else:
                    await self._loop.create_connection(lambda: self, address.host, address.port)
        except OSError as error:
            raise self.fail(f"cannot be reached: {_cause(error)}") from None
        if preamble and self.is_open:
            self._transport.write(preamble)
        return await self.reply()

    async def start_tls(self, tls: RelayTls) -> None:
        if not (reply := await self.command(b"STARTTLS")).is_positive or not self.is_open:
            raise self.fail(f"answered STARTTLS with {reply}")
        try:
            secured = await self._loop.start_tls(
                self._transport,
                self,
                tls.context,
                server_hostname=tls.name,
                ssl_handshake_timeout=self._timeout,
            )
        except OSError as error:
            raise self.fail(f"failed at TLS: {_cause(error)}") from None
        self._transport = cast(asyncio.Transport, secured)

    async def command(self, line: bytes) -> Reply:
        self.send(line + b"\r\n")
        return await self.reply()

    def send(self, lines: bytes, count: int = 1) -> None:
        """`count` replies are then due, and must be taken before anything else is sent."""
        if not self.is_open:
            raise self._error
        if self._due or self._replies:
            raise self.fail("has not answered all commands")
        self._due, self.is_settled = count, False
        self._transport.write(lines)

    async def reply(self, may_ask_for_more: bool = False) -> Reply:
        while not self._replies:
            await self._wait()
        reply = self._replies.popleft()
        if reply.code >= 400:
            self.has_refused = True
        elif reply.code >= 300 and not may_ask_for_more:
            raise self.fail(f"asked for more: {reply}")
        return reply

    async def send_message(self, blocks: Iterable[bytes], count: int) -> Reply | None:
        """Send DATA and then the blocks, after which `count` replies are due. Or give a refusal."""
        self.send(b"DATA\r\n")
        reply = await self.reply(may_ask_for_more=True)
        if reply.code >= 400:
            self.close()  # Its transaction is still open.
            return reply
        if reply.code != 354:
            raise self.fail(f"answered DATA with {reply}")
        self._due, self._is_mid_message = count, True
        self.messages += 1
        for block in blocks:
            while self._is_congested and self.is_open:
                await self._wait()
            if not self.is_open:
                break
            self._transport.write(block)
        self._is_mid_message = False
        return None

    async def keep_awake(self) -> None:
        if time.monotonic() - self.last_used > KEEP_AWAKE_SECONDS:
            await self.command(b"NOOP")

    def close(self) -> None:
        if self.is_open and self.is_idle:
            self._mark_closed()
            self._transport.write(b"QUIT\r\n")
            self._transport.close()
        else:
            self.fail("was left before it had answered")

    def fail(self, cause: str, kind: type[RelayError] = RelayError) -> RelayError:
        """Replies that came in good order can still be taken."""
        error = kind(cause)
        if self.is_open:
            self._mark_closed()
            self._error = error
            # Unsent data goes too. Without the final dot, the server drops what it has read.
            self._transport.abort()
            self._wake()
        return error

    def _mark_closed(self) -> None:
        self.is_open = False
        if self._timer:
            self._timer.cancel()

    def _wait(self) -> asyncio.Future[None]:
        if not self.is_open:
            raise self._error
        self.last_used = time.monotonic()
        # One timer that puts itself off costs less than one for each command.
        self._timer = self._timer or self._loop.call_later(self._timeout, self._check_time)
        self._waiter = self._loop.create_future()
        return self._waiter

    def _wake(self) -> None:
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)

    def _check_time(self) -> None:
        self._timer = None
        if self._waiter and not self._waiter.done():
            if (left := self.last_used + self._timeout - time.monotonic()) > 0:
                self._timer = self._loop.call_later(left, self._check_time)
            else:
                self.fail("did not answer in time", RelayTimeoutError)

    # What follows is called by the event loop.

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self.is_open = True

    def data_received(self, data: bytes) -> None:
        data = self._unparsed + data
        is_early = self._is_mid_message or self._transport.get_write_buffer_size()
        try:
            while data and self._due and (parsed := parse_reply(data)):
                reply, data = parsed
                # A server that has not seen all that we sent can refuse it, but not accept it.
                if not (is_early and reply.is_positive):
                    self._replies.append(reply)
                    self._due -= 1
                if is_early:
                    raise ValueError("spoke out of turn")
            if data and not self._due:
                raise ValueError("spoke out of turn")
        except ValueError as error:
            self.fail(str(error))
        self._unparsed = data
        if self._replies:
            self._wake()

    def pause_writing(self) -> None:
        self._is_congested = True

    def resume_writing(self) -> None:
        self._is_congested = False
        self._wake()

    def eof_received(self) -> None:
        self.fail("hung up")

    def connection_lost(self, error: Exception | None) -> None:
        self.fail("hung up")


def _cause(error: OSError) -> str:
    if isinstance(error, ssl.SSLError):
        return str(getattr(error, "verify_message", None) or error.reason)
    return (
        os.strerror(error.errno) if error.errno and error.errno > 0 else str(error) or "timed out"
    )
