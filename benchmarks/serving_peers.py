"""The servers that `serve` is measured against. Usage: serving_peers.py fastmcp|proxy|sdk"""

import json
import os
import sys

os.environ["FASTMCP_CHECK_FOR_UPDATES"] = "off"

SCHEMA = {
    "type": "object",
    "properties": {"a": {"type": "integer"}, "b": {"type": "integer"}},
    "required": ["a", "b"],
}


def add(a: int, b: int) -> dict[str, int]:
    """Adds two numbers."""
    return {"sum": a + b}


async def fastmcp():
    from fastmcp import FastMCP

    await FastMCP("peer", tools=[add]).run_async(show_banner=False, log_level="ERROR")


async def proxy():
    """With a client that is already connected, which is the proxy's fastest form."""
    from fastmcp import Client
    from fastmcp.client.transports import StdioTransport
    from fastmcp.server import create_proxy

    async with Client(StdioTransport(sys.executable, [__file__, "sdk"])) as backend:
        await create_proxy(backend).run_async(show_banner=False, log_level="ERROR")


async def sdk():
    """The server behind both proxies."""
    from mcp import stdio_server, types
    from mcp.server.lowlevel import Server

    async def list_tools(_request, _params):
        return types.ListToolsResult(tools=[types.Tool(name="add", input_schema=SCHEMA)])

    async def call_tool(_request, params):
        result = add(**params.arguments)
        text = types.TextContent(text=json.dumps(result))
        return types.CallToolResult(content=[text], structured_content=result)

    server = Server("backend", on_list_tools=list_tools, on_call_tool=call_tool)
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


if __name__ == "__main__":
    import asyncio

    asyncio.run({"fastmcp": fastmcp, "proxy": proxy, "sdk": sdk}[sys.argv[1]]())
