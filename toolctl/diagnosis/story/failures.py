"""Decides whether a result is a failure, however its format marks one, or does not."""

import re
from typing import Any

from msgspec import UNSET

from toolctl.checks.result import reported_failure
from toolctl.diagnosis.language.words import name_parts, word_set
from toolctl.diagnosis.story.error_texts import (
    code_of,
    has_error_heading,
    is_bad_news,
    says_nothing_found,
)
from toolctl.diagnosis.story.moments import Call, Fault, as_text, parsed
from toolctl.model.codes import CALL_CODES
from toolctl.trace.events import ResultEvent

_SHORT_NOTE = 240
_DEEPEST_WRAPPER = 4
_WRAPPERS = ("result", "output", "response", "body", "data", "content", "text", "message")
_STATUS_KEYS = ("status_code", "statusCode", "http_status", "httpStatus", "status", "code")
_EXIT_KEYS = ("exit_code", "exitCode", "returncode", "return_code", "exit_status")
_ERROR_KEYS = word_set("""
    error Error errors err exception fault error_message errorMessage error_code errorCode
""")
_ENVELOPE_WORDS = word_set("""
    error errors err exception fault message msg detail details reason code status state type ok
    success result output response body data content text request trace correlation timestamp
    retry retryable hint headers meta metadata title is http jsonrpc structured description
""")
_FAILED_STATES = word_set("""
    error failed failure fail denied rejected declined forbidden unauthorized timeout timed_out
    unavailable throttled rate_limited blocked refused invalid not_found exception
""")
_NO_ERROR = word_set("none null ok no false 0 success")
_EXIT_CODE = re.compile(
    r"^\W*(?:(?:the )?(?:process|command) (?:\w+ )?with )?exit(?:ed with)?[ _](?:code|status)\W{1,3}?(-?\d{1,4})\b"
    r"|^\W*(?:process|command) (?:exited|failed) with (?:code|status) (-?\d{1,4})\b",
    re.IGNORECASE | re.MULTILINE,
)
_COMMAND_TROUBLE = re.compile(
    r"^(?:Traceback \(most recent|fatal: |npm ERR!|FAILED |(?:ba|z)?sh: .*(?:not found|denied))"
    r"|^[= ]*(?:Tests: +)?[1-9]\d* failed\b",
    re.MULTILINE,
)
_HTML_TITLE = re.compile(r"<(?:title|h1)>([^<]{1,100})<", re.IGNORECASE)
_PLAIN_CODES = ("tool-error", "rejected-arguments")
_SAME_FOR_COMMANDS = word_set("""
    approval-rejected policy-denied service-denied timeout throttled unavailable connection-lost
""")


def fault_of(call: Call, result: ResultEvent) -> Fault | None:
    """The failure in a result that is marked as one, or is not from one of our own traces."""
    error = result.error
    if error is not None and error.code and (error.stage or error.code in CALL_CODES):
        return Fault(error.code, error.message, True, error.outcome, error.stage)
    if result.ok is False or error is not None:
        message = (error.message if error else "") or call.text
        if _is_empty_search(call, message):
            return None
        inner = _in_value(call, call.data, 0)
        code = inner.code if inner else _code(call, f"{(error and error.code) or ''} {message}")
        return Fault(code, message or "The log marks the call as failed.", True)
    contract = call.tool.contract
    if contract is not None and call.tool.is_configured:
        if contract.fails_when and (failure := reported_failure(call.data, contract)):
            return Fault(code_of(failure.message), call.text, True)
        if contract.entry.keys.get("fails_when") is False:
            return None
    return None if call.data is UNSET or call.tool.is_aside else _in_value(call, call.data, 0)


def _in_value(call: Call, value: Any, depth: int) -> Fault | None:
    if depth > _DEEPEST_WRAPPER:
        return None
    if isinstance(value, str):
        return _in_text(call, value)
    if isinstance(value, list) and len(value) == 1 and _is_envelope(value[0]):
        return _in_value(call, value[0], depth + 1)
    if not isinstance(value, dict):
        return None
    if fault := _in_object(call, value):
        return fault
    if _is_envelope(value):
        inner = (
            _in_value(call, parsed(value[key]), depth + 1) for key in _WRAPPERS if key in value
        )
        return next(filter(None, inner), None)
    return None


def _in_object(call: Call, value: dict[str, Any]) -> Fault | None:
    exits = (
        holder.get(key) for holder in (value, _dict(value.get("metadata"))) for key in _EXIT_KEYS
    )
    exit_code = next((code for code in exits if type(code) is int), None)
    if exit_code is not None and (call.tool.is_shell or not call.is_read):
        output = " ".join(as_text(value.get(key) or "") for key in ("stderr", "stdout", "output"))
        return _exit_fault(call, exit_code, f"Exit code {exit_code}. {output.strip()}")
    if reported := reported_failure(value):
        code = reported.code if reported.code != "tool-error" else None
        return Fault(code or code_of(_wording(value), _status(value)), reported.message, True)
    is_flagged = value.get("isError") is True or value.get("is_error") is True
    # What a read found may itself have failed, as a job or a payment can.
    speaks_of_call = not call.is_read or _is_envelope(value)
    if is_flagged or (speaks_of_call and _says_failed(call, value)):
        return Fault(_code(call, _wording(value), _status(value)), as_text(value), is_flagged)
    return None


