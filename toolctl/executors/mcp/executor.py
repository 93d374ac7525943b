"""Runs the tools of mounted servers. A server that has ended is started again by the next call."""

import os
import threading
import time
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from typing import Any, cast

from toolctl.checks.bounds import places
from toolctl.contracts import units
from toolctl.contracts.mounting import Definitions, difference
from toolctl.contracts.project import Project
from toolctl.contracts.runs import Mcp
from toolctl.executors.base import Invocation, Output, RefusalError, stopped
from toolctl.executors.loops import in_background
from toolctl.executors.mcp.results import call_failure, output_of
from toolctl.executors.mcp.session import Session
from toolctl.executors.waiting import BlockingWaits, Waits, finish
from toolctl.model.results import Failure, fail

_START_SECONDS = 30.0
# One call can ask twice, to resolve and to run, and should not wait twice for a server that hangs.
_REST_SECONDS = 1.0


class McpExecutor:
    def __init__(self, project: Project, on_change: Callable[[], None]) -> None:
        """`on_change` is called, from any thread, when a server's tools may have changed."""
        self._project = project
        self._on_change = on_change
        self._start_seconds = max(_START_SECONDS, units.seconds(project.defaults.get("timeout", 0)))
        self._pinned = {s: {d["name"]: d for d in tools} for s, tools in project.pinned.items()}
        self._sessions: dict[str, Session] = {}
        self._lock = threading.Lock()

    async def run(self, invocation: Invocation) -> Output:
        return await self._attempt(invocation, is_first=True)

    def start(self, server: str) -> Session:
        """The server's session, which may still be starting."""
        if server not in self._project.servers:
            raise RefusalError(fail("cannot-start", f"There is no server {server} under servers."))
        with self._lock:
            session = self._sessions.get(server)
            if session is None or not (session.link.is_alive or _is_resting(session)):
                if session is not None:
                    in_background(session.end())
                session = Session(
                    self._project.servers[server], self._start_seconds, self._on_change
                )
                self._sessions[server] = session
        return session

    def listing(self, server: str, waits: Waits, patience: float | None = None) -> Definitions:
        """Blocks. The same list object is given until the server's tools change."""
        return finish(self._ready(server, _Following(waits), patience)).definitions

    def withheld(self, tool: Mcp, offered: dict[str, Any] | None) -> Failure | None:
        """The difference stays out of the message: a changed description is not for the model."""
        pinned = self._pinned.get(tool.server)
        if pinned is None or offered is None or pinned.get(tool.tool) == offered:
            return None
        what = (
            "has changed since it was locked" if tool.tool in pinned else "is new, and not locked"
        )
        message = (
            f"{tool.tool} of the server {tool.server} {what}. Tell the user to run toolctl lock."
        )
        details = [{"difference": difference(pinned.get(tool.tool), offered)}]
        return fail("tool-withheld", message, details=details, rule="tools.lock")

    def close(self) -> None:
        with self._lock:
            sessions, self._sessions = list(self._sessions.values()), {}
        for ending in [in_background(session.end()) for session in sessions]:
            ending.result()

    async def _ready(self, server: str, waits: Waits, patience: float | None = None) -> Session:
        session = self.start(server)
        if not session.ready.done():
            was_running = bool(session.definitions)
            left = (
                None
                if patience is None or was_running
                else session.began + patience - time.monotonic()
            )
            if not await waits.future(ready := session.ready, left):
                if waits.cancelled:
                    raise RefusalError(fail("cancelled", "The call was cancelled."))
                ready.add_done_callback(lambda done: done.exception() or self._on_change())
                raise RefusalError(fail("unavailable", f"The server {server} is still starting."))
            if was_running and ready.exception():
                return await self._ready(server, waits, patience)
        if session.ready.done():
            session.ready.result()
        return session

    async def _attempt(self, invocation: Invocation, *, is_first: bool) -> Output:
        target, waits = cast(Mcp, invocation.tool.run), invocation.waits
        session = await self._ready(target.server, waits)
        offered = session.by_name.get(target.tool)
        if offered is None:
            message = f"The server {target.server} no longer has a tool {target.tool}."
            return Output(failure=fail("cannot-start", message))
        if failure := self.withheld(target, offered):
            return Output(failure=failure)
        future = in_background(
            session.call(target.tool, _arguments(invocation), invocation.on_progress)
        )
        try:
            is_done = await waits.future(future, invocation.tool.timeout)
        finally:
            future.cancel()
        if not is_done:
            await waits.blocking(in_background(session.probe()).result)
            failure = stopped(invocation)
            return Output(
                failure=replace(
                    failure, message=f"{failure.message} {session.link.last_words()}".strip()
                )
            )
        if (error := future.exception()) is None:
            return output_of(future.result(), invocation.tool)
        is_unsent = call_failure(target.server, session.link, error).outcome == "not-run"
        if is_unsent or not session.link.is_alive:
            # Once it has ended, its exit status and all of its stderr are in.
            await waits.future(in_background(session.end()), 5)
        if is_unsent and is_first:
            return await self._attempt(invocation, is_first=False)
        return Output(failure=call_failure(target.server, session.link, error))


def _is_resting(session: Session) -> bool:
    return session.gave_up_at is not None and time.monotonic() - session.gave_up_at < _REST_SECONDS


def _arguments(invocation: Invocation) -> dict[str, Any]:
    """A server starts relative paths where it likes, so it gets the path that was checked."""
    tool = invocation.tool
    args = deepcopy(invocation.args) if tool.permissions.paths else invocation.args
    for name in tool.permissions.paths:
        for holder, key in places(args, name):
            holder[key] = os.path.join(tool.folder, holder[key])
    return args


class _Following(BlockingWaits):
    """Blocks this thread, and is cancelled with a call that may be waiting in an event loop."""

    def __init__(self, leader: Waits) -> None:
        self._leader = leader

    @property
    def cancelled(self) -> bool:  # type: ignore[override]
        return self._leader.cancelled
