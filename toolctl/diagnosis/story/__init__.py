"""What happened in a run: its calls and messages, what failed, and what was made good."""
