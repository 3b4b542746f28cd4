import asyncio

from filterd.protocols.addresses import Address
from filterd.protocols.smtp import relay
from tests.support.next_server import next_server
from tests.support.programs import HOST


def test_a_waiting_server_is_kept_awake_but_not_pestered(monkeypatch):
    heard = []

    async def wait(port):
        connection = relay.Relay(timeout=10)
        await connection.connect(Address(HOST, port))
        await connection.command(b"EHLO client.test")
        await connection.keep_awake()
        monkeypatch.setattr(relay, "KEEP_AWAKE_SECONDS", 0.01)
        await asyncio.sleep(0.02)
        await connection.keep_awake()
        connection.close()

    with next_server(heard.append) as server:
        asyncio.run(wait(server.port))
    assert heard == [b"EHLO", b"NOOP"]
