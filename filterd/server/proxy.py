"""From the settings to the SMTP proxy's options."""

from filterd.protocols.smtp.conversation import ProxyOptions
from filterd.server.settings import Settings


def proxy_options(settings: Settings) -> ProxyOptions:
    return ProxyOptions(
        relay=settings.relay,
        after_queue=settings.position == "after-queue",
        max_message_bytes=settings.max_message_bytes,
        relay_timeout=settings.relay_timeout,
    )
