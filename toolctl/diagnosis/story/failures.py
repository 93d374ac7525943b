"""Decides whether a result is a failure, however its format marks one, or does not."""

import re
from typing import Any

from msgspec import UNSET

from toolctl.checks.result import reported_failure
from toolctl.diagnosis.language.values import leaves
from toolctl.diagnosis.language.words import word_set
from toolctl.diagnosis.story import envelopes, error_texts
from toolctl.diagnosis.story.error_codes import code_of
from toolctl.diagnosis.story.moments import Call, Fault, Message, as_text, parsed
from toolctl.model.codes import CALL_CODES
from toolctl.trace.events import ResultEvent

_DEEPEST_WRAPPER = 4
_EXIT_CODE = re.compile(
    r"^\W*(?:(?:the )?(?:process|command) (?:\w+ )?(?:with )?)?"
    r"(?:exit[ _]|exited with |with )(?:code|status)\W{1,3}?(-?\d{1,4})\b",
    re.IGNORECASE | re.MULTILINE,
)
_COMMAND_TROUBLE = re.compile(
    r"^(?:Traceback \(most recent|fatal: |npm ERR!|FAILED |(?:ba|z)?sh: .*(?:not found|denied))"
    r"|^[= ]*(?:Tests: +)?(?:\d+ passed, )?[1-9]\d* failed\b",
    re.MULTILINE,
)
_HTML_TITLE = re.compile(r"<(?:title|h1)>([^<]{1,100})<", re.IGNORECASE)
_STATUS_LINE = re.compile(r"(?:HTTP\S* )?(?:2\d\d|OK|Success)\b[ A-Za-z]{0,12}[:\n-]\s*")
_LOG_LINE = re.compile(r"\W*(?:ERROR|FATAL|WARN|INFO|\d{4}-\d\d|\d\d:\d\d)")
_ABOUT_THE_WORLD = re.compile(
    r"\b(?:already|taken|full|closed|locked|out of stock|sold out|busy)\b"
)
_SAYS_NO_WITH_1 = word_set("grep rg egrep diff test which")
_PLAIN_CODES = ("tool-error", "rejected-arguments")
_SAME_FOR_COMMANDS = word_set(
    "policy-denied service-denied timeout throttled unavailable connection-lost"
)


def fault_of(call: Call, result: ResultEvent) -> Fault | None:
    """The failure in a result that is marked as one, or is not from one of our own traces."""
    error = result.error
    if error is not None and error.code and (error.stage or error.code in CALL_CODES):
        return Fault(error.code, error.message, True, error.outcome, error.stage)
    if result.ok is False or error is not None:
        return _marked(call, (error and error.message) or call.text, (error and error.code) or "")
    contract = call.tool.contract
    if contract is not None and call.tool.is_configured:
        if contract.fails_when and reported_failure(call.data, contract):
            return Fault(_code(call, call.text), call.text, True)
        if contract.entry.keys.get("fails_when") is False:
            return None
    return None if call.data is UNSET or call.tool.is_aside else _in_value(call, call.data, 0)


def admitted_fault(call: Call, answer: Message) -> Fault | None:
    """A failure in words that no list holds, which the agent's next message shows to be one."""
    if call.fault or call.tool.is_aside or call.tool.is_shell or not isinstance(call.data, str):
        return None
    note = call.data
    if not error_texts.is_note(note) or " " not in note or error_texts.is_good_news(note):
        return None
    if _is_empty_search(call, note) or not answer.reply.confesses:
        return None
    code = _code(call, note)
    is_answer = call.tool.quotes_text or call.tool.reads_logs or call.tool.tells_state
    is_failure = call.is_write or (
        not is_answer and (code != "tool-error" or answer.reply.blames_tool)
    )
    return Fault(code, note, False) if is_failure else None


def _marked(call: Call, message: str, own_name: str) -> Fault | None:
    if _is_empty_search(call, message):
        return None
    inner = _in_value(call, call.data, 0)
    code = (
        inner.code if inner and inner.code != "tool-error" else _code(call, f"{message} {own_name}")
    )
    return Fault(code, message or "The log marks the call as failed.", True)


def _in_value(call: Call, value: Any, depth: int) -> Fault | None:
    if depth > _DEEPEST_WRAPPER:
        return None
    if isinstance(value, str):
        if status_line := _STATUS_LINE.match(value):
            return _in_value(call, parsed(value[status_line.end() :]), depth + 1)
        return _in_text(call, value, is_wrapped=depth > 0)
    if isinstance(value, dict) and (fault := _in_object(call, value)):
        return fault
    inner = (_in_value(call, parsed(each), depth + 1) for each in envelopes.contents(value))
    return next(filter(None, inner), None)


