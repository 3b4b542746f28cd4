"""Network addresses, as settings spell them."""

import re
from collections.abc import Iterable
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

# Stands for the address of a client on a Unix socket, which has none.
UNIX_CLIENT = "unix"

_HOST_AND_PORT = re.compile(
    r"(?:\[([\w:.%]+)\]|([\w-]{1,63}(?:\.[\w-]{1,63})*\.?)):(\d{1,5})", re.A
)


class Address:
    """A host and a port, or else the `path` of a Unix socket."""

    def __init__(self, host: str = "", port: int = 0, path: str = "") -> None:
        self.host, self.port, self.path = host, port, path

    @classmethod
    def parse(cls, text: str) -> Address:
        text = text.strip()
        if text.startswith(("unix:", "/")) and (path := text.removeprefix("unix:")):
            return cls(path=path)
        match = _HOST_AND_PORT.fullmatch(text)
        if not match or int(match[3]) > 65535:
            raise ValueError(
                "expected HOST:PORT or unix:PATH, such as 127.0.0.1:10025 or [::1]:10025"
            )
        return cls(match[1] or match[2], int(match[3]))

    def __str__(self) -> str:
        if self.path:
            return f"unix:{self.path}"
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Address) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))


class Networks:
    """A list of peers. Whoever can open a Unix socket is on every list: its folder guards it."""

    def __init__(self, networks: Iterable[str]) -> None:
        self._networks = [ip_network(network, strict=False) for network in networks]
        if not self._networks:
            raise ValueError("expected at least one address or network")
        if any(network.prefixlen == 0 for network in self._networks):
            raise ValueError("trusting everyone makes an open relay; list your own servers")
        self._has = lru_cache(1024)(self._search)

    def __contains__(self, host: str) -> bool:
        return host == UNIX_CLIENT or self._has(host)

    def __str__(self) -> str:
        return ",".join(map(str, self._networks))

    def _search(self, host: str) -> bool:
        address = plain_ip(host)
        return any(address in network for network in self._networks)


def plain_ip(host: str) -> IPv4Address | IPv6Address:
    """Without a zone, and as IPv4 if it is only written as IPv6. Raises ValueError."""
    address = ip_address(host.partition("%")[0])
    return (isinstance(address, IPv6Address) and address.ipv4_mapped) or address
