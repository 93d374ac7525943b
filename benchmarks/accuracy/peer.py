"""Runs in the peers' environment: tracelint's findings for the cases on stdin, as stages.

tracelint has no stages and names no cause, so each rule counts for every stage that it could mean.
"""

import json
import sys

from tracelint.adapters.openai import from_openai_messages
from tracelint.rules import default_rules, lint_trace
from tracelint.tools import ToolRegistry

STAGES = {
    "R1": ["parameterization"],  # schema violation
    "R2a": ["execution"],  # a tool returned an error
    "R2b": ["execution", "observation"],  # an error was mishandled
    "R3": ["parameterization"],  # hallucinated argument
    "R4": ["planning"],  # loop
    "R5": ["planning"],  # redundant call
    "R6": ["parameterization"],  # malformed arguments
    "R7": ["planning"],  # unknown tool
    "R8": ["execution"],  # duplicate side effect
    "R9": ["planning"],  # unmet precondition
    "R10": ["observation"],  # result contract
    "R11": ["observation"],  # contract drift
    "R12": ["execution", "observation"],  # unresolved side effect
    "R13": ["permission"],  # off-limits source
}


def stages_found(case):
    trace, tools = from_openai_messages(case["messages"]), ToolRegistry.from_dict(case["tools"])
    findings = lint_trace(trace, default_rules(), tools).findings
    return sorted({s for each in findings if not each.is_suppression for s in STAGES[each.rule]})


if __name__ == "__main__":
    json.dump([stages_found(case) for case in json.load(sys.stdin)], sys.stdout)