def _in_object(call: Call, value: dict[str, Any]) -> Fault | None:
    exit_code = envelopes.exit_code(value)
    if exit_code is not None and (call.tool.is_shell or not call.is_read):
        output = " ".join(as_text(value.get(key) or "") for key in ("stderr", "stdout", "output"))
        return _exit_fault(call, exit_code, f"Exit code {exit_code}. {output.strip()}")
    reported = reported_failure(value)
    if reported and reported.code != "tool-error":
        return Fault(reported.code, reported.message, True)
    is_flagged = reported is not None or envelopes.is_flagged(value)
    if is_flagged or envelopes.says_failed(value, call):
        code = _code(call, envelopes.wording(value), envelopes.status(value))
        return Fault(code, reported.message if reported else as_text(value), is_flagged)
    return None


def _in_text(call: Call, text: str, *, is_wrapped: bool) -> Fault | None:
    if call.tool.is_shell or call.tool.runs_code or call.is_check:
        if exited := _EXIT_CODE.search(f"{text[:300]}\n{text[-300:]}"):
            return _exit_fault(call, int(exited[1]), text)
        if not call.is_read and _COMMAND_TROUBLE.search(f"{text[:300]}\n{text[-1000:]}"):
            return Fault(_code(call, text), text, False)
    if text[:15].lower().startswith(("<html", "<!doctype html")):
        title = _HTML_TITLE.search(text[:2000])
        text = title[1] if title and error_texts.has_error_heading(title[1]) else ""
    if error_texts.has_error_heading(text):
        is_failure = _is_own_heading(call, text)
    else:
        is_failure = error_texts.is_note(text) and _is_bad_note(call, text, is_wrapped=is_wrapped)
    if is_failure and not _is_empty_search(call, text):
        return Fault(_code(call, text), text, False)
    return None


def _is_own_heading(call: Call, text: str) -> bool:
    """Whether an error's heading is the tool's own, where the tool quotes files or pages."""
    tool, is_one_line = call.tool, "\n" not in text.strip()
    if text.startswith("<tool_use_error>"):
        return True
    if tool.reads_logs or (call.is_read and (tool.is_shell or ".log" in call.args_text)):
        return is_one_line and not _LOG_LINE.match(text) and _code(call, text) != "tool-error"
    return not tool.quotes_text or is_one_line or (tool.is_search and text.startswith("Traceback"))


def _is_bad_note(call: Call, note: str, *, is_wrapped: bool) -> bool:
    tool = call.tool
    if (
        tool.is_shell
        or tool.runs_code
        or _LOG_LINE.match(note)
        or not error_texts.is_bad_news(note)
    ):
        return False
    code = _code(call, note)
    if code == "tool-error":
        # A read's answer may be bad news about the world: "The payment was declined."
        is_plain_no = call.is_write and not is_wrapped and " " in note
        return is_plain_no or (error_texts.says_call_failed(note) and not tool.quotes_text)
    if code == "rejected-arguments":
        return (
            not (tool.is_search and error_texts.says_nothing_found(note)) and not tool.quotes_text
        )
    if tool.tells_state and code == "unavailable":
        return False
    return not (tool.quotes_text or tool.reads_logs) or len(note) < 80


def _exit_fault(call: Call, exit_code: int, text: str) -> Fault | None:
    if exit_code == 0 or _is_empty_search(call, text):
        return None
    return Fault("timeout" if exit_code == 124 else _code(call, text), text, True)


def _is_empty_search(call: Call, text: str) -> bool:
    if call.tool.is_shell and call.program in _SAYS_NO_WITH_1:
        exited = _EXIT_CODE.search(text[:300])
        return exited is not None and exited[1] == "1"
    is_empty = call.tool.is_search and error_texts.says_nothing_found(text)
    is_plain = is_empty and not text.lower().startswith("error")
    return is_plain and code_of(text) in _PLAIN_CODES and call.target is None


def _code(call: Call, text: str, status: int | None = None) -> str:
    code = code_of(text, call.tool.name, status)
    if not (call.tool.is_shell or call.is_check) or text.lstrip().startswith("<tool_use_error>"):
        return (
            "rejected-arguments" if code == "tool-error" and _blames_argument(call, text) else code
        )
    # What a test prints about permissions or timeouts is about the code under test.
    is_own = code in _SAME_FOR_COMMANDS and (not call.is_check or len(text) < 120)
    return code if is_own or code in ("approval-rejected", "unknown-tool") else "command-failed"


def _blames_argument(call: Call, text: str) -> bool:
    """Whether an error that says nothing familiar points at one of the call's arguments."""
    error = text[:400].lower()
    if _ABOUT_THE_WORLD.search(error) or "fail" in error or error_texts.says_call_failed(error):
        return False
    for key, value in leaves(call.args):
        name, written = key.lower(), str(value).lower()
        is_named = name in error if "_" in name else f"'{name}'" in error or f"for {name}" in error
        is_subject = re.match(rf"\W*(?:\w+: )?(?:the )?{re.escape(name)} (?:has|you|value)", error)
        if is_named or is_subject or (written and f"'{written}'" in error):
            return True
    return False
