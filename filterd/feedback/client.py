"""Send reports to the daemon that owns the store. Dovecot waits for this, so it imports little."""

import socket
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from filterd.errors import FilterdError
from filterd.feedback.report import GO_AHEAD, MAX_LINE_BYTES, Answer, Report, encode_report

if TYPE_CHECKING:
    from ssl import SSLContext

# For each step. Dovecot kills a script after ten seconds, and the report must be spooled by then.
WAIT_SECONDS = 2.0
MIN_TOKEN_CHARACTERS = 16


class UnreachedError(FilterdError):
    """The report may be taken later."""


@dataclass(frozen=True)
class LearnServer:
    """At a Unix socket's path, or with `tls` at a host and port."""

    place: str | tuple[str, int]
    token: str = field(default="", repr=False)
    tls: SSLContext | None = None

    def __str__(self) -> str:
        return self.place if isinstance(self.place, str) else "{}:{}".format(*self.place)

    def send(self, report: Report) -> str:
        """Return what came of it, once it is in the store."""
        opening, _, raw = encode_report(report, self.token).partition(b"\n")
        try:
            with self._connect() as connection, connection.makefile("rwb") as stream:
                # In two steps, so that no mail goes to a server that refuses us.
                for part in (opening + b"\n", raw):
                    stream.write(part)
                    stream.flush()
                    if (line := stream.readline(MAX_LINE_BYTES)) != GO_AHEAD:
                        break
            answer = msgspec.json.decode(line, type=Answer)
        except PermissionError:
            raise FilterdError(
                f"this user may not use {self}. Add it to the daemon's --learn-group."
            ) from None
        except OSError as error:
            if doubt := getattr(error, "verify_message", "").rstrip("."):
                raise FilterdError(
                    f"cannot trust {self}: {doubt}. Check its name and --learn-ca."
                ) from None
            raise UnreachedError(f"cannot reach {self}: {error.strerror or error}") from None
        except msgspec.DecodeError, UnicodeError:
            raise UnreachedError(f"{self} gave no answer") from None
        if answer.status == "later":
            raise UnreachedError(f"{self} cannot take it: {answer.text.rstrip('.')}")
        if answer.status == "refused":
            raise FilterdError(f"{self} refused the report: {answer.text}")
        return answer.text

    def _connect(self) -> socket.socket:
        if isinstance(self.place, str):
            with socket.socket(socket.AF_UNIX) as local:
                local.settimeout(WAIT_SECONDS)
                local.connect(self.place)
                return local.dup()
        assert self.tls
        with socket.create_connection(self.place, WAIT_SECONDS) as plain:
            plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return self.tls.wrap_socket(plain, server_hostname=self.place[0])


def read_token(path: Path | None) -> str:
    if not path:
        raise FilterdError("reports over TLS need a token. Pass --learn-token-file.")
    token = path.read_text(encoding="utf-8-sig", errors="replace").strip()
    if not MIN_TOKEN_CHARACTERS <= len(token) <= 1000:
        raise FilterdError(
            f"the token in {path} must have {MIN_TOKEN_CHARACTERS} to 1,000 characters."
            " Make one with: openssl rand -hex 32"
        )
    return token
