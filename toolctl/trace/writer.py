"""Appends events to the day's trace file. Many threads and processes may do so at once."""

import errno
import os
import threading
import time
from pathlib import Path

import msgspec

from toolctl.trace.events import Event

_OWNER_ONLY_FOLDER = 0o700
_OWNER_ONLY_FILE = 0o600

_encode = msgspec.json.Encoder().encode


class Clock:
    """Timestamps for events. Only the microseconds are formatted afresh each time."""

    def __init__(self) -> None:
        self._second = ("", "")

    def now(self) -> str:
        nanos = str(time.time_ns())
        second, prefix = self._second
        if nanos[:-9] != second:
            prefix = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(int(nanos[:-9])))
            self._second = nanos[:-9], prefix
        return f"{prefix}.{nanos[-9:-3]}Z"


class TraceWriter:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._lock = threading.Lock()
        self._file = -1
        self._end_of_day = ""

    def write(self, event: Event, *, is_first: bool = False) -> None:
        """Raises OSError unless the whole line was written.

        Before a call's first line it looks whether the file has been deleted, and starts anew.
        """
        line = _encode(event) + b"\n"
        with self._lock:
            if event.ts > self._end_of_day or (is_first and not os.fstat(self._file).st_nlink):
                self._open(event.ts[:10])
            # One write a line: appends from several processes then never interleave.
            if os.write(self._file, line) < len(line):
                self._close()
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def close(self) -> None:
        with self._lock:
            self._close()

    def _open(self, day: str) -> None:
        self._close()
        self.folder.mkdir(mode=_OWNER_ONLY_FOLDER, parents=True, exist_ok=True)
        flags = os.O_RDWR | os.O_APPEND | os.O_CREAT
        self._file = os.open(self.folder / f"{day}.jsonl", flags, _OWNER_ONLY_FILE)
        size = os.fstat(self._file).st_size
        if size and os.pread(self._file, 1, size - 1) != b"\n" and self._is_still(size):
            os.write(self._file, b"\n")
        self._end_of_day = f"{day}T24"

    def _is_still(self, size: int) -> bool:
        """Tells a torn line from one that another process is in the middle of writing."""
        time.sleep(0.01)
        return os.fstat(self._file).st_size == size

    def _close(self) -> None:
        if self._file >= 0:
            os.close(self._file)
        self._file, self._end_of_day = -1, ""
