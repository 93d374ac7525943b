"""A server's answers and faults, in our terms."""

import json
from contextlib import suppress
from typing import Any

from mcp import MCPError, types
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError

from toolctl.checks.result import code_for_status
from toolctl.contracts.templates import UnsetError
from toolctl.contracts.tools import Tool
from toolctl.executors.base import Output, not_json
from toolctl.executors.mcp.transports import Link
from toolctl.handlers.faults import never_connected
from toolctl.handlers.values import NotJsonError, to_json
from toolctl.model.results import Failure, fail
from toolctl.model.text import shorten


def output_of(result: types.CallToolResult, tool: Tool) -> Output:
    blocks = [
        each.model_dump(mode="json", by_alias=True, exclude_none=True) for each in result.content
    ]
    text = "\n".join(map(_as_text, blocks))
    if result.is_error:
        message = text or json.dumps(result.structured_content or "The tool reported an error.")
        return Output(failure=fail("tool-error", message, outcome="failed"))
    data: Any = text if result.structured_content is None else result.structured_content
    if result.structured_content is None and text.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            data = to_json(json.loads(text))
    try:
        return Output(to_json(data), content=blocks)
    except NotJsonError as error:
        return Output(failure=not_json(tool, error))


def start_failure(server: str, link: Link, error: BaseException | None) -> Failure:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, UnsetError):
        return fail("cannot-start", f"The server {server} needs {error}, which is not set.")
    if link.refused_with in (401, 403):
        message = f"The server {server} answered {link.refused_with}. Check its headers."
        return fail("service-denied", message)
    message = f"The server {server} is not available: {_cause(error, link)}. {link.last_words()}"
    return fail("unavailable", message.strip(), retryable=True)


def call_failure(server: str, link: Link, error: BaseException) -> Failure:
    if isinstance(error, SessionNotFoundError) or never_connected(error):
        return fail("unavailable", f"The server {server} has gone away.", retryable=True)
    if isinstance(error, MCPError) and not isinstance(error, ConnectionClosedError):
        message = f"The server {server} answered with an error: {_cause(error, link)}."
        if error.code == types.INVALID_PARAMS:
            return fail("rejected-arguments", message, outcome="failed")
        status = link.refused_with or 0
        code = code_for_status(status) if status > 400 else "tool-error"
        return fail(code, message, outcome="unknown" if status >= 500 else "failed")
    message = (
        f"The server {server} gave no usable answer: {_cause(error, link)}. {link.last_words()}"
    )
    return fail("tool-crashed", message.strip(), outcome="unknown", retryable=True)


def _cause(error: BaseException | None, link: Link) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    status = f" (HTTP {link.refused_with})" if link.refused_with else ""
    return shorten(str(error or "it was stopped") or type(error).__name__, 500).rstrip(".") + status


def _as_text(block: dict[str, Any]) -> str:
    inner = block.get("resource", block)
    if "text" in inner:
        return str(inner["text"])
    facts = (inner.get(key) for key in ("mimeType", "uri"))
    return f"[{' '.join([block['type'], *filter(None, facts)])}]"
