"""Runs the examples in contracts, and judges them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from toolctl.contracts.tools import Tool
from toolctl.executors.waiting import BlockingWaits, finish
from toolctl.harness.calls import Call, Options
from toolctl.harness.pipeline import Pipeline
from toolctl.model.canonical import canonical
from toolctl.model.codes import CALL_CODES
from toolctl.model.paths import ABSENT
from toolctl.model.problems import Location
from toolctl.model.results import Result
from toolctl.model.text import quoted

_STAND_IN_SECRET = "secret-not-needed-by-this-example"


@dataclass(frozen=True, slots=True)
class Verdict:
    tool: str
    name: str
    location: Location
    ran: bool
    result: Result
    fault: str | None
    """How the result differs from what the example expects."""


def run_examples(pipeline: Pipeline, tool: Tool) -> Iterator[Verdict]:
    for index, example in enumerate(tool.examples):
        expect, args = example.get("expect", {}), example.get("args", {})
        runs = example.get("live") or (tool.effect == "read" and "mock" not in example and tool.run)
        secrets = {} if runs else _stand_in_secrets(pipeline)
        scope = pipeline.scope(None, None, secrets | example.get("context", {}))
        call = Call(tool.name, args, scope, BlockingWaits(), _options(example, bool(runs)))
        result = finish(pipeline.make(call))
        name = scope.redactor.text(example.get("name") or quoted(scope.redactor.value(args), 60))
        has_data = bool(runs) or "mock" in example
        location = tool.entry.origin.locate("examples", index)
        fault = _fault(expect, result, has_data)
        yield Verdict(
            tool.name,
            name,
            location,
            result.attempts > 0,
            result,
            fault and scope.redactor.text(fault),
        )


def _options(example: dict[str, Any], runs: bool) -> Options:
    expect = example.get("expect", {})
    stage = (
        CALL_CODES[expect["code"]].stage
        if expect.get("code") in CALL_CODES
        else expect.get("stage")
    )
    # Only an example that expects to be stopped by them meets approvals and prerequisites.
    meets_gate = stage in ("planning", "permission")
    mock = ABSENT if runs else example.get("mock", None if meets_gate else ABSENT)
    return Options(
        dry_run=not runs and mock is ABSENT,
        reads_only=not example.get("live"),
        mock=mock,
        skips_gate=not meets_gate,
    )


def _stand_in_secrets(pipeline: Pipeline) -> dict[str, Any]:
    project = pipeline.toolbox.project
    not_text = {name for name, key in project.context.items() if key.type != "string"}
    return dict.fromkeys(project.secret_context - not_text, _STAND_IN_SECRET)


def _fault(expect: dict[str, Any], result: Result, has_data: bool) -> str | None:
    error = result.error
    wanted = " ".join(expect[key] for key in ("stage", "code") if key in expect)
    if not wanted and expect.get("ok", True):
        if error is not None:
            return f"Expected success, and got {error.stage} {error.code}: {error.message}"
        if "data" in expect and not has_data:
            return "It expects data, and the tool did not run. Give it a mock, or live: true."
        if "data" in expect and not _holds(result.data, expect["data"]):
            return f"Expected {quoted(expect['data'], 300)}, and got {quoted(result.data, 300)}."
        return None
    if error is None:
        ending = "it succeeded" if has_data else "every check before execution passed"
        return f"Expected a failure{f' ({wanted})' if wanted else ''}, and {ending}."
    if (expect.get("stage", error.stage), expect.get("code", error.code)) != (
        error.stage,
        error.code,
    ):
        return f"Expected {wanted}, and got {error.stage} {error.code}: {error.message}"
    return None


def _holds(actual: Any, expected: Any) -> bool:
    """Equal, but for keys that the example does not list."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        return all(key in actual and _holds(actual[key], item) for key, item in expected.items())
    if isinstance(expected, list) and isinstance(actual, list):
        return len(actual) == len(expected) and all(map(_holds, actual, expected))
    return canonical(actual) == canonical(expected)
