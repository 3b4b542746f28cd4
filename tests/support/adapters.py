"""A daemon with every way in, and small clients for the milter and spamd protocols."""

import re
import socket
import struct
import subprocess
from contextlib import contextmanager

from tests.support import needs
from tests.support.docs import doc_block
from tests.support.exim import running_exim
from tests.support.programs import HOST, PROJECT, free_port, running_daemon, smtp, wait_until

ALL_OPTIONS = 0x1FFFFF


@contextmanager
def running_adapters(folder, *flags, relay_port=None):
    """The daemon also has `milter_port` and `spamd_port`."""
    ways = "--milter", f"{HOST}:0", "--spamd", f"{HOST}:0"
    with running_daemon(folder, relay_port or free_port(), *ways, *flags) as daemon:
        for name in ("milter", "spamd"):
            found = wait_until(lambda name=name: re.search(rf"{name} on \S+:(\d+)", daemon.log))
            setattr(daemon, f"{name}_port", int(found[1]))
        yield daemon


def connect_milter(postfix, port):
    """As docs/milter.md says."""
    script = postfix.root / "deploy/postfix/milter.sh"
    script.parent.mkdir(parents=True, exist_ok=True)
    script.write_text(
        (PROJECT / "deploy/postfix/milter.sh").read_text().replace("11332", str(port))
    )
    script.chmod(0o755)
    postfix.run(doc_block("milter"))


def exchange(port, data):
    """Send all, and read until the other side hangs up."""
    with socket.create_connection((HOST, port), timeout=60) as connection:
        connection.sendall(data)
        connection.shutdown(socket.SHUT_WR)
        return connection.makefile("rb").read()


def spamd_request(method, raw, version="1.5", headers=""):
    return f"{method} SPAMC/{version}\r\n{headers}Content-length: {len(raw)}\r\n\r\n".encode() + raw


def spamc(port, raw, *flags):
    command = [needs.program("spamc"), "-d", HOST, "-p", str(port), "-x", *flags]
    return subprocess.run(command, input=raw, capture_output=True, timeout=60)


def milter_packet(command, *strings, data=b""):
    data += b"".join(string + b"\0" for string in strings)
    return struct.pack("!I", len(data) + 1) + command + data


def milter_offer(options=ALL_OPTIONS, version=6, actions=0x1FF):
    return milter_packet(b"O", data=struct.pack("!III", version, actions, options))


def milter_mail(raw, recipients=(b"office@example.org",)):
    """The packets for a CRLF message, from MAIL to its end."""
    header, _, body = raw.partition(b"\r\n\r\n")
    fields = [field.split(b":", 1) for field in re.split(rb"\r\n(?![ \t])", header)]
    return [
        milter_packet(b"M", b"<sender@example.net>"),
        *[milter_packet(b"R", b"<%s>" % recipient) for recipient in recipients],
        *[milter_packet(b"L", name, value.replace(b"\r\n", b"\n")) for name, value in fields],
        milter_packet(b"N"),
        *[milter_packet(b"B", data=body[at : at + 65535]) for at in range(0, len(body), 65535)],
        milter_packet(b"E"),
    ]


def milter_replies(port, *packets):
    data, replies = exchange(port, b"".join(packets)), []
    while data:
        end = 4 + int.from_bytes(data[:4])
        replies.append((data[4:5], data[5:end]))
        data = data[end:]
    return replies


def milter_fields(port, raw, **options):
    """What the milter adds."""
    replies = milter_replies(port, milter_offer(), *milter_mail(raw, **options))
    added = [data[4:].decode().split("\0") for command, data in replies if command == b"i"]
    return {name: value.strip() for name, value, _end in added}


@contextmanager
def running(command, is_ready, **options):
    """Some other server, for as long as the block lasts."""
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            wait_until(lambda: process.poll() is not None or is_ready(), 120)
            assert process.poll() is None, f"{command[0]} ended"
            yield process
        finally:
            process.terminate()


def exim_by_spamd(port, **more):
    main = doc_block("exim spamd").replace("783", str(port))
    acl = (PROJECT / "deploy/exim/spamd.acl").read_text()
    return running_exim(main=main, data_acl=acl, **more)


def exim_by_proxy(port):
    router, transport = (PROJECT / f"deploy/exim/proxy.{part}" for part in ("router", "transport"))
    transports = transport.read_text().replace("10025", str(port))
    return running_exim(
        main=doc_block("exim proxy"), routers=router.read_text(), transports=transports
    )


def send_from_outside(port, raw, sender="sender@example.net", to="office@example.org"):
    """From an address that the server does not take for its own."""
    with smtp(port, source_address=("127.0.0.3", 0)) as client:
        client.sendmail(sender, to, raw)
