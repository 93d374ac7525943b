"""Runs in the peers' environment. Each line of stdin asks for a round, and gets its time."""

import asyncio
import json
import sys
from collections.abc import Callable
from time import perf_counter
from typing import Any

from agents import function_tool
from agents.tool_context import ToolContext
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.prebuilt import ToolNode
from langgraph.runtime import Runtime
from work import ANSWER, ARGUMENTS, quote_order, quote_order_async


def tool_node(calls: int) -> float:
    """The node alone, without the graph that would surround it."""
    node = ToolNode([tool(quote_order)])
    message = AIMessage("", tool_calls=[{"name": "quote_order", "args": ARGUMENTS, "id": "1"}])
    config = {"configurable": {"__pregel_runtime": Runtime()}}
    start = perf_counter()
    for _ in range(calls):
        assert node.invoke([message], config)[0].content == ANSWER
    return perf_counter() - start


async def agents_tool(function: Callable[..., Any], calls: int) -> float:
    """The tool alone, without the runner that would surround it."""
    wrapped, text = function_tool(function), json.dumps(ARGUMENTS)
    start = perf_counter()
    for _ in range(calls):
        context = ToolContext(None, tool_name=wrapped.name, tool_call_id="1", tool_arguments=text)
        assert await wrapped.on_invoke_tool(context, text) == ANSWER
    return perf_counter() - start


ROUNDS: dict[str, Callable[[int], float]] = {
    "ToolNode": tool_node,
    "agents": lambda calls: asyncio.run(agents_tool(quote_order, calls)),
    "agents-async": lambda calls: asyncio.run(agents_tool(quote_order_async, calls)),
}

for line in sys.stdin:
    name, calls = line.split()
    print(ROUNDS[name](int(calls)) / int(calls), flush=True)
