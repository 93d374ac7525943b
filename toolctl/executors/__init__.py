"""The ways to run a tool. Each maps its own faults to the shared failure codes."""
