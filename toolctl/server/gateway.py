"""The MCP server: it lists a caller's tools, and sends each call through the pipeline."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any

import anyio
from mcp import types
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.models import InitializationOptions
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from toolctl import __version__
from toolctl.contracts.runs import Mcp
from toolctl.contracts.tools import Tool
from toolctl.executors.base import RefusalError
from toolctl.executors.loops import LoopWaits, on_this_loop
from toolctl.executors.waiting import Waits
from toolctl.export.definitions import export_tools
from toolctl.harness import approving
from toolctl.harness.calls import PLAIN, Answer, Call, Options
from toolctl.harness.describing import usable_tools
from toolctl.harness.pipeline import Pipeline
from toolctl.model.errors import InputError
from toolctl.model.results import Result
from toolctl.server.asking import Asker
from toolctl.server.callers import Callers, Identity, Request
from toolctl.server.results import call_result, listed_tool

# A server that takes longer to start is left out of the list, and announced when it is ready.
_LIST_PATIENCE = 10.0
_MOST_LISTENERS = 1024


class Gateway(Server[Any]):
    def __init__(self, pipeline: Pipeline, default: Identity, warn: Callable[[str], None]) -> None:
        self._bus = InMemorySubscriptionBus()
        super().__init__(
            "toolctl",
            version=__version__,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_subscriptions_listen=ListenHandler(self._bus),
            get_tool_input_schema=lambda name: self._listed_schemas.get(name),
        )
        self._pipeline = pipeline
        self._callers = Callers(pipeline, default)
        self._asker = Asker()
        self._warn = warn
        self._listed_schemas: dict[str, Any] = {}
        self._handshake_sessions: dict[str | None, Any] = {}

    def create_initialization_options(self, *_: Any, **__: Any) -> InitializationOptions:
        return super().create_initialization_options(NotificationOptions(tools_changed=True))

    def watch_mounts(self) -> None:
        """From now on, clients hear when a mounted server's tools change."""
        loop = asyncio.get_running_loop()

        def announce() -> None:
            with suppress(RuntimeError):  # Servers also end after the loop has.
                loop.call_soon_threadsafe(lambda: loop.create_task(self._announce_change()))

        self._pipeline.toolbox.watchers.append(announce)

    async def _announce_change(self) -> None:
        await self._bus.publish(ToolsListChanged())
        for session in list(self._handshake_sessions.values()):
            with suppress(Exception), anyio.move_on_after(1):
                await session.send_tool_list_changed()

    async def _list_tools(self, request: Request, _: object) -> types.ListToolsResult:
        profile, is_modern = self._callers.identity(request).profile, _is_modern(request)
        if not is_modern:
            self._remember(request)
        tools = await on_this_loop(
            lambda waits: waits.blocking(partial(self._offered, profile, waits))
        )
        definitions = export_tools(tools, "mcp").definitions
        self._listed_schemas |= {each["name"]: each["inputSchema"] for each in definitions}
        return types.ListToolsResult(
            tools=[listed_tool(d, is_modern=is_modern) for d in definitions]
        )

    def _remember(self, request: Request) -> None:
        session_id = request.request.headers.get("mcp-session-id") if request.request else None
        self._handshake_sessions[session_id] = request.session
        if len(self._handshake_sessions) > _MOST_LISTENERS:
            del self._handshake_sessions[next(iter(self._handshake_sessions))]

    def _offered(self, profile: str | None, waits: Waits) -> list[Tool]:
        toolbox = self._pipeline.toolbox
        for server in toolbox.project.servers:
            toolbox.executors[Mcp].start(server)
        tools, faults = usable_tools(toolbox, profile, waits, _LIST_PATIENCE)
        unreachable: set[str] = set()
        offered = [tool for tool in tools if not self._is_withheld(tool, waits, unreachable)]
        for fault in faults:
            self._warn(fault)
        return offered

    def _is_withheld(self, tool: Tool, waits: Waits, unreachable: set[str]) -> bool:
        toolbox = self._pipeline.toolbox
        if (
            not isinstance(tool.run, Mcp)
            or tool.run.server not in toolbox.project.pinned.keys() - unreachable
        ):
            return False
        try:
            failure = toolbox.withheld(tool.run, waits, _LIST_PATIENCE)
        except RefusalError:
            unreachable.add(tool.run.server)
            return False
        if failure is not None:
            self._warn("\n".join([f"{tool.name} is withheld.", *failure.details[0]["difference"]]))
        return failure is not None

    async def _call_tool(
        self, request: Request, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        who, is_modern = self._callers.identity(request), _is_modern(request)
        answered = self._asker.answer_in(params, who) if params.request_state else None
        call, result = await self._make(request, params, *answered or ())
        waiting = result.error.approval_id if result.error else None
        if waiting and not answered and self._asker.can_ask(request):
            find = partial(approving.find_approval, self._pipeline, waiting)
            question = (await on_this_loop(lambda waits: waits.blocking(find))).question
            if is_modern:
                return self._asker.ask_later(who, waiting, question)
            if answer := await self._asker.ask_now(request, who, question):
                call, result = await self._make(request, params, waiting, answer)
        return call_result(result, call.ready.tool if call.ready else None, is_modern=is_modern)

    async def _make(
        self,
        request: Request,
        params: types.CallToolRequestParams,
        approval_id: str | None = None,
        answer: Answer | None = None,
    ) -> tuple[Call, Result]:
        waits, options = LoopWaits(), PLAIN
        progress = _Progress(request) if "progress_token" in (request.meta or ()) else None
        if progress or approval_id:
            options = Options(on_progress=progress, approval_id=approval_id)
        if approval_id and answer:
            with suppress(InputError):  # If it is past deciding, the call itself says so.
                await waits.blocking(partial(approving.decide, self._pipeline, approval_id, answer))
        call = Call(params.name, params.arguments, self._callers.scope(request), waits, options)
        call.role = "resume" if approval_id else None
        result = await self._pipeline.make(call)
        waits.release()
        if progress is not None:
            await progress.sent()
        return call, result


class _Progress:
    """Takes reports from any thread. MCP wants them rising, and all ahead of the result."""

    def __init__(self, request: Request) -> None:
        self._session = request.session
        self._loop = asyncio.get_running_loop()
        self._highest = float("-inf")
        self._sending: set[Future[None]] = set()

    def __call__(self, done: float, total: float | None, message: str | None) -> None:
        if isinstance(done, int | float) and done > self._highest:
            self._highest = done
            report = self._session.report_progress(done, total, message)
            self._sending.add(future := asyncio.run_coroutine_threadsafe(report, self._loop))
            future.add_done_callback(self._sending.discard)

    async def sent(self) -> None:
        self._highest = float("inf")
        await asyncio.gather(*map(asyncio.wrap_future, list(self._sending)), return_exceptions=True)


def _is_modern(request: Request) -> bool:
    return request.protocol_version in MODERN_PROTOCOL_VERSIONS
