"""One worker: an event loop that accepts connections and scores inline."""

import asyncio
import logging
import socket
import time
from collections.abc import Callable
from dataclasses import dataclass

import uvloop

from filterd.feedback.keys import Keyring
from filterd.protocols.filtering import Delivery, Filtered, filter_message
from filterd.protocols.smtp.conversation import ProxyOptions
from filterd.protocols.smtp.server import ProxySession
from filterd.server.counters import Row
from filterd.server.logs import describe, quoted
from filterd.server.reload import ModelWatch
from filterd.server.supervisor import GRACE_SECONDS, TICK_SECONDS

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Worker:
    options: ProxyOptions
    watch: ModelWatch
    keyring: Keyring
    counts: Row

    def filter(self, raw: bytes) -> Filtered:
        return filter_message(raw, self.watch.model, self.keyring)

    def report(self, delivery: Delivery) -> None:
        self.counts.count_delivery(delivery)
        log.info(describe(delivery))

    def report_relay_fault(self, cause: str) -> None:
        self.counts.count_relay_fault()
        log.warning("told a client to retry: relay=%s fault=%s", self.options.relay, quoted(cause))

    def run(self, listener: socket.socket, carry_on: Callable[[], bool]) -> None:
        uvloop.run(self._serve(listener, carry_on))

    async def _serve(self, listener: socket.socket, carry_on: Callable[[], bool]) -> None:
        sessions: set[ProxySession] = set()
        server = await asyncio.get_running_loop().create_server(
            lambda: ProxySession(self.options, self, sessions),
            sock=listener,
            backlog=socket.SOMAXCONN,
        )
        while carry_on():
            await asyncio.sleep(TICK_SECONDS)
        server.close()
        deadline = time.monotonic() + GRACE_SECONDS
        while sessions and time.monotonic() < deadline:
            for session in list(sessions):
                session.stop()
            await asyncio.sleep(TICK_SECONDS / 4)
