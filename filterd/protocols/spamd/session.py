"""A spamd client's connection: one request, one reply."""

import asyncio
import logging
from contextlib import suppress
from pathlib import Path

from filterd.errors import FilterdError
from filterd.feedback.report import Actual, Report
from filterd.feedback.spool import spool_report
from filterd.protocols.filtering import Delivery, Envelope
from filterd.protocols.session import Ending, Session, Site
from filterd.protocols.spamd.replies import OK, PONG, Pieces, verdict_reply
from filterd.protocols.spamd.requests import (
    Request,
    RequestReader,
    SpamdError,
    bad_request,
    unavailable,
)

log = logging.getLogger(__name__)


class SpamdSession(Session):
    def __init__(self, spool: Path | None, site: Site) -> None:
        """`spool` is where TELL leaves its labels, if it is allowed."""
        super().__init__(site)
        self._spool = spool

    def farewell(self, ending: Ending) -> bytes:
        if ending.endswith("timeout"):
            return b"SPAMD/1.0 79 Timeout: (%s)\r\n" % ending.encode()
        return bytes(unavailable(ending))

    async def converse(self) -> None:
        reader = RequestReader(self.limits.max_message_bytes, self.hold)
        try:
            while not (request := reader.feed(await self._next_block())):
                self.is_busy = True
            await self.send(*await self._answer(request))
        except SpamdError as error:
            if reader.has_begun:  # Balancers probe with an empty connection.
                log.warning("told the spamd client %s: %s", self.client, error)
            await self.send(bytes(error))
            del reader
            await self._read_to_the_end()

    async def _next_block(self) -> bytes | bytearray:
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

    async def _answer(self, request: Request) -> Pieces:
        if request.method in ("PING", "SKIP"):
            return [PONG] if request.method == "PING" else []
        if cause := self.limits.header_refusal(request.message):
            raise unavailable(cause)
        if request.method == "TELL":
            return [await self._take_label(request)]
        # The protocol has no envelope, but clients can put the recipients in User.
        recipients = request.headers.get("user", "").replace(",", " ").split()
        envelope = Envelope(self.client, "", recipients)
        filtered = await self.service.filter(request.message, envelope)
        size = len(request.message)
        self.service.report(Delivery("spamd", envelope, size, "accepted", request.method, filtered))
        return verdict_reply(request, filtered)

    async def _take_label(self, request: Request) -> bytes:
        if not self._spool:
            raise unavailable("TELL commands are not enabled, set the --allow-tell switch.")
        headers = request.headers
        to_set, to_remove = (headers.get(name, "").lower() for name in ("set", "remove"))
        for place in ("local", "remote"):
            if place in to_set and place in to_remove:
                raise bad_request(f"Unable to set {place} and remove {place} in one operation.")
        actual: Actual
        if "local" in to_set:
            if (named := headers.get("message-class", "").lower()) not in ("spam", "ham"):
                raise bad_request("(Message-class header contains invalid class)")
            actual, done = "spam" if named == "spam" else "ham", b"DidSet: local\r\n"
        elif "local" in to_remove:
            actual, done = "forget", b"DidRemove: local\r\n"
        else:
            return OK + b"\r\n\r\n"
        # Never the operator's empty name: any client can write any User.
        report = Report(request.message, actual, headers.get("user") or "spamc")
        try:
            await asyncio.to_thread(spool_report, self._spool, report)
        except (FilterdError, OSError) as error:
            log.error("could not keep a label from TELL: %s", error)
            raise unavailable("the label could not be kept") from None
        return OK + done + b"\r\n\r\n"
