import json

import pytest

from benchmarks.accuracy.scripts import parse_script
from toolctl import diagnose


@pytest.fixture
def judged(tmp_path):
    """Diagnoses a run that is written as a script, the notation of `toolctl explain`."""

    def judge(text):
        script = parse_script(text)
        log, config = tmp_path / "log.jsonl", tmp_path / "contracts.yaml"
        is_native = script.setting("format") == "toolctl"
        lines = _trace_lines(script) if is_native else [script.log()]
        log.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
        config.write_text(script.settings.get("config", ""))
        (run,) = diagnose(
            log,
            config=config if "config" in script.settings else None,
            expect={script.id: script.setting("expect")} if "expect" in script.settings else None,
        ).runs
        return run

    return judge


def _trace_lines(script):
    common = {"v": 1, "ts": "2026-01-05T09:00:00Z", "run": script.id}
    for message in script.messages:
        for call in message.get("tool_calls", ()):
            name, args = call["function"]["name"], json.loads(call["function"]["arguments"])
            yield common | {"type": "call", "call_id": call["id"], "tool": name, "args": args}
        if message["role"] == "tool":
            result = {"call_id": message["tool_call_id"], "ok": True, "data": message["content"]}
            yield common | {"type": "result", **result}
