"""Cheap clients: a message is encoded before the clock starts. Any refusal is a fault."""

import socket
import struct
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import BinaryIO, NamedTuple

from benchmarks.processes import HOST
from filterd.message.headers import split_header
from filterd.message.lines import with_crlf, with_lf
from filterd.protocols.milter.packets import packet

Send = Callable[[bytes], None]
_SENDER, _RECIPIENT = b"<sender@example.net>", b"<recipient@example.org>"
_MILTER_CHUNK = 65535
_QUEUE_ID = b"i\x004Xk2Lq0Zz\0"


class Client(NamedTuple):
    encode: Callable[[bytes], bytes]
    connect: Callable[[int], AbstractContextManager[Send]]

    def singly(self) -> Client:
        """The same, with a new connection for each message."""

        def send_one(port: int, encoded: bytes) -> None:
            with self.connect(port) as send:
                send(encoded)

        return Client(self.encode, lambda port: nullcontext(partial(send_one, port)))


@contextmanager
def _connection(port: int) -> Iterator[tuple[Send, BinaryIO]]:
    with socket.create_connection((HOST, port), 300) as link, link.makefile("rb") as replies:
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        yield link.sendall, replies


def _expect(reply: bytes, start: bytes | tuple[bytes, ...]) -> None:
    if not reply.startswith(start):
        raise RuntimeError(f"expected {start!r}, and got {reply[:200]!r}")


def _smtp_data(raw: bytes) -> bytes:
    return (b"\n" + raw).replace(b"\n.", b"\n..")[1:] + b".\r\n"


@contextmanager
def _smtp(greeting: bytes, port: int) -> Iterator[Send]:
    with _connection(port) as (write, replies):

        def say(data: bytes, code: bytes = b"250") -> None:
            write(data)
            while (line := replies.readline())[3:4] == b"-":
                pass
            _expect(line, code)

        def send(data: bytes) -> None:
            say(b"MAIL FROM:%s\r\n" % _SENDER)
            say(b"RCPT TO:%s\r\n" % _RECIPIENT)
            say(b"DATA\r\n", b"354")
            say(data)

        say(b"", b"220")
        say(b"%s client.example.net\r\n" % greeting)
        yield send
        say(b"QUIT\r\n", b"221")


def _milter_packets(raw: bytes) -> bytes:
    """As Postfix sends them to a milter that wants no reply before the end."""
    headers, body = split_header(with_lf(raw))
    body = with_crlf(body)
    content = [(b"L", b"%s\0 %s\0" % (n, value.replace(b"\0", b""))) for n, value in headers.fields]
    content.append((b"N", b""))
    content += [(b"B", body[at : at + _MILTER_CHUNK]) for at in range(0, len(body), _MILTER_CHUNK)]
    events = [(b"M", _SENDER + b"\0"), (b"R", _RECIPIENT + b"\0"), *content, (b"E", b"")]
    return b"".join(packet(b"D", kind + _QUEUE_ID) + packet(kind, data) for kind, data in events)


@contextmanager
def _milter(port: int) -> Iterator[Send]:
    with _connection(port) as (write, replies):

        def reply() -> bytes:
            return replies.read(int.from_bytes(replies.read(4)))

        def send(packets: bytes) -> None:
            write(packets)
            while (answer := reply()).startswith((b"i", b"h", b"m")):  # Changes to the header.
                pass
            _expect(answer, (b"c", b"a"))

        write(packet(b"O", struct.pack("!III", 6, 0x1FF, 0x1FFFFF)))
        _expect(reply(), b"O")
        write(packet(b"C", b"client.example.net\x004\x04\x00192.0.2.1\0"))
        write(packet(b"H", b"client.example.net\0"))
        yield send
        write(packet(b"Q"))


def _one_request(first_line: bytes, success: bytes) -> Client:
    def encode(raw: bytes) -> bytes:
        return b"%s\r\nContent-length: %d\r\n\r\n%s" % (first_line, len(raw), raw)

    def send(port: int, request: bytes) -> None:
        with _connection(port) as (write, replies):
            write(request)
            _expect(replies.read().partition(b" ")[2], success)

    return Client(encode, lambda port: nullcontext(partial(send, port)))


SMTP = Client(_smtp_data, partial(_smtp, b"EHLO"))
RSPAMD = _one_request(b"POST /checkv2 HTTP/1.1", b"200 ")
BY_PROTOCOL = {
    "smtp": SMTP,
    "lmtp": Client(_smtp_data, partial(_smtp, b"LHLO")),
    "milter": Client(_milter_packets, _milter),
    "spamd": _one_request(b"PROCESS SPAMC/1.5", b"0 "),
}
