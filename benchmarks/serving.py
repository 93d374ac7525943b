"""Round trips on stdio: to `serve` beside fastmcp, and through `serve` beside fastmcp's proxy."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import (
    TOOLCTL,
    compare,
    peer_environment,
    peer_program,
    report_speedup,
    report_time,
    timed,
)

PEERS = Path(__file__).with_name("serving_peers.py")
CALLS = 200
ROUNDS = 15
MODERN = "2026-07-28"
ENVELOPE = {
    "io.modelcontextprotocol/protocolVersion": MODERN,
    "io.modelcontextprotocol/clientCapabilities": {},
}
HANDSHAKE = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "benchmark", "version": "1"},
}


class RawClient:
    """It writes and reads lines and no more, so nearly all of the time is the server's."""

    def __init__(self, process: subprocess.Popen, revision: str) -> None:
        self._process = process
        self._meta = {"_meta": ENVELOPE} if revision == MODERN else {}
        self._sent = 0
        if revision != MODERN:
            self._ask("initialize", HANDSHAKE)
            self._send({"method": "notifications/initialized"})
        self._ask("tools/list", {})

    def add_up(self, tool: str) -> None:
        for number in range(CALLS):
            result = self._ask("tools/call", {"name": tool, "arguments": {"a": number, "b": 1}})
            assert result["structuredContent"] == {"sum": number + 1}, result

    def _ask(self, method: str, params: dict) -> dict:
        self._sent += 1
        self._send({"id": self._sent, "method": method, "params": params | self._meta})
        return json.loads(self._process.stdout.readline())["result"]

    def _send(self, message: dict) -> None:
        self._process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._process.stdin.flush()


@contextmanager
def connected(command: list[str], folder: Path, revision: str) -> Iterator[RawClient]:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    environment = peer_environment() | {"FASTMCP_LOG_LEVEL": "ERROR"}
    with subprocess.Popen(command, cwd=folder, env=environment, **pipes) as process:
        yield RawClient(process, revision)


def beside(peer: str, tool: str, revision: str):
    """Ours has validation, a policy and traces on. Each call must have left its two lines."""
    config = {
        "tools": {"add": {"effect": "read", "run": {"python": "serving_peers:add"}}},
        "servers": {"backend": {"command": peer_program(), "args": [str(PEERS), "sdk"]}},
        "policy": {"default": "deny", "rules": [{"id": "ok", "tools": [tool], "then": "allow"}]},
    }
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "tools.yaml").write_text(json.dumps(config))
        (folder / PEERS.name).write_text(PEERS.read_text())
        with (
            connected([TOOLCTL, "serve"], folder, revision) as ours,
            connected([peer_program(), str(PEERS), peer], folder, revision) as theirs,
        ):
            comparison = compare(
                timed(lambda: ours.add_up(tool), CALLS),
                timed(lambda: theirs.add_up("add"), CALLS),
                ROUNDS,
            )
        lines = sum(file.read_bytes().count(b"\n") for file in folder.glob("traces/*.jsonl"))
    assert lines == 2 * CALLS * (ROUNDS + 1)
    return comparison


def main() -> None:
    for revision in (HANDSHAKE["protocolVersion"], MODERN):
        direct = beside("fastmcp", "add", revision)
        report_speedup(f"A round trip to serve, {revision}", "fastmcp", direct, at_least=1)
        mounted = beside("proxy", "backend__add", revision)
        work = f"Through serve to a mounted server, {revision}"
        report_time(work, "fastmcp's proxy", mounted, at_most=0.7)


if __name__ == "__main__":
    main()
