"""Answers every call in a model's reply."""

from functools import partial
from typing import Any

from toolctl.executors.waiting import Waits
from toolctl.harness.calls import Call
from toolctl.harness.concealing import conceal
from toolctl.harness.pipeline import Pipeline
from toolctl.harness.scope import Scope
from toolctl.model.results import Result
from toolctl.providers.replies import read_reply

MOST_PARALLEL_READS = 8


async def dispatch(
    pipeline: Pipeline, scope: Scope, reply: object, waits: Waits
) -> list[dict[str, Any]]:
    read = read_reply(reply)
    calls = []
    for sent in read.calls:
        call = Call(sent.name, sent.args, scope, waits)
        call.ref = sent.id or None
        await pipeline.toolbox.resolve(call)
        conceal(call, pipeline.toolbox.secret_names())  # The reply's text may repeat a secret.
        calls.append(call)
    if read.text:
        pipeline.recorder.message(scope, "assistant", read.text)
    results: list[Result] = []
    for batch in _batches(calls):
        if len(batch) == 1 or waits.cancelled:
            results += [await _make(pipeline, call, waits) for call in batch]
        else:
            jobs = [partial(_make, pipeline, call) for call in batch]
            results += await waits.together(jobs, MOST_PARALLEL_READS)
    return read.answer(results)


async def _make(pipeline: Pipeline, call: Call, waits: Waits) -> Result:
    call.start(waits)
    return await pipeline.make(call)


def _batches(calls: list[Call]) -> list[list[Call]]:
    """Neighbouring reads. A write stands alone, so it sees what came before it and no more."""
    batches: list[list[Call]] = []
    for call in calls:
        if batches and _is_independent(call) and _is_independent(batches[-1][-1]):
            batches[-1].append(call)
        else:
            batches.append([call])
    return batches


def _is_independent(call: Call) -> bool:
    return call.ready is None or (call.tool.effect == "read" and not call.tool.requires)
