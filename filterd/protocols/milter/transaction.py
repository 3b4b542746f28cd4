"""One message as a milter sees it, in pieces, and our edits to it. No I/O happens here."""

import time
from collections import Counter
from dataclasses import dataclass, field

from filterd.message.limits import MAX_SCANNED_BYTES
from filterd.message.stamping import is_replaced
from filterd.message.tagging import tagged_subject
from filterd.protocols.filtering import Filtered
from filterd.protocols.milter.packets import field_packet

# All that the reader looks at, even if every line end is CRLF. The server keeps the rest.
_KEPT_BODY_BYTES = 2 * (MAX_SCANNED_BYTES + 1)
_OBJECT_BYTES = 64
_INSERT, _CHANGE = b"i", b"m"


@dataclass(slots=True)
class Client:
    """The mail server's client. `macros` are the server's, named without braces."""

    name: bytes = b""
    address: bytes = b""
    helo: bytes = b""
    macros: dict[bytes, bytes] = field(default_factory=dict)

    def received_field(self) -> bytes:
        """A milter is not shown the server's own, which the stored message will have."""
        if not (self.address and (server := self.macros.get(b"j"))):
            return b""
        name = b"unknown" if self.name.startswith(b"[") else self.name
        line = b"Received: from %s (%s [%s]) by %s with %s id %s; %s" % (
            *(self.helo, name, self.address, server),
            b"ESMTPS" if self.macros.get(b"tls_version") else b"ESMTP",
            self.macros.get(b"i", b"NOQUEUE"),
            time.strftime("%a, %d %b %Y %H:%M:%S %z").encode(),
        )
        return line.translate(None, b"\r\n") + b"\r\n"


class Transaction:
    def __init__(self, gap: bytes, sender: str = "") -> None:
        """`gap` is the space after a colon, if the server takes it off and puts it back."""
        self.sender, self._gap = sender, gap
        self.recipients: list[str] = []
        # The message's size, and how much memory we need for it.
        self.size = self.held = 0
        self._header, self._body = bytearray(), bytearray()
        self._suspects: list[bytes] = []
        self._subject: tuple[bytes, bytes] | None = None

    @property
    def is_awaited(self) -> bool:
        """The server is taking the message from its client, and tells us nothing meanwhile."""
        return bool(self.recipients) and not self.size

    def add_recipient(self, address: str) -> None:
        self.recipients.append(address)
        self.held += len(address) + _OBJECT_BYTES

    def add_field(self, name: bytes, value: bytes) -> None:
        line = b"%s:%s%s\r\n" % (name, self._gap, value)
        self._header += line
        self.size += len(line)
        self.held += len(line) + _OBJECT_BYTES
        lower = name.lower()
        if lower.startswith((b"x-spam", b"x-filterd")):
            self._suspects.append(lower)
        elif lower == b"subject" and not self._subject:
            self._subject = name, value

    def add_body(self, chunk: bytes) -> None:
        self.size += len(chunk)
        kept = chunk[: _KEPT_BODY_BYTES - len(self._body)]
        self._body += kept
        self.held += len(kept)

    def message(self, client: Client) -> bytes:
        return b"".join((client.received_field(), self._header, b"\r\n", self._body))

    def removals(self, shadow: bool) -> bytes:
        counts = Counter(name for name in self._suspects if is_replaced(name, shadow))
        # From the last, since servers differ on whether a deleted field keeps its number.
        return b"".join(
            field_packet(_CHANGE, number, name, b"")
            for name, count in counts.items()
            for number in range(count, 0, -1)
        )

    def edits(self, filtered: Filtered) -> bytes:
        edits = [self.removals(filtered.shadow)]
        if filtered.tag:
            name, value = self._subject or (b"Subject", b"")
            action, number = (_CHANGE, 1) if self._subject else (_INSERT, 0)
            edits.append(self._edit(action, number, name, tagged_subject(value, filtered.tag)))
        edits += [
            self._edit(_INSERT, 0, name.encode(), value.encode())
            for name, value in reversed(filtered.fields)
        ]
        return b"".join(edits)

    def _edit(self, action: bytes, number: int, name: bytes, value: bytes) -> bytes:
        space = b"" if self._gap else b" "
        return field_packet(action, number, name, space + value.replace(b"\r\n", b"\n"))
