"""Runs the command on a real pseudo-terminal."""

import os
import pty
import subprocess
from contextlib import suppress

from tests.support import COMMAND


def in_terminal(*arguments, cwd, typed="", env=None):
    """What the screen was sent, and the exit code."""
    ours, theirs = pty.openpty()
    inherited = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    environment = inherited | {"TERM": "xterm"} | (env or {})
    with subprocess.Popen([*COMMAND, *arguments], cwd=cwd, env=environment, **streams) as process:
        os.close(theirs)
        os.write(ours, typed.encode())
        screen = b""
        with suppress(OSError):  # Linux reports the other end's closing as an error.
            while chunk := os.read(ours, 65536):
                screen += chunk
    os.close(ours)
    return screen.decode(), process.returncode
