"""A next server that keeps the exact bytes that it is sent, and can be made to fail."""

import socketserver
import threading
from contextlib import contextmanager, suppress

from tests.support.programs import HOST


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 256


@contextmanager
def serving(handler):
    with _Server((HOST, 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        server.port, server.messages = server.server_address[1], []
        try:
            yield server
        finally:
            server.shutdown()


def read_data(lines):
    """The message up to the dot, or None if the lines end first."""
    message = []
    for line in lines:
        if line == b".\r\n":
            return b"".join(message)
        message.append(line.removeprefix(b"."))
    return None


def next_server(hangs_up_at=lambda stage: False):
    """`hangs_up_at` is asked before each reply: with the command's verb, or with `.`."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            with suppress(ConnectionError):
                self.converse()

        def converse(self):
            self.wfile.write(b"220 next.test\r\n")
            for line in self.rfile:
                verb = line[:4].upper()
                if verb == b"QUIT" or hangs_up_at(verb):
                    return
                if verb == b"DATA":
                    self.wfile.write(b"354 Go on\r\n")
                    if (message := read_data(self.rfile)) is None:
                        return
                    self.server.messages.append(message)
                    if hangs_up_at(b"."):
                        return
                self.wfile.write(b"250 Ok\r\n")

    return serving(Handler)
