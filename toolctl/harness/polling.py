"""Asks after a job until it is finished."""

from collections.abc import Awaitable, Callable
from typing import Any

from toolctl.contracts import templates
from toolctl.contracts.tools import Poll
from toolctl.contracts.units import spoken
from toolctl.executors.base import Output
from toolctl.executors.waiting import Deadline
from toolctl.harness.calls import Call
from toolctl.model.results import fail
from toolctl.model.text import quoted


async def await_job(call: Call, poll: Poll, make: Callable[[Call], Awaitable[object]]) -> Output:
    """The last poll's output. `make` sends each poll through the pipeline."""
    started = call.job
    try:
        args = templates.render(poll.args, {**call.invocation().scopes, "result": started})
    except templates.UnsetError as error:
        return _unfinished("poll-failed", f"it cannot be followed, as {error} is not set", started)
    deadline, polls = Deadline(poll.timeout), 0
    while not call.waits.cancelled:
        await make(inner := call.inner("poll", poll.tool, args))
        output, polls = inner.output or Output(), polls + 1
        if output.failure is None and poll.until.matches(output.data):
            return output
        if output.failure and not output.failure.retryable and not call.waits.cancelled:
            return _unfinished(
                "poll-failed", f"{poll.tool} failed: {output.failure.message}", started
            )
        if deadline.has_passed:
            return _unfinished(
                "poll-timeout", f"it is not finished after {spoken(poll.timeout)}", started
            )
        latest = output.failure.message if output.failure else quoted(output.data)
        call.invocation().progress(polls, None, f"{poll.tool}: {latest}")
        await call.waits.sleep(min(poll.every, deadline.remaining))
    return _unfinished("cancelled", "the wait for it was cancelled", started)


def _unfinished(code: str, why: str, started: Any) -> Output:
    message = f"The job was started ({quoted(started, 300)}), but {why.rstrip('.')}."
    return Output(failure=fail(code, message, outcome="unknown", details=[{"started": started}]))
