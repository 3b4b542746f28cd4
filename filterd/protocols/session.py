"""One client's connection, in any protocol: who may connect, for how long, holding how much."""

import asyncio
import logging
import ssl
import time
from dataclasses import dataclass
from typing import Literal, cast

from msgspec import Struct

from filterd.message.lines import first_empty_line
from filterd.message.stamping import most_replaced
from filterd.protocols.addresses import UNIX_CLIENT, Networks
from filterd.protocols.filtering import Service
from filterd.protocols.occupancy import Occupancy

log = logging.getLogger(__name__)

UNTRUSTED_CONNECTIONS = 50
_BACKLOG_BYTES = 16 * 1024
_SMALL_MESSAGE_BYTES = 1024 * 1024
_LINGER_SECONDS = 5.0
# To remove a field takes about as long as to pass over so many bytes.
_REMOVAL_BYTES = 32

# Why we hang up: a setting's name, or one of the last two.
Ending = Literal[
    "trusted_clients",
    "max_connections",
    "max_connections_per_client",
    "max_memory_bytes",
    "idle_timeout",
    "session_timeout",
    "stop",
    "fault",
]


@dataclass(frozen=True)
class Limits:
    """The settings of the same names."""

    trusted_clients: Networks
    max_message_bytes: int
    max_header_bytes: int
    max_memory_bytes: int
    max_connections: int
    max_connections_per_client: int | None
    idle_timeout: float
    session_timeout: float

    def header_refusal(self, raw: bytes) -> str:
        """Why not to filter, if so. All of a header is searched for forged fields, at a cost."""
        if len(raw) * _REMOVAL_BYTES <= self.max_header_bytes:
            return ""  # However it is made up.
        if (size := first_empty_line(raw)) <= self.max_header_bytes:
            size += _REMOVAL_BYTES * most_replaced(raw[:size])
        if size <= self.max_header_bytes:
            return ""
        return f"Message exceeds filterd's max_header_bytes ({self.max_header_bytes})"


class Site(Struct, frozen=True):
    """What a worker gives to each of its sessions."""

    service: Service
    limits: Limits
    occupancy: Occupancy
    sessions: set[Session]


