"""Tools and results in MCP's shapes, for the era that a client speaks."""

from typing import Any

from mcp import types

from toolctl.contracts.schemas import Schema
from toolctl.contracts.tools import Tool
from toolctl.model.results import Result, text_for_model

META_KEY = "toolctl/result"


def listed_tool(definition: dict[str, Any], *, is_modern: bool) -> types.Tool:
    schema = definition.get("outputSchema")
    if schema is not None and not _is_promised(Schema(schema), is_modern):
        definition = {key: value for key, value in definition.items() if key != "outputSchema"}
    return types.Tool.model_validate(definition)


def call_result(result: Result, tool: Tool | None, *, is_modern: bool) -> types.CallToolResult:
    meta: dict[str, Any] = {"call_id": result.call_id, "run": result.run}
    blocks = list(result.content)
    if result.truncated or not blocks:
        blocks.insert(0, {"type": "text", "text": text_for_model(result)})
    fields: dict[str, Any] = {
        "content": blocks,
        "_meta": {META_KEY: meta},
        "isError": not result.ok,
    }
    schema = tool.output_schema if tool else None
    if result.error is not None:
        meta["error"] = {
            key: value for key, value in result.error.to_dict().items() if key != "details"
        }
    elif schema is None or not _is_promised(schema, is_modern):
        if isinstance(result.data, dict):
            fields["structuredContent"] = result.data
    elif schema.accepts(result.data):
        fields["structuredContent"] = result.data
    else:
        # Cut, redacted or a fallback's. A client would throw away a success that does not fit.
        note = "The call succeeded, so do not repeat it. Its result is not in the usual shape."
        fields |= {"isError": True, "content": [{"type": "text", "text": note}, *blocks]}
    return types.CallToolResult.model_validate(fields)


def _is_promised(schema: Schema, is_modern: bool) -> bool:
    """The handshake era allows only objects, and neither era can tell null from no result."""
    return schema.json.get("type") == "object" or (is_modern and not schema.accepts(None))