def _says_failed(call: Call, value: dict[str, Any]) -> bool:
    for key in _ERROR_KEYS:
        if (stated := value.get(key)) and str(stated).lower() not in _NO_ERROR:
            is_listing = key == "errors" and (call.tool.reads_logs or value.get("data"))
            if not is_listing and not (key == "errors" and isinstance(stated, int)):
                return True
    state = str(value.get("status", value.get("result", value.get("outcome")))).lower()
    if state in _FAILED_STATES:
        is_answer = call.is_read and "status" in name_parts(call.tool.name) and state != "error"
        return not is_answer and not any(state.startswith(verb[:5]) for verb in call.actions)
    return _status(value) is not None


def _in_text(call: Call, text: str) -> Fault | None:
    if call.tool.is_shell or call.tool.runs_code or call.is_check:
        if exited := _EXIT_CODE.search(f"{text[:300]}\n{text[-300:]}"):
            return _exit_fault(call, int(exited[1] or exited[2]), text)
        if not call.is_read and _COMMAND_TROUBLE.search(f"{text[:300]}\n{text[-1000:]}"):
            return Fault(_code(call, text), text, False)
    if text[:15].lower().startswith(("<html", "<!doctype html")):
        title = _HTML_TITLE.search(text[:2000])
        return (
            Fault(code_of(title[1]), title[1], False)
            if title and has_error_heading(title[1])
            else None
        )
    is_note = len(text) <= _SHORT_NOTE and "\n" not in text.strip()
    is_quote = (
        call.tool.quotes_text or call.tool.reads_logs or (call.tool.is_shell and call.is_read)
    )
    if has_error_heading(text):
        is_failure = not is_quote or _is_about_the_call(call, text, is_note)
    else:
        is_prose = is_note and not text.startswith(("{", "[", '"'))
        is_failure = is_prose and not call.tool.is_shell and _is_bad_note(call, text, is_quote)
    if is_failure and not _is_empty_search(call, text):
        return Fault(_code(call, text), text, False)
    return None


def _is_about_the_call(call: Call, text: str, is_note: bool) -> bool:
    """Whether an error's heading is the tool's own, though the tool quotes files or pages."""
    if text.startswith("<tool_use_error>"):
        return True
    if call.tool.reads_logs or call.tool.is_shell or ".log" in call.args_text:
        return is_note and not text.startswith(("ERROR", "[")) and code_of(text) != "tool-error"
    is_crash = text.startswith("Traceback") and call.tool.is_search
    return is_crash or "\n" not in text.strip()


def _is_bad_note(call: Call, text: str, is_quote: bool) -> bool:
    if not is_bad_news(text):
        return False
    if not call.is_read:
        return True
    # A read's short answer may be bad news about the world: "The payment was declined."
    code = code_of(text)
    if code == "rejected-arguments":
        return not call.tool.is_search and not is_quote
    return code != "tool-error" and not call.tool.reads_logs and (not is_quote or len(text) < 80)


def _exit_fault(call: Call, exit_code: int, text: str) -> Fault | None:
    if exit_code == 0 or _is_empty_search(call, text):
        return None
    return Fault("timeout" if exit_code == 124 else _code(call, text), text, True)


def _is_empty_search(call: Call, text: str) -> bool:
    """grep, diff and their like say "no" with the status 1."""
    if call.tool.is_shell and call.program in ("grep", "rg", "egrep", "diff", "test", "which"):
        exited = _EXIT_CODE.search(text[:300])
        return exited is not None and (exited[1] or exited[2]) == "1"
    return call.tool.is_search and says_nothing_found(text) and code_of(text) in _PLAIN_CODES


def _code(call: Call, text: str, status: int | None = None) -> str:
    code = code_of(text.strip(), status)
    if not (call.tool.is_shell or call.is_check) or text.lstrip().startswith("<tool_use_error>"):
        return code
    # What a test prints about permissions or timeouts is about the code under test.
    is_own = code in _SAME_FOR_COMMANDS and (not call.is_check or len(text) < 120)
    return code if is_own or code in ("approval-rejected", "unknown-tool") else "command-failed"


def _is_envelope(value: Any) -> bool:
    """Whether an object is about the call itself, and not a record that the call fetched."""
    if not isinstance(value, dict) or len(value) > 10:
        return False
    keys = (name_parts(str(key)) for key in value)
    others = sum(not parts or parts[0] not in _ENVELOPE_WORDS for parts in keys)
    has_state = value.get("status", value.get("state", "error")) != "error"
    return others == 0 or (
        others == 1 and not has_state and not value.keys().isdisjoint(_ERROR_KEYS)
    )


def _status(value: dict[str, Any]) -> int | None:
    for holder in (value, _dict(value.get("error"))):
        for key in _STATUS_KEYS:
            status = holder.get(key)
            if type(status) in (int, str) and re.fullmatch(r"[45]\d\d", str(status)):
                return int(str(status))
    return None


def _wording(value: dict[str, Any]) -> str:
    """An object's text without the keys that are empty, such as "timeout": null."""
    return as_text({key: item for key, item in value.items() if item})


def _dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
