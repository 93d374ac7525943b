"""What calls must agree on across processes: approvals, keys, rates, and what a run has done."""
