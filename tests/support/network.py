"""Two private networks and a cable between them, for a client that is really outside."""

import ctypes
import os
import subprocess
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from tests.support import needs

SERVER_ADDRESSES = ["192.0.2.25", "2001:db8::25"]
CLIENT_ADDRESSES = ["192.0.2.7", "2001:db8::7"]

_CLONE_NEWNET = 0x40000000
_CURRENT = Path("/proc/thread-self/ns/net")
_LIBC = ctypes.CDLL(None)


@contextmanager
def server_network():
    """This thread, and what it starts, is in the server's. Yields `with outside():`."""
    needs.root("to make network namespaces")
    with ExitStack() as stack:
        stack.callback(_move_to, stack.enter_context(_CURRENT.open()))
        client, server = stack.enter_context(_new()), stack.enter_context(_new())
        _ip(
            f"link add eth0 type veth peer name eth0 netns /proc/{os.getpid()}/fd/{client.fileno()}"
        )
        outside = partial(_visit, client, server)
        _bring_up(*SERVER_ADDRESSES)
        with outside():
            _bring_up(*CLIENT_ADDRESSES)
        yield outside


@contextmanager
def _visit(there, home):
    _move_to(there)
    try:
        yield
    finally:
        _move_to(home)


def _new():
    assert _LIBC.unshare(_CLONE_NEWNET) == 0
    return _CURRENT.open()


def _move_to(namespace):
    assert _LIBC.setns(namespace.fileno(), _CLONE_NEWNET) == 0


def _bring_up(ipv4, ipv6):
    _ip(f"address add {ipv4}/24 dev eth0")
    _ip(f"address add {ipv6}/64 dev eth0 nodad")
    _ip("link set lo up")
    _ip("link set eth0 up")


def _ip(words):
    subprocess.run([needs.program("ip"), *words.split()], check=True)