class Session(asyncio.Protocol):
    """A protocol writes `converse`, and perhaps `farewell`. Reads raise EOFError at the end."""

    transport: asyncio.Transport

    def __init__(self, site: Site) -> None:
        self.site, self.service, self.limits = site, site.service, site.limits
        self.client = UNIX_CLIENT
        # True while a message is on its way: a stop then waits for it.
        self.is_busy = False
        self.received = bytearray()
        self._loop = asyncio.get_running_loop()
        self._waiter: asyncio.Future[None] | None = None
        self._started = self._waiting_since = time.monotonic()
        self._closed_at = 0.0
        self._held = self._backlog = 0
        self._counted_client = ""
        self._may_end = False
        self._is_at_end = self.is_congested = self._is_stopping = self.is_encrypted = False

    async def converse(self) -> None:
        """Serve the client. The connection is closed when this returns or raises."""
        raise NotImplementedError

    def farewell(self, ending: Ending) -> bytes:
        """The protocol's way to say "try again later"."""
        return b""

    async def admit(self) -> Ending | None:
        """Why this client may not be served, if so."""
        if self.client not in self.limits.trusted_clients:
            return "trusted_clients"
        return self.count_client()

    def count_client(self) -> Ending | None:
        limit = self.limits.max_connections_per_client
        if not limit and self.client in self.limits.trusted_clients:
            return None
        self._counted_client = self.client
        count = self.site.occupancy.add_client(self.client, 1)
        return "max_connections_per_client" if count > (limit or UNTRUSTED_CONNECTIONS) else None

    async def read_block(self) -> bytearray:
        """Whatever has come, and at least a byte."""
        while not self.received:
            await self.receive_more()
        block, self.received = self.received, bytearray()
        return block

    def receive_more(self) -> asyncio.Future[None]:
        """Nothing more is read while the client leaves our replies unread."""
        if not self.is_congested:
            if self._is_at_end:
                raise EOFError
            if self._backlog:
                self.site.occupancy.add_bytes(-self._backlog)
                self._backlog = 0
                self.transport.resume_reading()
        # Sessions are ended only here, so never between a delivery and its reply.
        self._waiting_since = time.monotonic()
        if self._may_end and (ending := self._ending(self._waiting_since)):
            self.hang_up(ending)
        self._waiter = self._loop.create_future()
        return self._waiter

    def write(self, *pieces: bytes | memoryview) -> None:
        if self.transport.is_closing():
            raise EOFError
        self.transport.writelines(pieces)

    async def send(self, *pieces: bytes | memoryview) -> None:
        self.write(*pieces)
        while self.is_congested:
            await self.receive_more()

    def hold(self, count: int) -> bool:
        """Count bytes of a message against max_memory_bytes. If False, drop them and defer it."""
        self._held += count
        limit = self.limits.max_memory_bytes
        if self._held > _SMALL_MESSAGE_BYTES:
            # A few large messages must not shut out all the ordinary ones.
            limit = max(limit * 3 // 4, self.limits.max_message_bytes)
        return self.site.occupancy.add_bytes(count) <= limit

    def release(self) -> None:
        """The message is gone. Closing does this too."""
        self.site.occupancy.add_bytes(-self._held)
        self._held = 0

    async def start_tls(self, context: ssl.SSLContext, go_ahead: bytes) -> None:
        """Send `go_ahead` and shake hands. What came before must not pass for protected text."""
        self.site.occupancy.add_bytes(-self._backlog)
        self._backlog, self.is_encrypted = 0, True
        self.received.clear()
        self.transport.write(go_ahead)
        seconds = min(self.limits.idle_timeout, 60)
        try:
            secured = await self._loop.start_tls(
                self.transport, self, context, server_side=True, ssl_handshake_timeout=seconds
            )
        except BaseException as error:
            if isinstance(error, OSError):
                log.warning("TLS with %s failed: %r", self.client, error)
            # The loop has taken the transport from us, and will not say that it is lost.
            self.connection_lost(None)
            raise
        self.transport = cast(asyncio.Transport, secured)

    def hang_up(self, ending: Ending) -> None:
        if not self.transport.is_closing():
            if ending not in ("stop", "fault"):
                log.warning("hung up on %s because of %s", self.client, ending)
            self.transport.write(self.farewell(ending))
        self._close()
        self._task.cancel()

    def stop(self) -> None:
        """Hang up as soon as no message is on its way."""
        self._is_stopping = True
        self.tick(time.monotonic())

    def tick(self, now: float) -> None:
        """The worker calls this a few times a second: it costs less than timers."""
        self._may_end = self._is_stopping or now - self._started > self.limits.session_timeout
        if self._closed_at:
            if now > self._closed_at + _LINGER_SECONDS:
                self.transport.abort()  # It may never read what is still unsent.
        elif self._waiter and not self._waiter.done() and (ending := self._ending(now)):
            self.hang_up(ending)

    def _ending(self, now: float) -> Ending | None:
        if self._is_stopping and not self.is_busy:
            return "stop"
        if now - self._started > self.limits.session_timeout:
            return "session_timeout"
        return "idle_timeout" if now - self._waiting_since > self.limits.idle_timeout else None

    def _wake(self) -> None:
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)

    def _close(self) -> None:
        self._closed_at = self._closed_at or time.monotonic()
        self.transport.close()

    async def _run(self, connections: int) -> None:
        try:
            is_full = connections > self.limits.max_connections
            if ending := ("max_connections" if is_full else await self.admit()):
                self.hang_up(ending)
            else:
                await self.converse()
        except EOFError, OSError:
            pass
        except Exception:
            log.exception("a fault in the session with %s", self.client)
            self.hang_up("fault")
        finally:
            self.release()
            self._close()

    # What follows is called by the event loop.

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        peer = transport.get_extra_info("peername")
        if isinstance(peer, tuple):
            self.client = peer[0]
        self.site.sessions.add(self)
        self._task = self._loop.create_task(self._run(self.site.occupancy.add_connections(1)))
        if peer is None:
            # It has left already, and must not be taken for a Unix socket's client.
            self._task.cancel()
            self._close()

    def data_received(self, data: bytes) -> None:
        self.received += data
        if self._waiter and not self._waiter.done() and not self.is_congested:
            self._waiter.set_result(None)
        if len(self.received) > _BACKLOG_BYTES:
            # Until more is asked for, this counts against max_memory_bytes.
            self.transport.pause_reading()
            self._backlog += len(data)
            total = self.site.occupancy.add_bytes(len(data))
            if total > self.limits.max_memory_bytes and not self.is_busy:
                self.hang_up("max_memory_bytes")

    def eof_received(self) -> bool:
        self._is_at_end = True
        self._wake()
        # A client that has only closed its sending side still waits for our replies.
        return not self.is_encrypted

    def pause_writing(self) -> None:
        self.is_congested = True

    def resume_writing(self) -> None:
        self.is_congested = False
        self._wake()

    def connection_lost(self, error: Exception | None) -> None:
        if self not in self.site.sessions:
            return
        self.site.sessions.remove(self)
        occupancy = self.site.occupancy
        occupancy.add_connections(-1)
        if self._backlog:
            occupancy.add_bytes(-self._backlog)
        if self._counted_client:
            occupancy.add_client(self._counted_client, -1)
        self._task.cancel()
