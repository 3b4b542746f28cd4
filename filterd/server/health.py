"""/healthz: a worker is running. /readyz: and the next server would take mail from it."""

import asyncio
from dataclasses import dataclass, replace

from filterd.protocols.smtp.greeting import OWN_NAME, open_relay
from filterd.protocols.smtp.origin import Origin
from filterd.protocols.smtp.relay import RelayError
from filterd.server.proxy import proxy_options
from filterd.server.setup import LiveSetup
from filterd.server.watchdog import Watchdog
from filterd.text import printable

PATHS = ("/healthz", "/readyz")
_PROBE_SECONDS = 2.0


@dataclass(frozen=True)
class Health:
    setup: LiveSetup
    watchdog: Watchdog

    def fault(self, path: str) -> str | None:
        settings = self.setup.current.settings
        if not self.watchdog.any_alive(settings.worker_timeout):
            return "no worker is running"
        if path == "/readyz" and settings.listen:
            try:
                asyncio.run(self._greet_next_server())
            except RelayError as error:
                return printable(f"the next server {error}")
        return None

    async def _greet_next_server(self) -> None:
        options = replace(proxy_options(self.setup.current.settings), relay_timeout=_PROBE_SECONDS)
        (await open_relay(options, OWN_NAME, Origin.of(None, None))).close()
