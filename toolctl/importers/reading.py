"""Reads the runs in files and folders."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from toolctl.importers.report import ReadReport
from toolctl.trace.events import CallEvent, Event, MessageEvent, ResultEvent
from toolctl.trace.runs import NATIVE, RecordedRun

__all__ = ["ReadReport", "read_runs"]


def read_runs(
    paths: Sequence[str], report: ReadReport, *, run_id: str | None = None
) -> Iterator[RecordedRun]:
    """Every run, in no promised order: sort by `position` where order matters."""
    native: dict[str, RecordedRun] = {}
    files = [
        file
        for path in map(Path, paths)
        for file in (sorted(path.rglob("*.json*")) if path.is_dir() else [path])
    ]
    for index, file in enumerate(files):
        for number, line in enumerate(file.read_text().splitlines(), 1):
            try:
                value = json.loads(line)
                if "messages" in value:
                    name = str(value.get("id", f"{file.name}:{number}"))
                    run = RecordedRun(name, str(file), "openai-chat", _chat(name, value))
                    run.tools, run.position = value.get("tools"), (index, number, 0)
                    if run_id in (None, name):
                        yield run
                    continue
                event = msgspec.convert(value, Event)
            except ValueError as error:
                report.skip_line(str(file), number, str(error))
                continue
            empty = RecordedRun(event.run, str(file), NATIVE, [], position=(index, number, 0))
            native.setdefault(event.run, empty).events.append(event)
    yield from (run for run in native.values() if run_id in (None, run.id))


def _chat(run: str, document: Any) -> list[Event]:
    events: list[Event] = []
    ids: dict[str, str] = {}
    for step, message in enumerate(document["messages"], 1):
        at: dict[str, Any] = {"v": 1, "ts": "", "run": run, "step": step}
        if message["role"] == "tool":
            call_id = ids.get(message["tool_call_id"], "")
            events.append(ResultEvent(**at, call_id=call_id, data=message["content"]))
        elif message.get("content"):
            events.append(MessageEvent(**at, role=message["role"], content=message["content"]))
        for call in message.get("tool_calls") or ():
            ref, function = call["id"], call["function"]
            ids[ref] = f"{ref}#{len(events)}" if ref in ids else ref
            name, args = function["name"], function["arguments"]
            events.append(CallEvent(**at, call_id=ids[ref], ref=ref, tool=name, args=args))
    return events
