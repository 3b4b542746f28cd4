"""Network addresses, as settings spell them."""

import re
from collections.abc import Iterable
from ipaddress import IPv6Address, ip_address, ip_network

_HOST_AND_PORT = re.compile(
    r"(?:\[([\w:.%]+)\]|([\w-]{1,63}(?:\.[\w-]{1,63})*\.?)):(\d{1,5})", re.A
)


class Address:
    def __init__(self, host: str, port: int) -> None:
        self.host, self.port = host, port

    @classmethod
    def parse(cls, text: str) -> "Address":
        match = _HOST_AND_PORT.fullmatch(text.strip())
        if not match or int(match[3]) > 65535:
            raise ValueError("expected HOST:PORT, such as 127.0.0.1:10025 or [::1]:10025")
        return cls(match[1] or match[2], int(match[3]))

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


class Networks:
    """The clients that may connect."""

    def __init__(self, networks: Iterable[str]) -> None:
        self._networks = [ip_network(network, strict=False) for network in networks]
        if not self._networks:
            raise ValueError("expected at least one address or network")
        if any(network.prefixlen == 0 for network in self._networks):
            raise ValueError("trusting everyone makes an open relay; list your own servers")

    def __contains__(self, host: str) -> bool:
        address = ip_address(host)
        if isinstance(address, IPv6Address) and address.ipv4_mapped:
            address = address.ipv4_mapped
        return any(address in network for network in self._networks)

    def __str__(self) -> str:
        return ",".join(map(str, self._networks))
