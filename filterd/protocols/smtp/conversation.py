"""One client's dialogue with the next server, and what we do to a message on its way.

Commands and replies pass unchanged. We say 250 to a message only by passing on the next
server's, and a RelayError from here becomes a 4xx.
"""

import re
import time
from contextlib import suppress
from dataclasses import dataclass

from filterd.protocols.addresses import Address
from filterd.protocols.filtering import Delivery, Envelope, Outcome, Service
from filterd.protocols.smtp.data import DataReader, encode_data
from filterd.protocols.smtp.extensions import offered_extensions
from filterd.protocols.smtp.relay import Relay, RelayError
from filterd.protocols.smtp.replies import Reply

_OUTCOMES: dict[int, Outcome] = {2: "accepted", 4: "deferred", 5: "refused"}
_PATH = re.compile(rb"<([^>]*)>")


@dataclass(frozen=True)
class ProxyOptions:
    relay: Address
    # After the queue, a 5xx or a small SIZE of ours would bounce mail that was already accepted.
    after_queue: bool
    max_message_bytes: int
    relay_timeout: float


class Conversation:
    def __init__(self, options: ProxyOptions, service: Service, client: str, name: bytes) -> None:
        self._options, self._service, self._client, self._name = options, service, client, name
        self._relay = Relay(options.relay_timeout)
        self._sender: bytes | None = None
        self.recipients: list[str] = []
        self.extensions: list[bytes] = []

    @property
    def in_transaction(self) -> bool:
        return self._sender is not None

    async def open(self) -> None:
        self.extensions = await self._connect()

    def close(self) -> None:
        self._relay.close()

    async def pass_on(self, verb: bytes, argument: bytes) -> Reply:
        if not self._relay.is_open and not self.in_transaction:
            self._relay = Relay(self._options.relay_timeout)
            if await self._connect() != self.extensions:
                raise RelayError("no longer offers what the client was told")
        reply = await self._relay.command(b"%s %s" % (verb, argument))
        if reply.is_positive and verb == b"MAIL":
            path = _PATH.search(argument)
            self._sender, self.recipients = path[1] if path else argument, []
        elif reply.is_positive and verb == b"RCPT" and self.in_transaction:
            path = _PATH.search(argument)
            self.recipients.append((path[1] if path else argument).decode(errors="replace"))
        return reply

    async def reset(self) -> None:
        self._sender, self.recipients = None, []
        # If this fails nothing is lost: the next command gets a new connection.
        with suppress(RelayError):
            if not (await self._relay.command(b"RSET")).is_positive:
                self._relay.close()

    async def keep_awake(self) -> None:
        # A fault shows when the message is sent. Until then the client is not listening.
        with suppress(RelayError):
            await self._relay.keep_awake()

    async def deliver(self, data: DataReader) -> Reply:
        """Filter and relay a message that has been read to its end."""
        sender = (self._sender or b"").decode(errors="replace")
        envelope = Envelope(self._client, sender, self.recipients)
        if data.is_oversize:
            await self.reset()
            reply = self._too_large()
            self._service.report(Delivery("smtp", envelope, data.size, "oversize", str(reply)))
            return reply
        message = data.take_message()
        filtered = self._service.filter(message, envelope)
        message = encode_data(filtered.applied_to(message))
        started = time.perf_counter()
        outcome: Outcome = "failed"
        text = "the connection was closed before the next server answered"
        try:
            reply = await self._relay.send_message(message)
            outcome, text = _OUTCOMES[reply.code // 100], str(reply)
        finally:
            self._sender, self.recipients = None, []
            seconds = time.perf_counter() - started
            self._service.report(
                Delivery("smtp", envelope, data.size, outcome, text, filtered, seconds)
            )
        return reply

    async def _connect(self) -> list[bytes]:
        options = self._options
        ehlo = await self._relay.open(options.relay, self._name)
        return offered_extensions(ehlo, None if options.after_queue else options.max_message_bytes)

    def _too_large(self) -> Reply:
        status = b"452 4.3.4" if self._options.after_queue else b"552 5.3.4"
        limit = self._options.max_message_bytes
        text = b"%s Message exceeds filterd's max_message_bytes (%d)" % (status, limit)
        return Reply(int(status[:3]), [text])
