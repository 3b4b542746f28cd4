"""A stand-in for the next server, which delivers each message to a file."""

import asyncio
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from aiosmtpd.smtp import SMTP, Envelope


class Sink:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.delivered: list[Path] = []
        self.port = 0

    async def handle_DATA(self, _server: SMTP, _session: object, envelope: Envelope) -> str:  # noqa: N802
        path = self.folder / f"{len(self.delivered) + 1}.eml"
        path.write_bytes(envelope.original_content or b"")
        self.delivered.append(path)
        return f"250 Delivered as {path.name}"


class _AnyLineLength(SMTP):
    line_length_limit = 2**30


@contextmanager
def running_sink(folder: Path) -> Iterator[Sink]:
    folder.mkdir()
    sink, loop = Sink(folder), asyncio.new_event_loop()

    def session() -> SMTP:
        return _AnyLineLength(sink, hostname="sink.localhost", data_size_limit=None, loop=loop)

    server = loop.run_until_complete(loop.create_server(session, "127.0.0.1", 0))
    sink.port = server.sockets[0].getsockname()[1]
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        yield sink
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        server.close()
        loop.close()
