"""One client's envelope, as the next server hears it.

Commands and replies pass unchanged, and a RelayError from here becomes a 4xx. A connection is
replaced only outside a transaction, so nothing that the next server took is ever sent twice.
"""

import re
from collections.abc import Awaitable
from contextlib import suppress

from filterd.protocols.smtp.greeting import greet, open_relay
from filterd.protocols.smtp.options import ProxyOptions
from filterd.protocols.smtp.origin import Origin
from filterd.protocols.smtp.pool import MESSAGES_WHEN_SHARED, Pool
from filterd.protocols.smtp.relay import Relay, RelayError, RelayTimeoutError
from filterd.protocols.smtp.replies import Reply

# Servers have few processes, and a client that only sits there must not keep one.
REST_SECONDS = 5.0

_PATH = re.compile(rb'[^<]*+<((?:"(?:[^"\\]|\\.)*")?[^>]*+)>')
_LONGEST_ADDRESS = 320


class Conversation:
    def __init__(self, options: ProxyOptions, pool: Pool, origin: Origin | None) -> None:
        self._options, self._pool, self._origin = options, pool, origin
        self._relay: Relay | None = None
        self._is_borrowed = False
        self._name = b""
        self._forwarded: list[bytes] = []
        self._sent_ahead = 0
        self._offers: list[bytes] | None = None
        self.sender: str | None = None
        self.recipients: list[str] = []

    @property
    def in_transaction(self) -> bool:
        return self.sender is not None

    @property
    def relay(self) -> Relay:
        if not self._relay:
            raise RelayError("hung up")
        return self._relay

    @property
    def has_reply(self) -> bool:
        """Whether the client's next command is answered already."""
        return bool(self._relay and self._relay.has_reply)

    async def hello(self, name: bytes) -> list[bytes]:
        """Start afresh under this name. Return the extensions to offer."""
        self.end_transaction()
        self._name, self._offers = name, None
        if not self._relay:
            self._relay, self._is_borrowed = self._pool.take(), True
        if self._relay and not (self._relay.is_settled and self._relay.name == name):
            with suppress(RelayError):
                await greet(self._relay, self._options, name)
        if not (self._relay and self._relay.is_open):
            await self._reconnect()
        self._offers = self.relay.offers
        return self._offers

    async def forget_hello(self) -> None:
        await self.reset()
        self._name, self._offers = b"", None

    async def pass_on(self, verb: bytes, argument: bytes, following: bytes = b"") -> Reply:
        """`following` are lines that are sure to be passed on next. They may go at once."""
        line = b"%s %s\r\n" % (verb, argument)
        ask = self._ask_on_any_connection if self.sender is None else self._ask
        reply = await ask(line, following)
        if not reply.is_positive:
            return reply
        if verb == b"MAIL":
            self.sender, self.recipients = _address(argument), []
        elif verb == b"XFORWARD":
            self._forwarded.append(line)
        elif self.sender is not None:
            self.recipients.append(_address(argument))
        return reply

    @property
    def may_send_ahead(self) -> bool:
        return not self._sent_ahead and b"PIPELINING" in (self._offers or ())

    async def reset(self) -> None:
        self.end_transaction()
        if self._relay and not self._relay.is_settled:
            # If this fails nothing is lost: the next command gets a new connection.
            with suppress(RelayError):
                if not (await self._relay.command(b"RSET")).is_positive:
                    self._relay.close()

    def end_transaction(self) -> None:
        self.sender, self.recipients, self._forwarded = None, [], []

    async def keep_awake(self) -> None:
        # A fault shows when the message is sent. Until then the client is not listening.
        with suppress(RelayError):
            await self.relay.keep_awake()

    def rest(self, now: float) -> None:
        relay = self._relay
        if relay and now - relay.last_used > REST_SECONDS and relay.is_idle and self.sender is None:
            self.close()

    def close(self) -> None:
        if self._relay:
            self._pool.give(self._relay)
        self._relay = None

    async def _ask_on_any_connection(self, line: bytes, following: bytes) -> Reply:
        """What only the connection's past can explain is asked again on a new one."""
        relay = self._relay
        if relay and not (self._is_borrowed and relay.messages >= MESSAGES_WHEN_SHARED):
            was_open = relay.is_open
            try:
                reply = await self._ask(line, following)
            except RelayError as error:
                if was_open and (isinstance(error, RelayTimeoutError) or not relay.messages):
                    raise
            else:
                is_doubtful = not reply.is_positive if self._is_borrowed else reply.code == 421
                if not (is_doubtful and relay.messages):
                    return reply
        await self._reconnect()
        return await self._ask(line, following)

    def _ask(self, line: bytes, following: bytes) -> Awaitable[Reply]:
        relay = self.relay
        if self._sent_ahead:
            self._sent_ahead -= 1
        else:
            self._sent_ahead = following.count(b"\n")
            relay.send(line + following, 1 + self._sent_ahead)
        return relay.reply()

    async def _reconnect(self) -> None:
        if self._relay:
            self._relay.close()
        self._relay, self._is_borrowed, self._sent_ahead = None, False, 0
        relay = self._relay = await open_relay(self._options, self._name, self._origin)
        if self._offers is not None and relay.offers != self._offers:
            raise relay.fail("no longer offers what the client was told")
        for line in self._forwarded:
            if not (reply := await self._ask(line, b"")).is_positive:
                raise relay.fail(f"no longer takes XFORWARD: {reply}")


def _address(argument: bytes) -> str:
    path = _PATH.match(argument)
    address = path[1] if path else argument.partition(b":")[2].strip().partition(b" ")[0]
    return address[-_LONGEST_ADDRESS:].decode(errors="replace")
