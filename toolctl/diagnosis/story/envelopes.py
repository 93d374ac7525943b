"""Reads the objects that services wrap their answers in, and tells them from fetched records."""

import re
from typing import Any

from toolctl.diagnosis.language.values import leaves
from toolctl.diagnosis.language.words import name_parts, word_set
from toolctl.diagnosis.story.moments import Call

_CONTENT_KEYS = ("result", "output", "response", "body", "data", "content", "text", "message")
_STATUS_KEYS = ("status_code", "statusCode", "http_status", "httpStatus", "status", "code")
_EXIT_KEYS = ("exit_code", "exitCode", "returncode", "return_code", "exit_status")
_STATE_KEYS = ("status", "result", "outcome", "type", "state")
_ERROR_KEYS = word_set("""
    error Error errors err exception fault Fault failure error_message errorMessage error_code
    errorCode errorType error_type errmsg traceback failure_reason
""")
_ENVELOPE_WORDS = word_set("""
    error errors err errmsg exception fault failure traceback message msg detail details reason
    code status state type ok success result results output outcome response body data content
    text request trace correlation timestamp retry retryable hint headers meta metadata title is
    http jsonrpc structured description payload stack items
""")
_FAILED_STATES = word_set("""
    error errored failed failure fail denied rejected declined forbidden unauthorized timeout
    timed_out unavailable throttled rate_limited blocked refused invalid not_found exception
""")
_CALL_STATES = (None, "error", "ok", "success", 200)
_NO_ERROR = word_set("none null ok no false 0 success")


def contents(value: Any) -> list[Any]:
    """What an envelope holds. Nothing, for a record."""
    if isinstance(value, list):
        return value if len(value) == 1 and _is_envelope(value[0]) else []
    if not isinstance(value, dict) or not _is_envelope(value):
        return []
    return [value[key] for key in (*_CONTENT_KEYS, "payload") if key in value]


def is_flagged(value: dict[str, Any]) -> bool:
    return value.get("isError") is True or value.get("is_error") is True


def says_failed(value: dict[str, Any], call: Call) -> bool:
    """What a read found may itself have failed, as a job or a payment can, and that is an answer."""
    if call.is_read and not _is_envelope(value, frozenset(call.args)):
        return False
    for key in _ERROR_KEYS.intersection(value):
        stated = value[key]
        is_tally = key == "errors" and (
            call.tool.reads_logs or isinstance(stated, int) or bool(value.get("data"))
        )
        is_finding = call.tool.tells_state and value.get("status") not in _CALL_STATES
        if stated and str(stated).lower() not in _NO_ERROR and not is_tally and not is_finding:
            return True
    for state in _FAILED_STATES.intersection(str(value.get(key)).lower() for key in _STATE_KEYS):
        is_answer = call.tool.tells_state and state != "error"
        if not is_answer and not any(state.startswith(w[:4]) for w in name_parts(call.tool.name)):
            return True
    return status(value) is not None


def exit_code(value: dict[str, Any]) -> int | None:
    holders = (value, _mapping(value.get("metadata")))
    found = (holder.get(key) for holder in holders for key in _EXIT_KEYS)
    return next((code for code in found if type(code) is int), None)


def status(value: dict[str, Any]) -> int | None:
    """An HTTP status that is no success."""
    for holder in (value, _mapping(value.get("error"))):
        for key in _STATUS_KEYS:
            found = holder.get(key)
            if type(found) in (int, str) and re.fullmatch(r"[45]\d\d", str(found)):
                return int(str(found))
    return None


def wording(value: dict[str, Any]) -> str:
    """What an error object says, without the arguments that it echoes or its empty keys."""
    said = {key: item for key, item in value.items() if _is_envelope_key(key)} or value
    return ". ".join(item if isinstance(item, str) else key for key, item in leaves(said) if item)[
        :2000
    ]


def _is_envelope(value: Any, echoed: frozenset[str] = frozenset()) -> bool:
    if not isinstance(value, dict) or len(value) > 10:
        return False
    others = [key for key in value if not _is_envelope_key(key)]
    if not others:
        return True
    is_about_call = value.get("status", value.get("state")) in _CALL_STATES
    has_error = not _ERROR_KEYS.isdisjoint(value) or value.get("status") == "error"
    return is_about_call and has_error and len(set(others) - echoed) <= 1


def _is_envelope_key(key: object) -> bool:
    parts = name_parts(str(key))
    return bool(parts) and parts[0] in _ENVELOPE_WORDS


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
