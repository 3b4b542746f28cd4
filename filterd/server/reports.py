"""The listener that `filterd learn --server` talks to."""

import grp
import hmac
import logging
import os
import socket
import struct
import threading
from collections.abc import Callable
from contextlib import ExitStack
from io import BufferedIOBase
from pathlib import Path

import msgspec

from filterd.errors import FilterdError
from filterd.feedback.client import read_token
from filterd.feedback.report import GO_AHEAD, Answer, Report, read_opening, read_rest
from filterd.feedback.senders import as_sent_by
from filterd.feedback.spool import make_shared_spool, spool_beside
from filterd.protocols.addresses import Address
from filterd.protocols.tls import server_tls
from filterd.server.settings import Settings
from filterd.server.sockets import bound_address, listen

log = logging.getLogger(__name__)

MAX_REPORTERS_AT_ONCE = 32
_WAIT_SECONDS = 5
# Process, user and group.
_PEER = struct.Struct("iII")

Record = Callable[[Report], str]


class ReportListener:
    """It is made before root is dropped, which may be needed to read the key."""

    def __init__(self, address: Address, settings: Settings) -> None:
        self._token, self._tls, self._group = "", None, settings.learn_group
        self.spool = spool_beside(Path(address.path)) if address.path else None
        if settings.learn_server:
            raise FilterdError(
                "only the label store's owner takes reports."
                " Leave out --learn-listen or --learn-server."
            )
        if not address.path:
            if not settings.learn_cert:
                raise FilterdError(
                    "reports over a network need TLS. Pass --learn-cert and --learn-key,"
                    " or give --learn-listen the path of a Unix socket."
                )
            self._token = read_token(settings.learn_token_file)
            self._tls = server_tls(settings.learn_cert, settings.learn_key)
        try:
            self._group_id = grp.getgrnam(self._group).gr_gid if self._group else None
        except KeyError:
            raise FilterdError(
                f"there is no group {self._group}. Add it, or pass another --learn-group."
            ) from None
        self.socket = listen(address, "--learn-listen", self._group or _own_group())
        if address.path and not self._group:
            Path(address.path).chmod(0o600)

    def prepare(self) -> None:
        """As the daemon's own user."""
        if self.spool:
            try:
                make_shared_spool(self.spool, self._group_id)
            except OSError as error:
                raise FilterdError(
                    f"cannot make the spool {self.spool}: {error.strerror}. The daemon's user must"
                    " own the socket's folder, and be in --learn-group."
                ) from None
        log.info("taking reports on %s", bound_address(self.socket))

    def start(self, record: Record) -> None:
        """Threads suit it: each waits for the disk, and none of them handles mail in transit."""
        for _ in range(MAX_REPORTERS_AT_ONCE):
            threading.Thread(target=self._accept, args=[record], daemon=True).start()

    def _accept(self, record: Record) -> None:
        while True:
            try:
                with ExitStack() as stack:
                    connection = stack.enter_context(self.socket.accept()[0])
                    connection.settimeout(_WAIT_SECONDS)
                    if self._tls:
                        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                        secured = self._tls.context().wrap_socket(connection, server_side=True)
                        connection = stack.enter_context(secured)
                    stream = stack.enter_context(connection.makefile("rwb"))
                    answer = self._answer(connection, stream, record)
                    stream.write(msgspec.json.encode(answer) + b"\n")
            except Exception as error:
                # Its text may quote the mail.
                log.warning("a report failed: %s", type(error).__name__)

    def _answer(self, connection: socket.socket, stream: BufferedIOBase, record: Record) -> Answer:
        try:
            opening = read_opening(stream)
            if self._tls and not hmac.compare_digest(opening.token.encode(), self._token.encode()):
                raise FilterdError("the token is wrong. Copy the daemon's --learn-token-file.")
            stream.write(GO_AHEAD)
            stream.flush()
            report = read_rest(stream, opening)
        except FilterdError as error:
            log.warning("refused a report: %s", error)
            return Answer("refused", str(error))
        if self._group and not self._tls:
            peer = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _PEER.size)
            report = as_sent_by(report, _PEER.unpack(peer)[1], os.geteuid())
        try:
            return Answer("recorded", record(report))
        except (FilterdError, OSError) as error:
            log.error("could not record a report: %s", error)
            return Answer("later", str(error))


def _own_group() -> str:
    return grp.getgrgid(os.getegid()).gr_name
