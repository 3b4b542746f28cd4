"""Take a test as far into the next server as it can go without being delivered."""

import asyncio
from collections.abc import Iterator
from dataclasses import replace

from filterd.doctor.finding import Finding
from filterd.doctor.ports import WAIT_SECONDS
from filterd.protocols.smtp.greeting import OWN_NAME, open_relay
from filterd.protocols.smtp.origin import Origin
from filterd.protocols.smtp.relay import RelayError
from filterd.server.proxy import proxy_options
from filterd.server.settings import Settings
from filterd.server.sockets import refuse_loop

_TOPIC = "next server"


def check_next_server(settings: Settings, recipient: str | None) -> Iterator[Finding]:
    if not settings.listen:
        return
    refuse_loop(settings.listen, settings.relay)
    try:
        yield asyncio.run(_try_envelope(settings, recipient))
    except RelayError as error:
        advice = "Start it, or mend --relay, and see its log."
        yield Finding("FAULT", _TOPIC, f"{settings.relay} {str(error).rstrip('.')}. {advice}")


async def _try_envelope(settings: Settings, recipient: str | None) -> Finding:
    options = replace(proxy_options(settings), relay_timeout=2 * WAIT_SECONDS)
    relay = await open_relay(options, OWN_NAME, Origin.of(None, None))
    try:
        for command in ("MAIL FROM:<>", f"RCPT TO:<{recipient or 'postmaster'}>"):
            if (reply := await relay.command(command.encode())).is_positive:
                continue
            said = f"{settings.relay} answered {command} with {reply}."
            if recipient or command.startswith("MAIL"):
                return Finding("FAULT", _TOPIC, f"{said} See its log for the rule.")
            return Finding("note", _TOPIC, f"{said} Pass --recipient with one of your addresses.")
        await relay.command(b"RSET")
    finally:
        relay.close()
    return Finding("ok", _TOPIC, f"{settings.relay} took a test's envelope; nothing was delivered")
