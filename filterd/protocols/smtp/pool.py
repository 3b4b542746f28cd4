"""A worker's spare connections to the next server."""

import asyncio

from filterd.protocols.smtp.options import ProxyOptions
from filterd.protocols.smtp.relay import Relay

# By default, Exim leaves what follows a connection's tenth message for its next queue run.
MESSAGES_WHEN_SHARED = 10


class Pool:
    """It keeps only what holds nothing of its last client.

    So the connection's last event must be the acceptance of a message, which ends XFORWARD, and it
    must never have had a refusal, XCLIENT or a PROXY header.
    """

    def __init__(self, options: ProxyOptions) -> None:
        self._seconds = 0 if options.pass_client else options.relay_reuse_timeout
        self._spare: dict[Relay, asyncio.TimerHandle] = {}

    def take(self) -> Relay | None:
        """It may have died unnoticed."""
        while self._spare:
            relay, timer = self._spare.popitem()
            timer.cancel()
            if relay.is_open:
                return relay
        return None

    def give(self, relay: Relay) -> None:
        is_clean = relay.is_open and relay.is_settled and not relay.has_refused
        if self._seconds and is_clean and relay.messages < MESSAGES_WHEN_SHARED:
            loop = asyncio.get_running_loop()
            self._spare[relay] = loop.call_later(self._seconds, self._expire, relay)
        else:
            relay.close()

    def _expire(self, relay: Relay) -> None:
        del self._spare[relay]
        relay.close()
