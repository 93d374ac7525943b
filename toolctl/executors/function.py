"""Runs a function that was registered in code, in the caller's own process."""

from dataclasses import replace
from typing import Any, cast

from toolctl.contracts.runs import Function
from toolctl.executors.base import Invocation, Output, not_json, stopped
from toolctl.handlers.api import Context
from toolctl.handlers.faults import Fault, fault_from
from toolctl.handlers.values import NotJsonError, to_json
from toolctl.model.results import fail
from toolctl.model.stages import Outcome, Stage


class FunctionExecutor:
    async def run(self, invocation: Invocation) -> Output:
        function, waits = cast(Function, invocation.tool.run), invocation.waits
        if not function.is_async and not waits.has_loop and invocation.tool.timeout is None:
            return _call(function, invocation, _Caller(invocation))
        if function.is_async and waits.has_loop:
            return await _await_here(function, invocation)
        return await _run_elsewhere(function, invocation)

    def close(self) -> None:
        pass


def output_of_fault(fault: Fault) -> Output:
    outcome = cast(Outcome, fault["outcome"])
    failure = fail(fault["code"], fault["message"], outcome=outcome, retryable=fault["retryable"])
    if fault["stage"]:
        failure = replace(failure, stage=cast(Stage, fault["stage"]))
    return Output(failure=failure, log=fault["traceback"])


class _Caller:
    __slots__ = ("_invocation", "has_gone")

    def __init__(self, invocation: Invocation) -> None:
        self._invocation = invocation
        self.has_gone = False

    @property
    def cancelled(self) -> bool:
        return self.has_gone or self._invocation.waits.cancelled

    def progress(self, done: float, total: float | None, message: str | None) -> None:
        if not self.has_gone:
            self._invocation.progress(done, total, message)


def _start(function: Function, invocation: Invocation, caller: _Caller) -> Any:
    # A retry, the ledger and undo read the arguments later, so the function gets its own.
    args = invocation.args
    if any(type(value) in (dict, list) for value in args.values()):
        args = to_json(args)
    return function.call(args, Context(invocation.context, caller))


def _call(function: Function, invocation: Invocation, caller: _Caller) -> Output:
    try:
        result = _start(function, invocation, caller)
    except (Exception, SystemExit) as error:
        return output_of_fault(fault_from(error))
    return _output(invocation, result)


async def _await(function: Function, invocation: Invocation, caller: _Caller) -> Output:
    try:
        result = await _start(function, invocation, caller)
    except (Exception, SystemExit) as error:
        return output_of_fault(fault_from(error))
    return _output(invocation, result)


async def _await_here(function: Function, invocation: Invocation) -> Output:
    """A task's cancellation passes through here, and the pipeline records it."""
    caller, timeout = _Caller(invocation), invocation.tool.timeout
    if timeout is None:
        return await _await(function, invocation, caller)
    import asyncio

    try:
        async with asyncio.timeout(timeout):
            return await _await(function, invocation, caller)
    except TimeoutError:
        caller.has_gone = True
        return Output(failure=stopped(invocation))


async def _run_elsewhere(function: Function, invocation: Invocation) -> Output:
    """A thread cannot be stopped, only told through `Context.cancelled`."""
    from toolctl.executors.loops import in_background, in_thread

    caller = _Caller(invocation)
    if function.is_async:
        future = in_background(_await(function, invocation, caller))
    else:
        future = in_thread(lambda: _call(function, invocation, caller))
    try:
        if await invocation.waits.future(future, invocation.tool.timeout):
            return future.result()
        return Output(failure=stopped(invocation))
    finally:
        caller.has_gone = not future.done()
        future.cancel()


def _output(invocation: Invocation, result: Any) -> Output:
    try:
        return Output(to_json(result))
    except NotJsonError as error:
        return Output(failure=not_json(invocation.tool, error))
