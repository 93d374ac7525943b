"""Serves one client on stdin and stdout."""

import asyncio
import os
from collections.abc import AsyncIterator
from typing import Any, Self

import anyio
from mcp import stdio_server, types
from mcp.shared.message import SessionMessage

from toolctl.executors.lines import LineReader, LineWriter
from toolctl.executors.waiting import TICK
from toolctl.server.gateway import Gateway

_LAST_ANSWER_SECONDS = 3


async def serve_stdio(gateway: Gateway, stopping: asyncio.Event) -> None:
    """Until stdin ends."""
    # The protocol moves to a descriptor of its own, so no stray print can reach the client.
    protocol = os.dup(1)
    os.dup2(2, 1)
    incoming: Any = LineReader(0)
    outgoing: Any = LineWriter(protocol)
    async with anyio.create_task_group() as group:
        group.start_soon(_cancel_at, stopping, group.cancel_scope)
        async with stdio_server(incoming, outgoing) as streams:
            both: Any = _Lingering(*streams)
            await gateway.run(both, both, gateway.create_initialization_options())
        group.cancel_scope.cancel()


async def _cancel_at(event: asyncio.Event, scope: anyio.CancelScope) -> None:
    await event.wait()
    scope.cancel()


class _Lingering:
    """The SDK's two streams. It would drop the requests that are open when stdin ends."""

    def __init__(self, reading: Any, writing: Any) -> None:
        self._reading = reading
        self._writing = writing
        self._unanswered: set[object] = set()
        self._messages = self._read()

    def __aiter__(self) -> AsyncIterator[SessionMessage | Exception]:
        return self._messages

    async def _read(self) -> AsyncIterator[SessionMessage | Exception]:
        async for item in self._reading:
            match getattr(item, "message", None):
                case types.JSONRPCRequest(id=number, method=method):
                    if method != "subscriptions/listen":
                        self._unanswered.add(number)
                case types.JSONRPCNotification(
                    method="notifications/cancelled", params={"requestId": str() | int() as number}
                ):
                    self._unanswered.discard(number)
            yield item
        with anyio.move_on_after(_LAST_ANSWER_SECONDS):
            while self._unanswered:
                await asyncio.sleep(TICK)

    async def send(self, item: SessionMessage) -> None:
        await self._writing.send(item)
        if isinstance(item.message, types.JSONRPCResponse | types.JSONRPCError):
            self._unanswered.discard(item.message.id)

    async def aclose(self) -> None:
        await self._reading.aclose()
        await self._writing.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()
