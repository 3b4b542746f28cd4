"""Listening sockets. They are opened once, before root is dropped and the workers are forked."""

import os
import shutil
import socket
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path

from filterd.errors import FilterdError
from filterd.protocols.addresses import Address


def listen(address: Address, flag: str, group: str | None = None) -> socket.socket:
    """Like a loopback port, a Unix socket is open to all local users, unless it has a `group`."""
    try:
        if address.path:
            return _listen_on_path(Path(address.path), group)
        is_ipv6 = ":" in address.host
        return socket.create_server(
            (address.host, address.port),
            family=socket.AF_INET6 if is_ipv6 else socket.AF_INET,
            backlog=socket.SOMAXCONN,
            dualstack_ipv6=address.host == "::",
        )
    except (OSError, LookupError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise FilterdError(f"cannot listen on {address}: {cause}. Pass another {flag}.") from None


def bound_address(listener: socket.socket) -> Address:
    name = listener.getsockname()
    return Address(path=name) if isinstance(name, str) else Address(*name[:2])


def refuse_loop(own: Address, relay: Address) -> None:
    if relay.port == own.port and _is_same_host(own, relay):
        raise FilterdError(f"--relay {relay} is filterd itself. Pass the next server's address.")


def _is_same_host(own: Address, relay: Address) -> bool:
    if own.path or relay.path:
        return os.path.realpath(own.path) == os.path.realpath(relay.path)
    with suppress(socket.gaierror):
        host = ip_address(own.host)
        targets = [ip_address(found[4][0]) for found in socket.getaddrinfo(relay.host, None)]
        return any(
            target == host or (host.is_unspecified and target.is_loopback) for target in targets
        )
    return False


def _listen_on_path(path: Path, group: str | None) -> socket.socket:
    with socket.socket(socket.AF_UNIX) as listener:
        if path.is_socket():
            with socket.socket(socket.AF_UNIX) as probe:
                if probe.connect_ex(str(path)):
                    path.unlink()  # An earlier daemon left it.
        listener.bind(str(path))
        if group:
            shutil.chown(path, group=group)
        path.chmod(0o660 if group else 0o666)
        listener.listen(socket.SOMAXCONN)
        return listener.dup()
