"""Runs a transport until it ends or a signal comes, and leaves no call without its result line."""

import asyncio
import signal
from collections.abc import Awaitable, Callable

from toolctl.server.gateway import Gateway

Transport = Callable[[Gateway, asyncio.Event], Awaitable[None]]
"""It must return soon after the event is set."""


async def serve(gateway: Gateway, transport: Transport) -> int:
    """Gives the exit status."""
    stopping, status = asyncio.Event(), 0

    def stop(number: int) -> None:
        nonlocal status
        status = status or 128 + number
        stopping.set()

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:  # As under nohup.
            asyncio.get_running_loop().add_signal_handler(number, stop, number)
    gateway.watch_mounts()
    try:
        await transport(gateway, stopping)
    finally:
        await gateway.stop_calls()
    return status
