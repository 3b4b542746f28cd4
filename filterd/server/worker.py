"""One worker: an event loop that accepts connections and scores inline."""

import asyncio
import logging
import socket
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import uvloop

from filterd.feedback.keys import Keyring
from filterd.protocols.filtering import Delivery, Envelope, Filtered, Job, filter_all, unscored
from filterd.protocols.occupancy import Occupancy
from filterd.protocols.session import Session, Site
from filterd.server.accepting import accept
from filterd.server.batches import MAX_BATCH_MESSAGES, Batches
from filterd.server.counters import Row
from filterd.server.logs import DeliveryLog, quoted
from filterd.server.reload import ModelWatch
from filterd.server.setup import LiveSetup
from filterd.server.supervisor import GRACE_SECONDS, TICK_SECONDS
from filterd.server.watchdog import Watchdog

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Worker:
    number: int
    setup: LiveSetup
    watch: ModelWatch
    keyring: Keyring
    counts: Row
    occupancy: Occupancy
    watchdog: Watchdog
    sessions: set[Session] = field(default_factory=set)
    deliveries: DeliveryLog = field(default_factory=DeliveryLog)

    def filter(self, raw: bytes, envelope: Envelope) -> Awaitable[Filtered]:
        return self._batches.add(Job(raw, self.setup.current.policy.actions(envelope.recipients)))

    @cached_property
    def _batches(self) -> Batches:
        return Batches(self._guarded)

    def _guarded(self, jobs: Sequence[Job]) -> list[Filtered]:
        self.deliveries.flush(expected=len(jobs))  # First, since scoring may kill us.
        seconds = self.setup.current.settings.worker_timeout / 2
        return self.watchdog.guarded(jobs, self._score, seconds)

    def _score(self, jobs: Sequence[Job], only_the_start: bool = False) -> list[Filtered]:
        """If that fails, each alone, and then its start: costly mail must not pass unscored."""
        seconds, watch = self.setup.current.settings.scan_timeout, self.watch
        if len(jobs) > 1:
            seconds /= MAX_BATCH_MESSAGES  # Ample for ordinary mail, and little to have wasted.
        score = partial(filter_all, jobs, watch.model, self.keyring, watch.overlay, only_the_start)
        try:
            filtered = self.watchdog.timed(score, seconds)
        except TimeoutError:
            filtered = [unscored("timeout", jobs[0].actions, seconds)]
        if filtered[0].verdict or only_the_start:
            return filtered
        return [self._score([job], only_the_start=len(jobs) == 1)[0] for job in jobs]

    def report(self, delivery: Delivery) -> None:
        self.counts.count_delivery(delivery)
        self.deliveries.add(delivery)

    def report_relay_fault(self, cause: str) -> None:
        self.counts.count_relay_fault()
        relay = self.setup.current.settings.relay
        log.warning("told a client to retry: relay=%s fault=%s", relay, quoted(cause))

    def run(self, sockets: Mapping[str, socket.socket], carry_on: Callable[[], bool]) -> None:
        self.occupancy.take_row(self.number)
        self.watchdog.take_row(self.number)
        try:
            uvloop.run(self._serve(sockets, carry_on))
        finally:
            self.deliveries.flush()

    async def _serve(
        self, sockets: Mapping[str, socket.socket], carry_on: Callable[[], bool]
    ) -> None:
        acceptors = [
            asyncio.create_task(accept(listener, partial(self._session, name), self.occupancy))
            for name, listener in sockets.items()
        ]
        # An acceptor ends only by a fault, and then another worker must take over.
        while carry_on() and not any(acceptor.done() for acceptor in acceptors):
            await self._tick()
        for acceptor in acceptors:
            acceptor.cancel()
        deadline = time.monotonic() + GRACE_SECONDS
        while self.sessions and time.monotonic() < deadline:
            for session in list(self.sessions):
                session.stop()
            await self._tick()

    def _session(self, listener: str) -> Session:
        setup = self.setup.current
        site = Site(self, setup.limits, self.occupancy, self.sessions)
        return setup.listeners[listener].session(site)

    async def _tick(self) -> None:
        self.watchdog.beat()
        self.deliveries.flush()
        now = time.monotonic()
        for session in list(self.sessions):
            session.tick(now)
        await asyncio.sleep(TICK_SECONDS)
