"""From the settings to the proxy. Settings that do not fit together are an error here."""

import socket
from collections.abc import Callable, Iterator
from functools import partial

from filterd.errors import FilterdError
from filterd.protocols.session import Session, Site
from filterd.protocols.smtp.greeting import OWN_NAME
from filterd.protocols.smtp.options import ProxyOptions, RelayTls
from filterd.protocols.smtp.pool import Pool
from filterd.protocols.smtp.server import ProxySession
from filterd.protocols.tls import server_tls
from filterd.server.policy import Policy
from filterd.server.settings import Settings
from filterd.trust import client_context

_PUBLIC_PORT = 25


def proxy_sessions(settings: Settings) -> Callable[[Site], Session]:
    options = proxy_options(settings)
    return partial(ProxySession, options, Pool(options))


def proxy_options(settings: Settings) -> ProxyOptions:
    for misfit in _misfits(settings):
        raise FilterdError(misfit)
    is_in_front = settings.position == "front"
    hostname = settings.hostname or (socket.gethostname() if is_in_front else OWN_NAME.decode())
    relay_name = settings.relay_tls_name or settings.relay.host
    return ProxyOptions(
        relay=settings.relay,
        protocol=settings.protocol,
        position=settings.position,
        hostname=hostname.encode(),
        proxy_protocol_from=settings.proxy_protocol_from,
        pass_client=(settings.pass_client or "xclient") if is_in_front else None,
        tls=server_tls(settings.tls_cert, settings.tls_key) if settings.tls_cert else None,
        relay_tls=(
            RelayTls(client_context(settings.relay_tls_ca), relay_name)
            if settings.relay_tls
            else None
        ),
        max_message_bytes=settings.max_message_bytes,
        max_command_bytes=settings.max_command_bytes,
        max_recipients=settings.max_recipients,
        max_errors=settings.max_errors,
        max_hops=settings.max_hops,
        relay_timeout=settings.relay_timeout,
        relay_reuse_timeout=settings.relay_reuse_timeout,
    )


def _misfits(settings: Settings) -> Iterator[str]:
    position = settings.position
    if settings.protocol == "lmtp" and position != "after-queue":
        yield f"LMTP comes after the queue, so position cannot be {position}. Leave it out."
    if Policy(settings).refuses and position == "after-queue":
        yield (
            "refuse_above would bounce spam to forged senders, since position is after-queue."
            " Leave it out, or stand before-queue or in front and set position to that."
        )
    if settings.pass_client and position != "front":
        yield f"pass_client does not fit position {position}. Leave it out, or set position front."
    trusts_only_loopback = settings.trusted_clients is Settings().trusted_clients
    is_public = settings.listen and settings.listen.port == _PUBLIC_PORT
    if is_public and position != "front" and trusts_only_loopback:
        yield (
            f"on port 25, position {position} would turn away every outside client."
            " Set position front, or list your own servers in trusted_clients."
        )
    if settings.tls_key and not settings.tls_cert:
        yield "tls_key needs its certificate. Set tls_cert too."
    if (settings.relay_tls_ca or settings.relay_tls_name) and not settings.relay_tls:
        yield "relay_tls_ca and relay_tls_name do nothing alone. Turn relay_tls on."
    if settings.relay_tls and settings.relay.path and not settings.relay_tls_name:
        yield "a Unix socket has no name to verify. Set relay_tls_name, or leave out relay_tls."
