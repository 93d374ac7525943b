"""Folds every run into one value."""

from collections.abc import Callable, Sequence
from typing import Protocol, Self, TypeVar

from toolctl.importers.reading import ReadReport, read_runs
from toolctl.trace.runs import RecordedRun


class Fold(Protocol):
    """A picklable summary of runs, which does not depend on the order in which they come."""

    def add(self, run: RecordedRun) -> None: ...

    def merge(self, other: Self) -> None: ...


F = TypeVar("F", bound=Fold)
Progress = Callable[[float], None]
"""Is told the share of the work that is done, from 0 to 1."""


def fold_runs(
    paths: Sequence[str],
    start: Callable[[], F],
    *,
    run_id: str | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> tuple[F, ReadReport]:
    fold, report = start(), ReadReport()
    for run in read_runs(paths, report, run_id=run_id):
        fold.add(run)
    return fold, report
