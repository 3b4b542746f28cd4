"""How the proxy is set up. docs/settings.md explains the fields that are settings."""

import secrets
import ssl
from dataclasses import dataclass
from typing import Literal

from filterd.protocols.addresses import Address, Networks
from filterd.protocols.tls import ServerTls

# In our greeting, and the same in all workers: a next server that says it is this very daemon.
SIGNATURE = b"filterd (%s)" % secrets.token_hex(4).encode()


@dataclass(frozen=True)
class RelayTls:
    context: ssl.SSLContext
    name: str


@dataclass(frozen=True)
class ProxyOptions:
    relay: Address
    protocol: Literal["smtp", "lmtp"]
    position: Literal["after-queue", "before-queue", "front"]
    hostname: bytes
    proxy_protocol_from: Networks | None
    pass_client: Literal["xclient", "proxy"] | None
    tls: ServerTls | None
    relay_tls: RelayTls | None
    max_message_bytes: int
    max_command_bytes: int
    max_recipients: int
    max_errors: int
    max_hops: int
    relay_timeout: float
    relay_reuse_timeout: float

    @property
    def may_refuse(self) -> bool:
        """After the queue, a 5xx or a small SIZE of ours would bounce mail that was accepted."""
        return self.position != "after-queue"
