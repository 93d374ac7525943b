"""One connection to a server, from its start to its end. It lives on the background loop."""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

import anyio
from mcp import Client, MCPError, types
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from toolctl import __version__
from toolctl.contracts.mounting import Definitions
from toolctl.contracts.project import Server
from toolctl.contracts.units import spoken
from toolctl.executors.base import Progress, RefusalError
from toolctl.executors.loops import in_background
from toolctl.executors.mcp.results import start_failure
from toolctl.executors.mcp.transports import Link

_MOST_PAGES = 1000
_PROBE_SECONDS = 3

# We report a server's faults in the call's result, with no traceback on the user's terminal.
logging.getLogger("mcp").addHandler(logging.NullHandler())
logging.getLogger("client").addHandler(logging.NullHandler())


class Session:
    def __init__(self, server: Server, start_seconds: float, on_change: Callable[[], None]) -> None:
        self.link = Link(server)
        self.began = time.monotonic()
        self.gave_up_at: float | None = None
        self.definitions: Definitions = []
        self.by_name: dict[str, dict[str, Any]] = {}
        self.ready: Future[None] = _pending()
        """Replaced whenever `definitions` may be out of date. It can end in a RefusalError."""
        self._server = server
        self._on_change = on_change
        self._client: Client | None = None
        self._calls = 0
        self._is_suspect = False
        self._scope: anyio.CancelScope | None = None
        self._wanted = asyncio.Event()
        self._life = in_background(self._live(start_seconds))

    async def call(
        self, name: str, args: dict[str, Any], progress: Progress | None
    ) -> types.CallToolResult:
        async def report(done: float, total: float | None, message: str | None) -> None:
            assert progress is not None
            progress(done, total, message)

        assert self._client is not None
        self._calls += 1
        try:
            return await self._client.call_tool(name, args, progress_callback=progress and report)  # type: ignore[arg-type]
        finally:
            self._calls -= 1

    async def probe(self) -> None:
        """After a call was abandoned: a server that no longer answers at all is ended."""
        self._is_suspect = True
        self._relist()

    async def end(self) -> None:
        self.link.is_open = False
        if self._scope is not None:
            self._scope.cancel()
        await asyncio.wrap_future(self._life)

    async def _live(self, start_seconds: float) -> None:
        cause: BaseException | None = None
        try:
            with anyio.move_on_after(start_seconds) as self._scope:
                async with self._connect() as client, anyio.create_task_group() as followers:
                    self._client = client
                    followers.start_soon(self._listen, client)
                    await self._list(client)
                    self._scope.deadline = float("inf")
                    await self._follow(client)
                    followers.cancel_scope.cancel()
            if self._scope.cancelled_caught and self._scope.deadline != float("inf"):
                self.gave_up_at = time.monotonic()
                cause = TimeoutError(f"it gave no answer within {spoken(start_seconds)}")
        except Exception as error:
            cause = error
        self.link.is_open = False
        if self.ready.done():
            self._on_change()
        else:
            self.ready.set_exception(
                RefusalError(start_failure(self._server.name, self.link, cause))
            )

    def _connect(self) -> Client:
        return Client(
            self.link.open(),
            client_info=types.Implementation(name="toolctl", version=__version__),
            message_handler=self._notice,
            validate_tool_results=False,  # The pipeline does, and says where they differ.
            cache=None,
        )

    async def _follow(self, client: Client) -> None:
        while self.link.is_alive:
            await self._wanted.wait()
            self._wanted.clear()
            # A server that is busy with other calls has a reason to be slow.
            is_probe, self._is_suspect = self._is_suspect and not self._calls, False
            with anyio.move_on_after(_PROBE_SECONDS if is_probe else 30) as attempt:
                await self._list(client)
            if attempt.cancelled_caught:
                self.link.is_open = False

    async def _list(self, client: Client) -> None:
        definitions: Definitions = []
        cursor: str | None = None
        for _ in range(_MOST_PAGES):
            page = await client.list_tools(cursor=cursor)
            definitions += [
                t.model_dump(mode="json", by_alias=True, exclude_none=True) for t in page.tools
            ]
            if (cursor := page.next_cursor) is None:
                break
        else:
            raise ValueError(f"its tool list has more than {_MOST_PAGES} pages")
        if definitions != self.definitions:
            self.definitions, self.by_name = (
                definitions,
                {each["name"]: each for each in definitions},
            )
        if not self._wanted.is_set():
            self.ready.set_result(None)

    async def _listen(self, client: Client) -> None:
        tools = client.server_capabilities.tools
        if client.protocol_version in MODERN_PROTOCOL_VERSIONS and tools and tools.list_changed:
            with suppress(MCPError):
                async with client.listen(tools_list_changed=True) as changes:
                    async for _ in changes:
                        self._list_changed()

    async def _notice(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self._list_changed()

    def _list_changed(self) -> None:
        self._relist()
        self._on_change()

    def _relist(self) -> None:
        if self.link.is_open:
            self.ready = _pending() if self.ready.done() else self.ready
            self._wanted.set()


def _pending() -> Future[None]:
    future: Future[None] = Future()
    future.set_running_or_notify_cancel()
    return future
