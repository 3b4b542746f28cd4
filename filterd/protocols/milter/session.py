"""The mail server's connection to the milter.

The server holds the message and we only advise it. On any fault we hang up, and it then follows
its own rule for a missing milter. The only 5xx are those of refuse_above and max_header_bytes.
"""

import logging
import socket
import struct

from filterd.protocols.filtering import Delivery, Envelope, Filtered, Outcome
from filterd.protocols.milter.packets import MilterError, PacketReader, packet, strings
from filterd.protocols.milter.transaction import Client, Transaction
from filterd.protocols.session import Ending, Session, Site

log = logging.getLogger(__name__)

_VERSION = 6
_OPTIONS = struct.Struct("!III")
_ADD_AND_CHANGE_FIELDS = 0x01 | 0x10
_NO_UNKNOWN, _NO_DATA, _LEADING_SPACE = 0x100, 0x200, 0x100000
# The commands that expect a reply, each with the option that spares us it and its round trip.
_NO_REPLY = {
    b"C": 0x1000,
    b"H": 0x2000,
    b"M": 0x4000,
    b"R": 0x8000,
    b"T": 0x10000,
    b"U": 0x20000,
    b"L": 0x80,
    b"N": 0x40000,
    b"B": 0x80000,
}
_WANTED = _NO_UNKNOWN | _NO_DATA | _LEADING_SPACE | sum(_NO_REPLY.values())
_MACROS = (b"j", b"i", b"tls_version", b"auth_authen")
_CONTINUE = packet(b"c")
_REFUSAL = "550 5.7.1 Message refused as spam"
_OVERLOADED = "451 4.3.1 The filter is short of memory, try again later"


class MilterSession(Session):
    def __init__(self, shadow: bool, site: Site) -> None:
        super().__init__(site)
        self._shadow = shadow
        self._options: int | None = None
        self._peer = Client()
        self._mail: Transaction | None = None
        self._last_macros = b""
        self._counted = 0
        self._is_overloaded = False

    async def converse(self) -> None:
        reader, connection = PacketReader(), self.transport.get_extra_info("socket")
        is_tcp = connection.family != socket.AF_UNIX
        try:
            while True:
                replies: list[bytes] = []
                for command, data in reader.feed(await self.read_block()):
                    if command == b"D" and data == self._last_macros:
                        continue  # Postfix repeats them before each field.
                    if command == b"Q":
                        return await self.send(b"".join(replies))
                    replies.append(self._take(command, data))
                    if command == b"E":
                        replies.append(await self._finish())
                self._count_memory()
                if reply := b"".join(replies):
                    await self.send(reply)
                elif is_tcp and not self.transport.is_closing():
                    # With no reply to carry it, our ACK would wait 40 ms, and the server for it.
                    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
        except MilterError as error:
            log.warning("hung up on the milter client %s: %s", self.client, error)

    def _ending(self, now: float) -> Ending | None:
        ending = super()._ending(now)
        is_upload = ending == "idle_timeout" and self._mail and self._mail.is_awaited
        return None if is_upload else ending

    def _take(self, command: bytes, data: bytes) -> bytes:
        if self._options is None and command != b"O":
            raise MilterError("it did not begin by negotiating")
        match command:
            case b"L":
                name, value = strings(data, 2)[:2]
                if not self._is_overloaded:
                    self._transaction().add_field(name, value)
            case b"D":
                self._last_macros = data
                if data[:1] in (b"C", b"M"):
                    self._peer.macros.pop(b"auth_authen", None)  # Unset ones are not sent.
                words = strings(data[1:])
                for name, value in zip(words[::2], words[1::2], strict=False):
                    if (name := name.strip(b"{}")) in _MACROS:
                        self._peer.macros[name] = value[:256]
            case b"B" | b"E":
                if not self._is_overloaded:
                    self._transaction().add_body(data)
            case b"O":
                return self._negotiate(data)
            case b"C":
                name, _, rest = data.partition(b"\0")
                address = rest[3:].rstrip(b"\0") if rest[:1] in (b"4", b"6") else b""
                self._peer.name, self._peer.address = name[:256], address[:64]
            case b"H":
                self._peer.helo = strings(data, 1)[0][:256]
            case b"M":
                self._reset()
                self._transaction().sender = _address(data)
            case b"R":
                if not self._is_overloaded:
                    self._transaction().add_recipient(_address(data))
            case b"A":
                self._reset()
            case b"K":
                self._reset()
                self._peer, self._last_macros = Client(), b""
            case _ if command not in _NO_REPLY:
                raise MilterError(f"unknown command {command!r}")
        return _CONTINUE if _NO_REPLY.get(command, 0) & ~(self._options or 0) else b""

    def _negotiate(self, data: bytes) -> bytes:
        if len(data) < _OPTIONS.size:
            raise MilterError("its negotiation was cut short")
        version, actions, offered = _OPTIONS.unpack_from(data)
        if version < 2 or _ADD_AND_CHANGE_FIELDS & ~actions:
            raise MilterError("it will not let us add and remove header fields")
        self._options = offered & _WANTED
        agreed = _OPTIONS.pack(min(version, _VERSION), _ADD_AND_CHANGE_FIELDS, self._options)
        return packet(b"O", agreed)

    def _transaction(self) -> Transaction:
        if not self._mail:
            self._mail = Transaction(b"" if (self._options or 0) & _LEADING_SPACE else b" ")
            self.is_busy = True
        return self._mail

    def _count_memory(self) -> None:
        if self._mail:
            self._is_overloaded |= not self.hold(self._mail.held - self._counted)
            self._counted = self._mail.held

    def _reset(self) -> None:
        self._mail, self.is_busy, self._is_overloaded = None, False, False
        self._counted = 0
        self.release()

    async def _finish(self) -> bytes:
        mail, peer = self._transaction(), self._peer
        self._count_memory()
        client = peer.address.decode(errors="replace")
        envelope = Envelope(
            client if _is_address(client) else self.client, mail.sender, mail.recipients
        )

        def report(outcome: Outcome, reply: str, filtered: Filtered | None = None) -> None:
            self.service.report(Delivery("milter", envelope, mail.size, outcome, reply, filtered))

        raw = mail.message(peer)
        if cause := self.limits.header_refusal(raw):
            report("oversize", reply := f"552 5.3.4 {cause}")
            answer = _smtp_reply(reply)
        elif peer.macros.get(b"auth_authen"):
            # Our own users' mail is not ours to mark, nor theirs.
            answer = mail.removals(self._shadow) + _CONTINUE
        elif self._is_overloaded:
            report("overloaded", _OVERLOADED)
            answer = _smtp_reply(_OVERLOADED)
        elif (filtered := await self.service.filter(raw, envelope)).refuse:
            report("rejected", _REFUSAL, filtered)
            answer = _smtp_reply(_REFUSAL)
        else:
            queue_id = peer.macros.get(b"i", b"").decode(errors="replace")
            report("accepted", queue_id, filtered)
            answer = mail.edits(filtered) + _CONTINUE
        self._reset()
        return answer


def _address(data: bytes) -> str:
    return strings(data, 1)[0].strip(b"<>").decode(errors="replace")


def _is_address(text: str) -> bool:
    """The log takes a client's address unquoted."""
    return bool(text) and not text.strip("0123456789abcdefABCDEF.:IPv")


def _smtp_reply(text: str) -> bytes:
    return packet(b"y", text.encode() + b"\0")
