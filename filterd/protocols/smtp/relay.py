"""The client that talks to the next server. It sends bytes as given, and never sends twice."""

import asyncio
import os
import time
from typing import cast

from filterd.protocols.addresses import Address
from filterd.protocols.smtp.replies import Reply, parse_reply

# Servers wait five minutes for a command (RFC 5321, 4.5.3.2.7).
KEEP_AWAKE_SECONDS = 60.0


class RelayError(Exception):
    """The next server is gone, silent or not making sense. The connection is closed."""


class Relay(asyncio.Protocol):
    """One connection, one command at a time. Both event loops set TCP_NODELAY themselves."""

    _transport: asyncio.Transport

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._loop = asyncio.get_running_loop()
        self._received = b""
        self._waiter: asyncio.Future[Reply] = self._loop.create_future()
        self._last_sent = time.monotonic()
        self.is_open = False

    async def open(self, address: Address, name: bytes) -> Reply:
        """Connect and greet. Return the reply to EHLO or, from an old server, to HELO."""
        try:
            async with asyncio.timeout(self._timeout):
                await self._loop.create_connection(lambda: self, address.host, address.port)
        except OSError as error:
            known = error.errno and error.errno > 0
            cause = os.strerror(error.errno or 0) if known else str(error) or "timed out"
            raise RelayError(f"cannot be reached: {cause}") from None
        reply = await self._reply()
        if reply.is_positive:
            reply = await self.command(b"EHLO " + name)
            if reply.code >= 500:
                reply = await self.command(b"HELO " + name)
        if not reply.is_positive:
            raise self._fail(f"turned us away: {reply}")
        return reply

    async def command(self, line: bytes) -> Reply:
        return await self._conclusive(line + b"\r\n")

    async def send_message(self, data: bytes) -> Reply:
        """Send DATA and `data`, which ends with the dot. Return the reply that settles it."""
        reply = await self._exchange(b"DATA\r\n")
        if reply.code >= 400:
            self.close()  # Its transaction is still open.
            return reply
        if reply.code != 354:
            raise self._fail(f"answered DATA with {reply}")
        return await self._conclusive(data)

    async def keep_awake(self) -> None:
        if time.monotonic() - self._last_sent > KEEP_AWAKE_SECONDS:
            await self.command(b"NOOP")

    def close(self) -> None:
        if self.is_open and self._waiter.done() and not self._waiter.cancelled():
            self.is_open = False
            self._transport.write(b"QUIT\r\n")
            self._transport.close()
        else:
            self._waiter.cancel()
            self._fail("was left before it had answered")

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self.is_open = True

    def data_received(self, data: bytes) -> None:
        if self._waiter.done():
            self._fail("spoke out of turn")
            return
        self._received += data
        try:
            parsed = parse_reply(self._received)
        except ValueError as error:
            self._fail(f"sent {error}")
            return
        if not parsed:
            return
        (reply, surplus), self._received = parsed, b""
        is_early = self._transport.get_write_buffer_size() > 0
        if not (is_early and reply.is_positive):
            self._waiter.set_result(reply)
        if is_early or surplus:
            self._fail("spoke out of turn")

    def eof_received(self) -> None:
        self._fail("hung up")

    def connection_lost(self, error: Exception | None) -> None:
        self._fail("hung up")

    async def _conclusive(self, data: bytes) -> Reply:
        reply = await self._exchange(data)
        if 300 <= reply.code < 400:
            raise self._fail(f"asked for more: {reply}")
        return reply

    async def _exchange(self, data: bytes) -> Reply:
        if not self.is_open:
            raise RelayError("hung up")
        self._waiter = self._loop.create_future()
        self._last_sent = time.monotonic()
        self._transport.write(data)
        return await self._reply()

    async def _reply(self) -> Reply:
        timer = self._loop.call_later(self._timeout, self._fail, "did not answer in time")
        try:
            return await self._waiter
        finally:
            timer.cancel()

    def _fail(self, cause: str) -> RelayError:
        error = RelayError(cause)
        if self.is_open:
            self.is_open = False
            # Unsent data goes too. Without the final dot, the server drops what it has read.
            self._transport.abort()
            if not self._waiter.done():
                self._waiter.set_exception(error)
        return error
