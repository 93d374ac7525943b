"""The checks between a resolved name and execution that need no state, in their one order."""

from typing import Any

from msgspec import Struct

from toolctl.checks.arguments import check_arguments
from toolctl.checks.bounds import check_bounds
from toolctl.checks.guards import guard_failure
from toolctl.checks.policy import Decision, Policy
from toolctl.checks.repairs import repair_values
from toolctl.contracts.project import Project
from toolctl.contracts.tools import Tool
from toolctl.model.results import Failure, Repair, fail
from toolctl.model.text import listed


class Admitted(Struct):
    args: dict[str, Any]
    """The final arguments: repaired, with defaults, and with what is injected."""
    repairs: list[Repair]
    decision: Decision


class Admission:
    """Made once for a tool, and asked about each of its calls."""

    def __init__(self, project: Project, tool: Tool) -> None:
        self.tool = tool
        self._project = project
        self._policy = Policy(project, tool)
        self._has_bounds = bool(tool.permissions.paths or tool.permissions.urls)
        self._broken_guard = guard_failure(tool)
        self.needed_context = self._needed_context()

    def admit(self, sent: Any, context: dict[str, Any]) -> Admitted | Failure:
        tool = self.tool
        arguments = check_arguments(tool, sent, repair=tool.repair)
        if isinstance(arguments, Failure):
            return arguments
        if self._broken_guard is not None:
            return self._broken_guard
        args = arguments.values
        if self.needed_context and (
            missing := [k for k in self.needed_context if context.get(k, "") == ""]
        ):
            return missing_context(self._project, tool, missing)
        if tool.inject and (failure := self._inject(args, context)):
            return failure
        if self._has_bounds and (failure := check_bounds(tool, args)):
            return failure
        decision = self._policy.constant or self._policy.decide(args, context)
        if isinstance(decision, Failure):
            return decision
        return Admitted(args, arguments.repairs, decision)

    def _needed_context(self) -> list[str]:
        declared, tool = self._project.context, self.tool
        read = tool.context_keys | self._policy.context_keys
        needed = {key for key in read if key in declared and declared[key].required}
        required_arguments = tool.input_schema.required if tool.input_schema else ()
        for name, key in tool.inject.items():
            if key not in declared or name in required_arguments:
                needed.add(key)
        return sorted(needed)

    def _inject(self, args: dict[str, Any], context: dict[str, Any]) -> Failure | None:
        tool, schema = self.tool, self.tool.input_schema
        injected = {name: context[key] for name, key in tool.inject.items() if key in context}
        typed = {name: injected[name] for name in injected if schema and name in schema.properties}
        if schema and typed:
            # Context from a command line is text, whatever type the argument has.
            whole = args | typed
            repair_values(schema, whole)
            unfit = {str(e.instance_path[0]) for e in schema.errors(whole) if e.instance_path}
            if unfit := unfit & typed.keys():
                keys = listed(sorted(tool.inject[name] for name in unfit))
                message = f"The caller's context value {keys} does not fit {tool.name}'s schema."
                return fail("missing-context", f"{message} Tell the user; you cannot set it.")
            injected |= {name: whole[name] for name in typed if name in whole}
        args.update(injected)
        return None


def missing_context(project: Project, tool: Tool, keys: list[str]) -> Failure:
    def source(key: str) -> str:
        variable = project.context[key].env if key in project.context else None
        return f"{key} (from --context or ${variable})" if variable else f"{key} (from --context)"

    message = f"{tool.name} needs the context value {listed(map(source, keys))}."
    advice = "Only the caller can set it, so tell the user."
    return fail("missing-context", f"{message} {advice}", details=[{"context": k} for k in keys])
