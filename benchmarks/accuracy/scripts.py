"""Reads runs that are written as short scripts, the notation of the examples in `toolctl explain`.

Each line is `KIND: TEXT`. The kinds are system, user, assistant, call (a name, then the arguments
as sent) and result; and for the run as a whole tools, writes, config, expect and format.
"""

import json
from dataclasses import dataclass, field
from pathlib import Path

import yaml

_SETTINGS = ("tools", "writes", "config", "expect", "format")


@dataclass
class Script:
    id: str
    messages: list[dict] = field(default_factory=list)
    settings: dict[str, str] = field(default_factory=dict)

    def setting(self, name):
        return yaml.safe_load(self.settings[name]) if name in self.settings else None

    def log(self):
        """The run as a line of an OpenAI Chat log."""
        tools = {"tools": self.settings["tools"].split()} if "tools" in self.settings else {}
        return {"id": self.id, "messages": self.messages, **tools}


def parse_script(text, run_id="run"):
    script, waiting = Script(run_id), []
    for line in filter(None, map(str.strip, text.splitlines())):
        kind, _, rest = line.partition(":")
        rest = rest.strip()
        if kind in _SETTINGS:
            script.settings[kind] = rest
        elif kind == "call":
            name, _, args = rest.partition(" ")
            waiting.append(f"k{len(script.messages) + 1}")
            script.messages.append(call_message(waiting[-1], name, args))
        elif kind == "result":
            script.messages.append(result_message(waiting.pop(), _with_newlines(rest)))
        elif kind in ("system", "user", "assistant"):
            script.messages.append({"role": kind, "content": rest.replace("\\n", "\n")})
        else:
            raise ValueError(f"{run_id}: cannot read the line {line!r}")
    return script


def read_scripts(file: Path):
    """The scripts in a file, each under a line `== ID`."""
    _, *sections = f"\n{file.read_text(encoding='utf-8')}".split("\n== ")
    return [parse_script(body, name) for name, _, body in (s.partition("\n") for s in sections)]


def call_message(call_id, name, args):
    function = {"name": name, "arguments": args if isinstance(args, str) else json.dumps(args)}
    call = {"id": call_id, "type": "function", "function": function}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def result_message(call_id, content):
    return {"role": "tool", "tool_call_id": call_id, "content": content}


def _with_newlines(result):
    """Inside JSON, a backslash and n already stand for a newline."""
    return result if result.startswith(("{", "[")) else result.replace("\\n", "\n")
