"""Gathers the tool definitions in a log, each left in its provider's shape."""

from typing import Any

from toolctl.importers.values import embedded
from toolctl.providers.openai_responses import BUILT_IN_TOOLS
from toolctl.providers.parts import Json, first, mapping, string


def definitions_in(tools: Any, levels: int = 3) -> list[Json]:
    """One item a tool, with groups opened, and without tools that only the provider can run."""
    tools = embedded(tools)
    found: list[Json] = []
    for item in map(embedded, tools if isinstance(tools, list) and levels else ()):
        tool = undescribed(item) if isinstance(item, str) else mapping(item)
        kind = string(tool.get("type")).removesuffix("_use_preview")
        if group := first(tool, "functionDeclarations", "function_declarations", "tools"):
            found += definitions_in(group, levels - 1)
        elif name_of(tool):
            found.append(tool)
        elif kind in BUILT_IN_TOOLS:
            found.append(undescribed(kind))
    return found


def name_of(tool: Json) -> str:
    return string((mapping(first(tool, "function", "toolSpec", "custom")) or tool).get("name"))


def undescribed(name: str, description: object = None) -> Json:
    """A tool whose arguments the log does not describe, so that none is wrong."""
    tool: Json = {"name": name, "input_schema": {"type": "object", "additionalProperties": True}}
    return tool | ({"description": description} if isinstance(description, str) else {})
