"""How long large traces take to diagnose, and how that grows.

Run it with: python -m benchmarks.reading [--lines N] [--tenfold]
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.reading_traces import write_traces

BARE_LOOP = """
import json, sys
with open(sys.argv[1], encoding="utf-8") as file:
    for line in file:
        json.loads(line)
"""
TOOLCTL = (sys.executable, "-m", "toolctl")


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: bytes


@dataclass
class Comparison:
    """`ours` against `base`, taken in turns so that both meet the same noise."""

    name: str
    ours: list[Cost]
    base: list[Cost]

    @property
    def ratios(self) -> list[float]:
        return [a.seconds / b.seconds for a, b in zip(self.ours, self.base, strict=True)]

    def __str__(self) -> str:
        ours, base = (median(c.seconds for c in costs) for costs in (self.ours, self.base))
        cpu = sum(c.cpu_seconds for c in self.ours) / sum(c.cpu_seconds for c in self.base)
        return (
            f"{self.name}: {median(self.ratios):.2f}x "
            f"({min(self.ratios):.2f} to {max(self.ratios):.2f}; CPU {cpu:.2f}x), "
            f"{ours:.2f} s against {base:.2f} s, "
            f"peak {max(cost.megabytes for cost in self.ours):.0f} MB"
        )


def cost_of(command) -> Cost:
    """The whole process, start-up included. Memory is that of its largest process."""
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0, f"{command} exited with {process.returncode}"
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return Cost(time.perf_counter() - started, cpu_seconds, usage.ru_maxrss / 1000, output)


def diagnose(path: Path, *options: str) -> Cost:
    cost = cost_of([*TOOLCTL, "trace", "diagnose", path, "--summary", "--json", *options])
    summary = json.loads(cost.output)["summary"]
    assert summary["skipped_lines"] == 0
    assert summary["runs"] == 1 if "--run" in options else summary["calls"] == _calls_in(path)
    return cost


def bare_loop(path: Path) -> Cost:
    return cost_of([sys.executable, "-c", BARE_LOOP, path])


def compare(name: str, ours, base, rounds: int) -> Comparison:
    pairs = [(ours(), base()) for _ in range(rounds)]
    return Comparison(name, [pair[0] for pair in pairs], [pair[1] for pair in pairs])


def measure(
    folder: Path, lines: int = 1_000_000, rounds: int = 3, tenfold: bool = False
) -> Iterator[Comparison]:
    """`tenfold` adds the row for ten times the lines, which takes minutes and 5 GB of disk."""
    usual = write_traces(folder / "usual.jsonl", lines)

    def against_usual(name, ours, rounds=rounds):
        return compare(name, ours, lambda: diagnose(usual), rounds)

    name = f"{lines:,} lines, against a bare json.loads loop"
    yield compare(name, lambda: diagnose(usual), lambda: bare_loop(usual), rounds)
    yield against_usual("one run, against all", lambda: diagnose(usual, "--run", "chat-1000"))
    yield against_usual("--jobs 2, against one process", lambda: diagnose(usual, "--jobs", "2"))
    mixed = write_traces(folder / "mixed.jsonl", lines, open_runs=lines // 20)
    yield against_usual(f"{lines // 20:,} runs open at once, against 50", lambda: diagnose(mixed))
    yield long_runs(folder, rounds)
    if tenfold:
        large = write_traces(folder / "large.jsonl", 10 * lines)
        yield against_usual(f"{10 * lines:,} lines, against {lines:,}", lambda: diagnose(large), 1)


def long_runs(folder: Path, rounds: int) -> Comparison:
    """The same number of calls on both sides, so that 1x is linear and start-up hides nothing."""
    long, short = (
        write_traces(folder / f"{calls}.jsonl", 200_000, open_runs=1, calls=calls)
        for calls in (10_000, 1_000)
    )
    name = "10 runs of 10,000 calls, against 100 of 1,000"
    return compare(name, lambda: diagnose(long), lambda: diagnose(short), rounds)


@cache
def _calls_in(path: Path) -> int:
    with path.open("rb") as file:
        return sum(line.startswith(b'{"type":"call"') for line in file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--tenfold", action="store_true", help="also try ten times the lines")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        for row in measure(Path(folder), options.lines, options.rounds, options.tenfold):
            print(row, flush=True)


if __name__ == "__main__":
    main()
