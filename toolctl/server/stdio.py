"""Serves one client on stdin and stdout."""

import asyncio
import os
import signal
from typing import Any

import anyio
from mcp import stdio_server

from toolctl.executors.lines import LineReader, LineWriter
from toolctl.server.gateway import Gateway


async def serve_stdio(gateway: Gateway) -> int | None:
    """Until the client leaves or a signal comes. Gives the signal's number, if one did."""
    # The protocol moves to a descriptor of its own, so no stray print can reach the client.
    protocol = os.dup(1)
    os.dup2(2, 1)
    incoming: Any = LineReader(0)
    outgoing: Any = LineWriter(protocol)
    received: list[int] = []
    gateway.watch_mounts()
    with anyio.CancelScope() as serving:

        def stop(number: int) -> None:
            received.append(number)
            serving.cancel()

        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, stop, number)
        try:
            async with stdio_server(incoming, outgoing) as (reading, writing):
                await gateway.run(reading, writing, gateway.create_initialization_options())
        except* BrokenPipeError:
            received.append(signal.SIGPIPE)
    return received[0] if received else None
