"""Each address of the settings is free, or else filterd answers there."""

import os
import socket
import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from filterd.doctor.files import TEST_MESSAGE
from filterd.doctor.finding import Finding
from filterd.errors import FilterdError
from filterd.protocols.addresses import Address
from filterd.protocols.milter.packets import packet
from filterd.server.settings import Settings
from filterd.server.sockets import listen

WAIT_SECONDS = 5.0
_LOOPBACK = {"0.0.0.0": "127.0.0.1", "::": "::1"}
_FIELDS, _, _BODY = TEST_MESSAGE.partition(b"\r\n\r\n")
_MILTER_TEST = b"".join(
    [
        packet(b"O", struct.pack("!III", 6, 0x1FF, 0x1FFFFF)),
        packet(b"M", b"<>\0"),
        *[packet(b"L", line.replace(b":", b"\0", 1) + b"\0") for line in _FIELDS.splitlines()],
        packet(b"B", _BODY),
        packet(b"E"),
        packet(b"Q"),
    ]
)


def _has_scored(reply: bytes) -> bool:
    signs = (b"X-Spam-Filterd", b"X-Filterd-Stamp", b"Message refused as spam")
    return any(sign in reply for sign in signs)


# What to send, how to know filterd by its reply, and what that shows.
_PROBES: dict[str, tuple[bytes, Callable[[bytes], bool], str]] = {
    "listen": (b"", lambda reply: reply[:3] == b"220" and b" filterd (" in reply, "greets"),
    "milter": (_MILTER_TEST, _has_scored, "scored a test message"),
    "spamd": (b"REPORT SPAMC/1.5\r\n\r\n" + TEST_MESSAGE, _has_scored, "scored a test message"),
    "metrics": (b"GET /metrics HTTP/1.0\r\n\r\n", lambda reply: b"filterd_" in reply, "answers"),
}


def check_ports(settings: Settings) -> Iterator[Finding]:
    seen: dict[str, str] = {}
    for name in (*_PROBES, "learn_listen"):
        address: Address | None = getattr(settings, name)
        if not address or not (address.path or address.port):
            continue
        if (other := seen.setdefault(str(address), name)) != name:
            yield Finding("FAULT", name, f"{address} is also that of {other}. Change one of them.")
        else:
            yield _check_port(name, address, settings)


def _check_port(name: str, address: Address, settings: Settings) -> Finding:
    flag = f"--{name.replace('_', '-')}"
    try:
        connection = connect(address)
    except OSError:
        return _check_free(name, address, flag)
    with connection:
        own = connection.getsockname()[0] if not address.path else None
        balancers = settings.proxy_protocol_from
        if name not in _PROBES or (name == "listen" and own and balancers and own in balancers):
            return Finding("ok", name, f"{address} takes connections")
        request, is_filterd, shown = _PROBES[name]
        reply = _exchange(connection, request)
    if is_filterd(reply):
        return Finding("ok", name, f"filterd on {address} {shown}")
    if own and own not in settings.trusted_clients and settings.position != "front":
        advice = "Run this on a host that is."
        return Finding("note", name, f"{address} is in use, and {own} is not trusted. {advice}")
    said = f"said {reply[:60].decode(errors='replace').strip()!r}" if reply else "said nothing"
    advice = f"Stop that program, or pass another {flag}."
    return Finding("FAULT", name, f"{address} {said}, unlike a working filterd. {advice}")


def _check_free(name: str, address: Address, flag: str) -> Finding:
    if not address.path:
        try:
            listen(address, flag).close()
        except FilterdError as error:
            return Finding("FAULT", name, str(error))
    elif (path := Path(address.path)).exists() and not path.is_socket():
        return Finding("FAULT", name, f"{path} is no socket. Move it, or pass another {flag}.")
    elif not os.access(folder := path.parent, os.W_OK):
        return Finding("FAULT", name, f"cannot write in {folder}. Make it, for the daemon's user.")
    return Finding("note", name, f"{address} is free. To use it, start filterd serve.")


def connect(address: Address) -> socket.socket:
    if not address.path:
        host = _LOOPBACK.get(address.host, address.host)
        return socket.create_connection((host, address.port), WAIT_SECONDS)
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(WAIT_SECONDS)
        connection.connect(address.path)
        return connection.dup()


def _exchange(connection: socket.socket, request: bytes) -> bytes:
    reply = b""
    with suppress(OSError):
        connection.sendall(request)
        connection.shutdown(socket.SHUT_WR)
        while len(reply) < 4096 and (block := connection.recv(4096)):
            reply += block
    return reply
