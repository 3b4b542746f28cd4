"""A spamd client's connection: one request, one reply."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress

from filterd.errors import FilterdError
from filterd.protocols.filtering import Delivery, Envelope
from filterd.protocols.session import Ending, Session, Site
from filterd.protocols.spamd.replies import OK, PONG, verdict_reply
from filterd.protocols.spamd.requests import (
    Request,
    RequestReader,
    SpamdError,
    bad_request,
    unavailable,
)

log = logging.getLogger(__name__)

# Takes the message, "spam", "ham" or "forget", and who says so.
Tell = Callable[[bytes, str, str], None]


class SpamdSession(Session):
    def __init__(self, tell: Tell | None, site: Site) -> None:
        super().__init__(site)
        self._tell = tell

    def farewell(self, ending: Ending) -> bytes:
        if ending.endswith("timeout"):
            return b"SPAMD/1.0 79 Timeout: (%s)\r\n" % ending.encode()
        return bytes(unavailable(ending))

    async def converse(self) -> None:
        reader = RequestReader(self.limits.max_message_bytes, self.hold)
        try:
            while not (request := reader.feed(await self._next_block())):
                self.is_busy = True
            await self.send(await self._answer(request))
        except SpamdError as error:
            if reader.has_begun:  # Balancers probe with an empty connection.
                log.warning("told the spamd client %s: %s", self.client, error)
            await self.send(bytes(error))
            del reader
            await self._read_to_the_end()

    async def _next_block(self) -> bytes:
        try:
            return await self.read_block()
        except EOFError:
            return b""

    async def _read_to_the_end(self) -> None:
        """To close with bytes unread would reset the connection, and our reply could be lost."""
        self.is_busy = False
        self.release()
        self.transport.write_eof()
        with suppress(TimeoutError):
            async with asyncio.timeout(2):
                while await self._next_block():
                    pass

    async def _answer(self, request: Request) -> bytes:
        if request.method in ("PING", "SKIP"):
            return PONG if request.method == "PING" else b""
        if request.method == "TELL":
            return await self._take_label(request)
        # The protocol has no envelope, but clients can put the recipients in User.
        recipients = request.headers.get("user", "").replace(",", " ").split()
        envelope = Envelope(self.client, "", recipients)
        filtered = self.service.filter(request.message, envelope)
        size = len(request.message)
        self.service.report(Delivery("spamd", envelope, size, "accepted", request.method, filtered))
        return verdict_reply(request, filtered)

    async def _take_label(self, request: Request) -> bytes:
        if not self._tell:
            raise unavailable("TELL commands are not enabled, set the --allow-tell switch.")
        headers = request.headers
        to_set, to_remove = (headers.get(name, "").lower() for name in ("set", "remove"))
        for place in ("local", "remote"):
            if place in to_set and place in to_remove:
                raise bad_request(f"Unable to set {place} and remove {place} in one operation.")
        if "local" in to_set:
            actual, done = headers.get("message-class", "").lower(), b"DidSet: local\r\n"
            if actual not in ("spam", "ham"):
                raise bad_request("(Message-class header contains invalid class)")
        elif "local" in to_remove:
            actual, done = "forget", b"DidRemove: local\r\n"
        else:
            return OK + b"\r\n\r\n"
        # Never the operator's empty name: any client can write any User.
        reporter = headers.get("user") or "spamc"
        try:
            await asyncio.to_thread(self._tell, request.message, actual, reporter)
        except (FilterdError, OSError) as error:
            log.error("could not keep a label from TELL: %s", error)
            raise unavailable("the label could not be kept") from None
        return OK + done + b"\r\n\r\n"
