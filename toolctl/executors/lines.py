"""Lines on pipes, read and written from an event loop with no thread in between."""

import asyncio
import os
import stat
from collections.abc import Callable
from contextlib import suppress

from toolctl.model import limits

_CHUNK = 1 << 18


class LineReader:
    """Iterates over a descriptor's lines. One that is past the limit comes out cut short."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._unread = bytearray()
        self._searched = 0

    def __aiter__(self) -> "LineReader":
        return self

    async def __anext__(self) -> str:
        while not (line := await self._line()):
            pass
        return line

    async def _line(self) -> str:
        while (end := self._unread.find(b"\n", self._searched)) < 0:
            del self._unread[limits.TRACE_LINE_BYTES :]
            self._searched = len(self._unread)
            loop = asyncio.get_running_loop()
            await _until_ready(self._descriptor, loop.add_reader, loop.remove_reader)
            with suppress(BlockingIOError):
                chunk = os.read(self._descriptor, _CHUNK)
                if not (chunk or self._unread):
                    raise StopAsyncIteration
                self._unread += chunk or b"\n"
        line, self._searched = self._unread[:end].decode(errors="replace"), 0
        del self._unread[: end + 1]
        return line.strip()


class LineWriter:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._unsent = bytearray()
        self._flushing = asyncio.Lock()
        mode = os.fstat(descriptor).st_mode
        if stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode):
            os.set_blocking(descriptor, False)

    async def write(self, text: str) -> None:
        """Queues whole lines, so that a writer who is cancelled leaves no half of one."""
        self._unsent += text.encode()

    async def flush(self) -> None:
        async with self._flushing:
            while self._unsent:
                try:
                    del self._unsent[: os.write(self._descriptor, self._unsent)]
                except BlockingIOError:
                    loop = asyncio.get_running_loop()
                    await _until_ready(self._descriptor, loop.add_writer, loop.remove_writer)


async def _until_ready(
    descriptor: int,
    watch: Callable[[int, Callable[[], None]], None],
    unwatch: Callable[[int], object],
) -> None:
    ready = asyncio.Event()
    try:
        watch(descriptor, ready.set)
    except PermissionError:
        return  # A regular file cannot be watched, and is always ready.
    try:
        await ready.wait()
    finally:
        unwatch(descriptor)
