"""Runs a transport until it ends or a signal comes, and leaves no call without its result line."""

import asyncio
import signal
from collections.abc import Awaitable, Callable

from toolctl.server.gateway import Gateway

Transport = Callable[[Gateway, asyncio.Event], Awaitable[None]]
"""It must return soon after the event is set."""

_SENDING_SECONDS = 0.1


async def serve(gateway: Gateway, transport: Transport) -> int | None:
    """Gives the number of the signal that ended it, if one did."""
    received: asyncio.Queue[int] = asyncio.Queue()
    stopping = asyncio.Event()

    async def stop_at_signal() -> int:
        number = await received.get()
        await gateway.stop_calls()
        await asyncio.sleep(_SENDING_SECONDS)  # So that clients learn how their calls ended.
        stopping.set()
        return number

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:  # As under nohup.
            asyncio.get_running_loop().add_signal_handler(number, received.put_nowait, number)
    stopper = asyncio.create_task(stop_at_signal())
    gateway.watch_mounts()
    try:
        await transport(gateway, stopping)
    except* ConnectionError:  # The client has stopped reading.
        received.put_nowait(signal.SIGPIPE)
        await stopper
    finally:
        await gateway.stop_calls()
    return stopper.result() if stopper.done() else None
