"""Tells the ledger how a call ended."""

from collections.abc import Iterable, Sequence
from typing import Any

from toolctl.contracts import templates
from toolctl.contracts.tools import Prerequisite
from toolctl.harness import keys
from toolctl.harness.calls import Call
from toolctl.ledger import claims, runs
from toolctl.ledger.ledger import Ledger
from toolctl.ledger.store import LedgerError
from toolctl.model.errors import warn
from toolctl.model.paths import ABSENT, value_at
from toolctl.model.results import Result
from toolctl.model.stages import Outcome


def settle(ledger: Ledger, call: Call, result: Result, needs: Sequence[Prerequisite]) -> None:
    """`needs` are the prerequisites of other tools that name this one."""
    tool = call.tool
    outcome: Outcome = "done" if result.error is None else result.error.outcome
    is_its_own = call.duplicate is None and call.served_by is None
    has_acted = call.job is not ABSENT or (outcome == "done" and is_its_own)
    is_undoable = has_acted and tool.undo is not None and call.role != "undo"
    met = {keys.prerequisite_subject(call, need): need for need in needs if result.ok}
    if not (call.claims or met or is_undoable):
        return
    try:
        with ledger.transaction(durable=bool(call.claims) or is_undoable) as sql:
            for held in call.claims:
                status = _claim_status(outcome, held)
                claims.settle(sql, held.key, call.id, status, result.to_dict(), held.seconds)
            for subject, need in met.items():
                seen = _picked(call, _data(call), need.result.schemas)
                runs.note_done(sql, call.run, subject, call.id, seen)
            if is_undoable:
                runs.note_undoable(sql, call.id, call.lineage()[-1].id, call.run, _plan(call))
    except LedgerError as error:
        # The tool has acted, so its result must get through. The claim lapses into `unknown`.
        warn(f"The end of call {call.id} was not stored. {error}")
    finally:
        ledger.let_go(call.id)


def _claim_status(outcome: Outcome, held: claims.Wanted) -> claims.Status:
    """A failure frees a dedupe key. One request, though, gets one try however it ends."""
    if outcome == "unknown":
        return "unknown"
    return "done" if outcome == "done" or (outcome == "failed" and not held.is_dedupe) else "failed"


def _plan(call: Call) -> runs.UndoPlan:
    undo = call.tool.undo
    assert undo is not None
    read = list(templates.references(undo.args))

    def picked(scope: str, source: Any) -> dict[str, Any]:
        return _picked(call, source, (each.path for each in read if each.scope == scope))

    last = picked("result", _data(call)) if call.output and not call.output.failure else {}
    scopes = {
        "args": picked("args", call.args),
        "call": picked("call", call.invocation().scopes["call"]),
        "result": picked("result", _data(call) if call.job is ABSENT else call.job) | last,
    }
    held = [[w.key, each.id] for each in call.lineage() for w in each.claims if w.is_dedupe]
    context = call.scope.public_context
    return runs.UndoPlan(call.tool.name, undo.tool, dict(undo.args), scopes, context, held)


def _data(call: Call) -> Any:
    return call.output.data if call.output else None


def _picked(call: Call, value: Any, paths: Iterable[str]) -> dict[str, Any]:
    """Only what will be read later is stored, each value under its whole dotted path."""
    found = {path: value_at(value, path) for path in paths}
    redacted = call.scope.redactor.value
    return {path: redacted(each) for path, each in found.items() if each is not ABSENT}
