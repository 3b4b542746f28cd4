"""Share new connections evenly. Left to the kernel, one worker takes the whole of a burst."""

import asyncio
import socket
from collections.abc import Callable

from filterd.protocols.occupancy import Occupancy

_LEAD = 2
# Short, since the others may be too busy to take their turn.
_STAND_BACK_SECONDS = 0.005


async def accept(
    listener: socket.socket, session: Callable[[], asyncio.Protocol], occupancy: Occupancy
) -> None:
    """Until it is cancelled, which closes the listener."""
    is_ahead = asyncio.Event()

    def start() -> asyncio.Protocol:
        if occupancy.lead() >= _LEAD:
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
            await asyncio.sleep(_STAND_BACK_SECONDS)
            is_ahead.clear()
