"""Where a client really is, as PROXY headers and XCLIENT say it. No I/O happens here.

Only parsed addresses and numbers are ever written out again. Bad input raises ValueError.
"""

import struct
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address

from filterd.protocols.addresses import plain_ip

XCLIENT_ATTRIBUTES = b"NAME REVERSE_NAME ADDR PORT PROTO HELO LOGIN DESTADDR DESTPORT"

# HAProxy's proxy-protocol.txt, 2.1 and 2.2.
_V1_START, _V1_LONGEST = b"PROXY ", 107
_V2_START = b"\r\n\r\n\0\r\nQUIT\n"
_V2_FIXED = struct.Struct("!12sBBH")
_V2_LOCAL, _V2_PROXY = 0x20, 0x21
_V2_ADDRESSES = {0x11: struct.Struct("!4s4sHH"), 0x21: struct.Struct("!16s16sHH")}


@dataclass(frozen=True, slots=True)
class Origin:
    address: IPv4Address | IPv6Address
    port: int
    local_address: IPv4Address | IPv6Address
    local_port: int

    @classmethod
    def of(cls, peer: object, local: object) -> Origin:
        """From a socket's two names. A Unix socket's client is as local as loopback."""
        if isinstance(peer, tuple) and isinstance(local, tuple):
            return cls(plain_ip(peer[0]), peer[1], plain_ip(local[0]), local[1])
        return cls(plain_ip("127.0.0.1"), 0, plain_ip("127.0.0.1"), 0)

    def proxy_header(self) -> bytes:
        local = self.local_address
        if local.version != self.address.version:
            local = ip_address(bytes(len(self.address.packed)))
        words = f"TCP{self.address.version}", self.address, local, self.port, self.local_port
        return f"PROXY {' '.join(map(str, words))}\r\n".encode()

    def xclient_command(self, offered: list[bytes]) -> bytes:
        # We ask no DNS. Left alone, the name would stay ours; "temporary" rules out a 5xx for it.
        values = {
            b"NAME": "[TEMPUNAVAIL]",
            b"REVERSE_NAME": "[TEMPUNAVAIL]",
            b"ADDR": _xclient_address(self.address),
            b"PORT": str(self.port or "[UNAVAILABLE]"),
        }
        pairs = [b"%s=%s" % (name, values[name].encode()) for name in values if name in offered]
        return b" ".join([b"XCLIENT", *pairs])

    def after_xclient(self, argument: bytes) -> Origin:
        """Only the address and port are taken. The next server is told no name or login."""
        values = dict(word.partition(b"=")[::2] for word in argument.upper().split())
        if not values or not values.keys() <= set(XCLIENT_ATTRIBUTES.split()):
            raise ValueError("unknown attribute")
        address, port = self.address, self.port
        if b"ADDR" in values:
            address, port = plain_ip(values[b"ADDR"].removeprefix(b"IPV6:").decode()), 0
        if values.get(b"PORT", b"[UNAVAILABLE]") != b"[UNAVAILABLE]":
            port = _port(values[b"PORT"])
        return Origin(address, port, self.local_address, self.local_port)


def parse_proxy_header(data: bytes | bytearray) -> tuple[Origin | None, int] | None:
    """The client, if one is named, and the header's length. None while it is unfinished."""
    if _V1_START.startswith(data[: len(_V1_START)]):
        line, ended, _ = bytes(data[:_V1_LONGEST]).partition(b"\r\n")
        if ended:
            return _parse_v1(line), len(line) + 2
        if len(data) < _V1_LONGEST:
            return None
    elif _V2_START.startswith(data[: len(_V2_START)]):
        if len(data) < _V2_FIXED.size:
            return None
        _, command, family, length = _V2_FIXED.unpack_from(data)
        end = _V2_FIXED.size + length
        if len(data) < end:
            return None
        return _parse_v2(command, family, bytes(data[_V2_FIXED.size : end])), end
    raise ValueError("no PROXY header")


def _parse_v1(line: bytes) -> Origin | None:
    _, family, *words = line.split(b" ")
    if family == b"UNKNOWN":
        return None
    if family not in (b"TCP4", b"TCP6"):
        raise ValueError("unknown family")
    source, target, port, local_port = words
    addresses = plain_ip(source.decode()), plain_ip(target.decode())
    return Origin(addresses[0], _port(port), addresses[1], _port(local_port))


def _parse_v2(command: int, family: int, body: bytes) -> Origin | None:
    if command not in (_V2_LOCAL, _V2_PROXY):
        raise ValueError("unknown version or command")
    if command == _V2_LOCAL or not (layout := _V2_ADDRESSES.get(family)):
        return None
    if len(body) < layout.size:
        raise ValueError("cut short")
    *packed, port, local_port = layout.unpack_from(body)
    source, target = (plain_ip(str(ip_address(address))) for address in packed)
    return Origin(source, port, target, local_port)


def _port(text: bytes) -> int:
    if not text.isdigit() or int(text) > 65535:
        raise ValueError("not a port")
    return int(text)


def _xclient_address(address: IPv4Address | IPv6Address) -> str:
    return f"IPV6:{address}" if address.version == 6 else str(address)
