"""Share new connections evenly. Left to the kernel, one worker takes the whole of a burst."""

import asyncio
import socket
from collections.abc import Callable

from filterd.protocols.occupancy import Occupancy

# How many milliseconds a connection is left to the others, who may be stuck on a costly message.
PATIENCE = 20
_MOST_OUT_OF_TURN = 64


async def accept(
    listener: socket.socket, session: Callable[[], asyncio.Protocol], occupancy: Occupancy
) -> None:
    """Until it is cancelled, which closes the listener."""
    is_ahead, out_of_turn, taken = asyncio.Event(), 0, 0

    def start() -> asyncio.Protocol:
        nonlocal taken
        taken += 1
        if taken > out_of_turn and occupancy.lead() >= 0:
            is_ahead.set()
        return session()

    loop = asyncio.get_running_loop()
    with listener:
        while True:
            server = await loop.create_server(start, sock=listener.dup(), backlog=socket.SOMAXCONN)
            try:
                await is_ahead.wait()
            finally:
                server.close()
            if await _others_catch_up(listener, occupancy):
                out_of_turn = 0
            else:
                out_of_turn = min(2 * out_of_turn + 1, _MOST_OUT_OF_TURN)
            is_ahead.clear()
            taken = 0


async def _others_catch_up(listener: socket.socket, occupancy: Occupancy) -> bool:
    """Return once a connection waits that is ours to take, or that the others leave."""
    loop, is_waiting = asyncio.get_running_loop(), asyncio.Event()
    last_fewest = waited = 0
    while waited < PATIENCE:
        loop.add_reader(listener, is_waiting.set)
        try:
            await is_waiting.wait()
        finally:
            loop.remove_reader(listener)
        if (lead := occupancy.lead()) <= 0:
            return True
        # Only their count shows that they are at work. Our lead also falls as our clients leave.
        fewest = occupancy.own_connections - lead
        last_fewest, waited = fewest, waited + 1 if fewest == last_fewest else 0
        await asyncio.sleep(0.001)
        is_waiting.clear()
    return False
