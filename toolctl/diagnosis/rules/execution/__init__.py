"""Did the tool work? Plain failures are found by `rules.failed_calls`."""
