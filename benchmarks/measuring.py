"""Times two things side by side, and prints their ratio with its spread."""

import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from time import perf_counter

ROOT = Path(__file__).parent.parent
TOOLCTL = str(Path(sys.executable).with_name("toolctl"))
QUIET_PEERS = {
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "LANGSMITH_TRACING": "false",
}

Trial = Callable[[], float]
"""Does one round of work, checks its answers, and gives the seconds that one unit took."""


@dataclass(frozen=True)
class Comparison:
    ours: Sequence[float]
    theirs: Sequence[float]

    @property
    def speedups(self) -> list[float]:
        return [theirs / ours for ours, theirs in zip(self.ours, self.theirs, strict=True)]

    @property
    def time_ratios(self) -> list[float]:
        return [1 / speedup for speedup in self.speedups]


def peer_program(name: str = "python") -> str:
    program = ROOT / ".venv-peers" / "bin" / name
    if not program.exists():
        raise SystemExit("The peers are not installed. Run make bench.")
    return str(program)


def peer_environment() -> dict[str, str]:
    return os.environ | QUIET_PEERS


def timed(work: Callable[[], object], units: int = 1) -> Trial:
    def trial() -> float:
        start = perf_counter()
        work()
        return (perf_counter() - start) / units

    return trial


def compare(ours: Trial, theirs: Trial, rounds: int = 7) -> Comparison:
    """After a round to warm up, the two take turns, so that a busy machine slows both alike."""
    pairs = [(ours(), theirs()) for _ in range(rounds + 1)][1:]
    return Comparison([pair[0] for pair in pairs], [pair[1] for pair in pairs])


def report_speedup(work: str, peer: str, comparison: Comparison, at_least: float) -> None:
    ratios = comparison.speedups
    _report(work, peer, comparison, ratios, "as fast", at_least, median(ratios) >= at_least)


def report_time(work: str, peer: str, comparison: Comparison, at_most: float) -> None:
    ratios = comparison.time_ratios
    _report(work, peer, comparison, ratios, "the time", at_most, median(ratios) <= at_most)


def spoken(seconds: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} us"


def _report(
    work: str,
    peer: str,
    comparison: Comparison,
    ratios: list[float],
    measure: str,
    goal: float,
    holds: bool,
) -> None:
    times = f"{spoken(median(comparison.ours))}, {peer} {spoken(median(comparison.theirs))}"
    ratio = f"{median(ratios):.3g}x {measure} ({min(ratios):.3g} to {max(ratios):.3g})"
    print(f"{work}: {times}: {ratio}; goal {goal:g}x {'holds' if holds else 'MISSED'}", flush=True)
