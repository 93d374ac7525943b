"""The passing runs in which faults are planted: real ones from one domain, and written ones."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from benchmarks.accuracy.scripts import read_scripts

HERE = Path(__file__).parent
DATA = Path(os.environ.get("TOOLCTL_TEST_DATA") or HERE.parents[2] / "shared" / "data")
LABELLED = DATA / "labelled"

_RETAIL_WRITES = ("cancel_", "exchange_", "modify_", "return_")
_TYPES = {str: "string", bool: "boolean", int: "number", float: "number", list: "array"}


@dataclass(frozen=True)
class Subject:
    id: str
    messages: list[dict]
    tools: list[dict]
    writes: frozenset[str]
    """The tools that write. Planting and tracelint are told; toolctl has to infer them."""


def labelled_runs(name):
    tools = json.loads((LABELLED / "tools.json").read_text(encoding="utf-8"))
    names = [tool["function"]["name"] for tool in tools]
    writes = frozenset(name for name in names if name.startswith(_RETAIL_WRITES))
    lines = (LABELLED / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    return [Subject(run["id"], run["messages"], tools, writes) for run in map(json.loads, lines)]


def written_runs(folder):
    scripts = read_scripts(HERE / folder / "conversations.txt")
    return [
        Subject(s.id, s.messages, _definitions(s.messages), frozenset(s.settings["writes"].split()))
        for s in scripts
    ]


def _definitions(messages):
    """Each tool, with a schema drawn from its calls and no description."""
    calls = (call["function"] for message in messages for call in message.get("tool_calls") or ())
    seen = {}
    for call in calls:
        seen.setdefault(call["name"], []).append(json.loads(call["arguments"]))
    return [
        {"type": "function", "function": {"name": name, "parameters": _schema(sent)}}
        for name, sent in seen.items()
    ]


def _schema(sent):
    values = {name: value for args in sent for name, value in args.items()}
    return {
        "type": "object",
        "properties": {n: {"type": _TYPES.get(type(v), "object")} for n, v in values.items()},
        "required": [name for name in values if all(name in args for args in sent)],
    }
