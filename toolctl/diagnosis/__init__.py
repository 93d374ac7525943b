"""Says why a recorded run failed.

`story` works out what happened in a run, with `language` for what people and tools wrote.
`rules` find faults in the story, `judge` picks the cause, and `tally` adds the runs up.
"""
