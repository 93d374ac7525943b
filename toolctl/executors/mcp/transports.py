"""How we reach a server. On stdio it is a child of ours like any other, and ends as one."""

import asyncio
import os
import subprocess
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any, Self

import anyio
import httpx2
from mcp import types
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage
from pydantic import ValidationError

from toolctl.contracts import templates
from toolctl.contracts.project import Server
from toolctl.executors.lines import LineReader, LineWriter
from toolctl.executors.processes import Child, Tail, short_environment
from toolctl.model import limits


class Link:
    """One attempt to reach a server, and what it has shown of its troubles."""

    def __init__(self, server: Server) -> None:
        self.log = Tail()
        self.refused_with: int | None = None
        """The HTTP status of the latest request, if it was an error."""
        self.is_open = True
        self._server = server
        self._child: Child | None = None

    @property
    def is_alive(self) -> bool:
        return self.is_open and (self._child is None or self._child.process.poll() is None)

    def open(self) -> Any:
        """A transport for the SDK's client."""
        return self._over_http() if "url" in self._server.keys else self._over_stdio()

    def last_words(self) -> str:
        ending = self._child and self._child.process.poll() is not None and self._child.ending
        sentences = (
            ending and f"It {ending}.",
            (said := self.log.peek()) and f"Its stderr: {said}",
        )
        return " ".join(each for each in sentences if each)

    @asynccontextmanager
    async def _over_http(self) -> AsyncIterator[Any]:
        async def note_status(response: httpx2.Response) -> None:
            if response.request.method == "POST":
                self.refused_with = response.status_code if response.is_error else None

        keys = self._server.keys
        headers = templates.render_words(keys.get("headers", {}), {})
        timeout, hooks = httpx2.Timeout(None, connect=10), {"response": [note_status]}
        async with (
            httpx2.AsyncClient(headers=headers, timeout=timeout, event_hooks=hooks) as client,
            streamable_http_client(
                templates.render(keys["url"], {}),
                http_client=client,
                max_sse_event_size=limits.TRACE_LINE_BYTES,
                keep_open_on_network_error=True,
            ) as streams,
        ):
            yield streams

    @asynccontextmanager
    async def _over_stdio(self) -> AsyncIterator[Any]:
        child = self._child = self._start()
        process, loop = child.process, asyncio.get_running_loop()
        assert process.stdin and process.stdout and process.stderr
        stderr = process.stderr.fileno()
        os.set_blocking(stderr, False)
        loop.add_reader(stderr, self._read_stderr, stderr)
        try:
            yield _Incoming(process.stdout.fileno(), self), _Outgoing(process.stdin.fileno())
        finally:
            self.is_open = False
            self._read_stderr(stderr)
            loop.remove_reader(stderr)
            process.stdin.close()
            with anyio.CancelScope(shield=True):
                await asyncio.to_thread(_wind_down, child)

    def _start(self) -> Child:
        keys, pipe = self._server.keys, subprocess.PIPE
        argv = [
            templates.render_word(w, {}) or "" for w in (keys["command"], *keys.get("args", ()))
        ]
        env = short_environment(["SHELL", "TERM"]) | templates.render_words(keys.get("env", {}), {})
        cwd = self._server.origin.folder / os.path.expanduser(
            templates.render(keys.get("cwd", "."), {})
        )
        return Child(argv, cwd, env, stdin=pipe, stdout=pipe, stderr=pipe)

    def _read_stderr(self, descriptor: int) -> None:
        with suppress(BlockingIOError):
            if chunk := os.read(descriptor, 1 << 20):
                self.log.add(chunk)
            else:
                asyncio.get_running_loop().remove_reader(descriptor)


def _wind_down(child: Child) -> None:
    """A server takes the end of its stdin as the sign to exit."""
    child.has_ended(within=1)
    child.stop()


class _Stream:
    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        pass


class _Incoming(_Stream):
    def __init__(self, descriptor: int, link: Link) -> None:
        self._lines = LineReader(descriptor)
        self._link = link

    async def __aiter__(self) -> AsyncIterator[SessionMessage]:
        async for line in self._lines:
            try:
                message = types.jsonrpc_message_adapter.validate_json(line, by_name=False)
            except ValidationError:
                self._link.log.add(f"[on stdout] {line[:1000]}\n".encode())
            else:
                yield SessionMessage(message)
        self._link.is_open = False


class _Outgoing(_Stream):
    def __init__(self, descriptor: int) -> None:
        self._lines = LineWriter(descriptor)

    async def send(self, item: SessionMessage) -> None:
        await self._lines.write(
            item.message.model_dump_json(by_alias=True, exclude_unset=True) + "\n"
        )
        try:
            await self._lines.flush()
        except OSError as error:
            raise anyio.BrokenResourceError from error
