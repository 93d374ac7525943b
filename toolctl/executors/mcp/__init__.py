"""Mounted MCP servers. Only `session` and `transports` import the SDK, which takes a second."""
