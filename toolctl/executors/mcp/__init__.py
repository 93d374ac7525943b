"""Mounted MCP servers. All but `pins` import the SDK, which takes a second."""
