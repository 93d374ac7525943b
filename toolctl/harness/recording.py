"""Turns a call into its trace lines and its Result. Nothing leaves here with a secret in it."""

import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from msgspec import Raw
from msgspec.json import encode

from toolctl.executors.base import Output
from toolctl.handlers.values import NotJsonError, to_json
from toolctl.harness.calls import Call
from toolctl.harness.scope import Scope
from toolctl.harness.truncation import size_of, truncated
from toolctl.model import limits
from toolctl.model.results import Failure, Result, fail
from toolctl.model.text import shorten, well_formed
from toolctl.trace.events import (
    FORMAT_VERSION,
    ApprovalEvent,
    AttemptEvent,
    CallEvent,
    ErrorFields,
    Event,
    MessageEvent,
    ResultEvent,
)
from toolctl.trace.redaction import Redactor
from toolctl.trace.writer import Clock, TraceWriter

_MESSAGE_WIDTH = 6000
_DETAILS_BYTES = 16_000
_NAME_WIDTH = 300


class Recorder:
    def __init__(self, folder: Path | None) -> None:
        """With no folder, results are made and nothing is written."""
        self.folder = folder
        self._writer = None if folder is None else TraceWriter(folder)
        self._now = Clock().now

    def begin(self, call: Call, shown_args: Any) -> Failure | None:
        """Writes the call line. A call that would leave no evidence must not run."""
        if self._writer is None:
            return None
        tool, scope = call.ready.tool if call.ready else None, call.scope
        event = CallEvent(
            v=FORMAT_VERSION,
            ts=self._now(),
            run=call.run,
            call_id=call.id,
            tool=call.sent_name,
            args=_recordable(shown_args, scope.redactor),
            context=scope.public_context or None,
            profile=scope.profile,
            ref=call.ref,
            parent=call.parent,
            role=call.role,
            dry_run=call.options.dry_run,
        )
        if tool is None or tool.name != call.sent_name:
            event.tool, event.resolved = _name(call), tool.name if tool else None
        if tool is not None:
            event.effect, event.idempotent = tool.effect, tool.idempotent and tool.effect != "read"
        try:
            self._writer.follow_removal()
            self._writer.write(event)
        except OSError as error:
            message = f"The trace cannot be written in {self.folder}: {error.strerror}."
            return fail("trace-unwritable", f"{message} The tool was not run.")
        return None

    def conclude(self, call: Call, output: Output) -> tuple[Result, ResultEvent]:
        """The result, and the line for `write` once the ledger has it too."""
        redactor = call.scope.redactor
        result = Result(call.tool.name if call.ready else _name(call), call.id, call.run)
        event = ResultEvent(
            v=FORMAT_VERSION, ts=self._now(), run=call.run, call_id=call.id, tool=result.tool
        )
        event.duration_ms = result.duration_ms = (
            round((time.perf_counter() - call.started) * 1e6) / 1e3
        )
        event.attempts = result.attempts = call.attempts
        event.rule = result.rule = call.rule
        event.ok = output.failure is None
        if output.failure is not None:
            result.error = _safe(output.failure, redactor)
            event.error = _fields(result.error)
        else:
            event.data = _fill_in_data(result, output, call)
            event.truncated, event.original_bytes = result.truncated, result.original_bytes
        if call.repairs or output.notes:
            event.repairs = result.repairs = redactor.value([*call.repairs, *output.notes])
        if output.log:
            event.log = shorten(redactor.text(well_formed(output.log)), 4 * _MESSAGE_WIDTH)
        if call.duplicate is not None:
            event.duplicate_of = result.duplicate_of = call.duplicate.call_id
        event.served_by = result.served_by = call.served_by
        return result, event

    def attempt(self, call: Call, failure: Failure, wait: float) -> None:
        error, wait_ms = _fields(_safe(failure, call.scope.redactor)), round(wait * 1000, 1)
        line = self._line(call.run)
        self.write(
            AttemptEvent(
                **line, call_id=call.id, attempt=call.attempts, error=error, wait_ms=wait_ms
            )
        )

    def approval(self, run: str, call_id: str, status: str, **fields: Any) -> None:
        self.write(ApprovalEvent(**self._line(run), call_id=call_id, status=status, **fields))

    def message(self, scope: Scope, role: str, text: str) -> None:
        assert scope.run is not None
        content = shorten(scope.redactor.text(well_formed(text)), limits.ARGUMENT_BYTES // 8)
        self.write(MessageEvent(**self._line(scope.run), role=role, content=content))

    def write(self, event: Event) -> None:
        """By now the tool may have acted, and its result matters more than the line."""
        try:
            if self._writer is not None:
                self._writer.write(event)
        except OSError as error:
            import logging

            logging.getLogger("toolctl").warning("A trace line was lost: %s.", error.strerror)

    def close(self) -> None:
        if self._writer is not None:
            self._writer.close()

    def _line(self, run: str) -> dict[str, Any]:
        return {"v": FORMAT_VERSION, "ts": self._now(), "run": run}


def _name(call: Call) -> str:
    return shorten(call.scope.redactor.text(well_formed(call.sent_name)), _NAME_WIDTH)


def _recordable(args: Any, redactor: Redactor) -> Any:
    """The arguments as sent, or as near to that as a trace line can hold."""
    if not redactor.secrets:
        with suppress(TypeError, ValueError, RecursionError, OverflowError):
            encoded = encode(args)
            # Anything that might be past a reader's limits takes the careful way.
            if len(encoded) < 2 * limits.NESTING and b"null" not in encoded:
                return Raw(encoded)
    try:
        plain = redactor.value(to_json(args))
    except NotJsonError as error:
        return f"<arguments that hold {error}>"
    return plain if size_of(plain) <= limits.ARGUMENT_BYTES else truncated(plain, 1_000_000)


def _fill_in_data(result: Result, output: Output, call: Call) -> Raw:
    redactor, most = call.scope.redactor, call.tool.max_output
    is_cut = output.full_size is not None and isinstance(output.data, str) and not call.duplicate
    result.data = redactor.value(output.data + "…" if is_cut else output.data)
    encoded = encode(result.data)
    if output.full_size is not None or len(encoded) > most:
        result.truncated, result.original_bytes = True, output.full_size or len(encoded)
        result.data = truncated(result.data, most)
        encoded = encode(result.data)
    if output.content:
        blocks = [_safe_block(block, redactor, most) for block in output.content]
        words = [block for block in blocks if block.get("type") == "text"]
        if result.truncated or size_of(words) > 2 * most:
            result.truncated = True
            result.original_bytes = result.original_bytes or size_of(output.content)
            blocks = [block for block in blocks if block.get("type") != "text"]
        result.content = blocks
    return Raw(encoded)


def _safe_block(block: dict[str, Any], redactor: Redactor, most_bytes: int) -> dict[str, Any]:
    """Images and audio pass whole, as they are of no use in part."""
    safe = {}
    for key, value in block.items():
        if isinstance(value, dict):
            safe[key] = _safe_block(value, redactor, most_bytes)
        else:
            is_binary = key in ("data", "blob")
            safe[key] = value if is_binary else truncated(redactor.value(value), most_bytes)
    return safe


def _safe(failure: Failure, redactor: Redactor) -> Failure:
    message = shorten(redactor.text(well_formed(failure.message)), _MESSAGE_WIDTH)
    details = truncated(redactor.value(list(failure.details)), _DETAILS_BYTES)
    return replace(failure, message=message, details=details)


def _fields(failure: Failure) -> ErrorFields:
    return ErrorFields(**failure.to_dict())
