"""Approvals for a framework that pauses a step, and runs it again with the person's answer.

Such a framework hands answers out by position, and parallel calls take them in any order. So a
bare answer counts only where one call of the step has ever waited; otherwise it must name its
approval, and whichever call reads it applies it for all.
"""

import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from toolctl.harness import approving
from toolctl.harness.calls import Answer
from toolctl.harness.consent import current_user
from toolctl.harness.pipeline import Pipeline
from toolctl.ledger import runs
from toolctl.model.canonical import digest
from toolctl.model.errors import InputError

_reading_answers = threading.Lock()


def await_decision(
    pipeline: Pipeline, run: str, step: str, approval_id: str, pause: Callable[[Any], Any]
) -> None:
    """Returns once the approval is decided. `pause` gives the next answer, or raises to wait."""
    subject = digest("paused", step)
    with pipeline.ledger.transaction() as sql:
        runs.note_done(sql, run, subject, approval_id, approval_id)
    with _reading_answers:
        while approving.find_approval(pipeline, approval_id).status == "pending":
            with pipeline.ledger.transaction(keep=False) as sql:
                asked = runs.results_of(sql, run, subject)
            reply = pause(_request(pipeline, approval_id, asked))
            for each, answer in _answers(reply, asked).items():
                with suppress(InputError):  # It was decided on an earlier pass.
                    approving.decide(pipeline, each, answer)


def _request(pipeline: Pipeline, approval_id: str, asked: list[str]) -> dict[str, Any]:
    def describe(each: str) -> dict[str, Any]:
        question = approving.find_approval(pipeline, each).question
        args = question.args | question.injected
        return {"approval_id": each, "tool": question.tool, "args": args, "why": question.why}

    if len(asked) == 1:
        return describe(approval_id) | {"resume_with": "True, False, or a reason to refuse"}
    others = [
        describe(each)
        for each in asked
        if each != approval_id and approving.find_approval(pipeline, each).status == "pending"
    ]
    hint = "{approval_id: True, False, or a reason to refuse}"
    return describe(approval_id) | {"also_waiting": others, "resume_with": hint}


def _answers(reply: Any, asked: list[str]) -> dict[str, Answer]:
    if isinstance(reply, Mapping) and any(each in reply for each in asked):
        given = {each: reply[each] for each in asked if each in reply}
    else:
        given = {asked[0]: reply} if len(asked) == 1 else {}
    return {each: _answer(value) for each, value in given.items()}


def _answer(value: Any) -> Answer:
    """Only a clear yes approves."""
    reason = value
    if isinstance(value, Mapping):
        value, reason = value.get("approved"), value.get("reason")
    approved = value is True or (isinstance(value, str) and value.lower() in ("yes", "approve"))
    return Answer(
        approved, current_user(), reason if isinstance(reason, str) and not approved else None
    )
