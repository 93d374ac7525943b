"""What `toolctl explain` says about a code."""

from dataclasses import dataclass

from toolctl.model.problems import Severity
from toolctl.model.stages import Stage


@dataclass(frozen=True, slots=True)
class Explanation:
    """A lasting code. Failures and findings have a stage; faults in contracts have a severity."""

    code: str
    summary: str
    fix: str
    stage: Stage | None = None
    severity: Severity | None = None
    detail: str = ""
    bad: str = ""
    good: str = ""
