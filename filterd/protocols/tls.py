"""A server's TLS context. A renewed certificate is in use from the next handshake on."""

import logging
import ssl
from contextlib import suppress
from functools import cache
from pathlib import Path

from filterd.errors import FilterdError

log = logging.getLogger(__name__)


class ServerTls:
    def __init__(self, cert: Path, key: Path) -> None:
        self._files = cert, key
        self._seen = self._signature()
        self._context = self._load()

    def context(self) -> ssl.SSLContext:
        """Ask for each handshake. A broken or half-renewed pair is refused, and the old stays."""
        if (signature := self._signature()) != self._seen:
            self._seen = signature
            try:
                self._context = self._load()
                log.info("using the renewed certificate %s", self._files[0])
            except FilterdError as error:
                log.error("kept the old certificate: %s", error)
        return self._context

    def _load(self) -> ssl.SSLContext:
        cert, key = self._files
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        try:
            # Without a password given, OpenSSL would ask the terminal for one.
            context.load_cert_chain(cert, key, password="")
        except OSError as error:
            is_content = isinstance(error, ssl.SSLError)
            cause = (
                "they are not a matching, unencrypted PEM pair" if is_content else error.strerror
            )
            raise FilterdError(f"cannot use tls_cert {cert} with tls_key {key}: {cause}.") from None
        return context

    def _signature(self) -> list[tuple[int, int]]:
        with suppress(OSError):
            return [(found.st_ino, found.st_ctime_ns) for found in map(Path.stat, self._files)]
        return []


@cache
def server_tls(cert: Path, key: Path | None) -> ServerTls:
    """One for each pair, so that what root loaded at start-up outlives a reload of settings."""
    return ServerTls(cert, key or cert)
