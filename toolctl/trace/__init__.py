"""The trace format: its events, and how they are written and read."""
