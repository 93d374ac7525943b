"""Writes synthetic traces like a busy gateway's: conversations that interleave, and lone calls."""

import os
import random
from itertools import count, islice
from pathlib import Path

import msgspec

from toolctl.trace.events import CallEvent, ErrorFields, MessageEvent, ResultEvent
from toolctl.trace.times import iso

START_NS = 1_790_000_000 * 10**9
FRESH_LINES = 200_000
"""A longer trace repeats these under new run ids, as making lines is slower than reading them."""
FAILURE_RATE = 0.04
FAILURES = (
    ("parameterization", "invalid-arguments", "not-run", "limit must be at most 100, not 500."),
    ("execution", "timeout", "unknown", "The tool did not answer within 10s."),
    ("execution", "tool-error", "failed", "The service answered 500."),
    ("permission", "policy-denied", "not-run", "This tool is not allowed outside office hours."),
)
TOOLS = (
    ("search_orders", "read"),
    ("get_order", "read"),
    ("get_customer", "read"),
    ("check_stock", "read"),
    ("add_note", "write"),
)


def write_traces(path: Path, lines: int, *, open_runs: int = 50, calls: int | None = None) -> Path:
    """`open_runs` are under way at a time. Each has `calls`, or else is of the usual mix."""
    encode, text = msgspec.json.Encoder().encode, bytearray()
    for number, event in enumerate(islice(_interleaved(open_runs, calls), FRESH_LINES)):
        event.ts = iso(START_NS + number * 5_000_000)
        text += encode(event) + b"\n"
    with path.open("wb") as file:
        for copy in range(lines // FRESH_LINES):
            file.write(text.replace(b'"run":"', b'"run":"%d-' % copy))
        os.fsync(file.fileno())  # Or the writing goes on while the reading is timed.
    return path


def _interleaved(open_runs, calls):
    dice, numbers = random.Random(7), count()
    slots = [iter(())] * open_runs
    while True:
        slot = dice.randrange(open_runs)
        while (event := next(slots[slot], None)) is None:
            slots[slot] = _run(dice, next(numbers), calls)
        yield event


def _run(dice, number, calls):
    """Half are lone calls. The rest have 2 to 16, and a fifth of those record their messages."""
    if calls is None and number % 2:
        yield from _call(dice, None)
        return
    common = {"v": 1, "ts": "", "run": f"chat-{number}"}
    has_messages = calls is None and number % 10 == 0
    if has_messages:
        yield MessageEvent(**common, role="user", content="Where is my order, and is it in stock?")
    for _ in range(calls or dice.randint(2, 16)):
        yield from _call(dice, common["run"])
    if has_messages:
        yield MessageEvent(**common, role="assistant", content="It is on its way to you.")


def _call(dice, run):
    call_id = f"{dice.getrandbits(64):016x}"
    common = {"v": 1, "ts": "", "run": run or call_id, "call_id": call_id}
    tool, effect = dice.choice(TOOLS)
    args = {"query": f"blue kettle {dice.randrange(1000)}", "limit": dice.randint(1, 50)}
    yield CallEvent(**common, tool=tool, args=args, effect=effect)
    common |= {"tool": tool, "duration_ms": round(dice.expovariate(1 / 40), 3), "attempts": 1}
    if dice.random() < FAILURE_RATE:
        stage, code, outcome, message = dice.choice(FAILURES)
        error = ErrorFields(message=message, stage=stage, code=code, outcome=outcome)
        yield ResultEvent(**common, ok=False, error=error)
    else:
        data = {"id": f"A-{dice.randrange(10**6)}", "state": "shipped", "total": 42.5, "items": 2}
        yield ResultEvent(**common, ok=True, data=data)
