"""The checks that need the ledger. They pass, and take effect, in one transaction."""

from dataclasses import dataclass
from functools import partial

from toolctl.checks.policy import Decision
from toolctl.checks.prerequisites import Done, unmet_prerequisite
from toolctl.contracts.project import Limits
from toolctl.contracts.units import spoken
from toolctl.executors.waiting import TICK
from toolctl.harness import keys
from toolctl.harness.calls import Answer, Call
from toolctl.harness.consent import (
    Consent,
    is_approved,
    question_for,
    seek_consent,
    unusable_approval,
)
from toolctl.harness.recording import Recorder
from toolctl.ledger import claims, rates, runs
from toolctl.ledger.claims import Wanted
from toolctl.ledger.ledger import Ledger
from toolctl.ledger.store import Transaction
from toolctl.model.results import Failure, Result, fail

_ONCE_SECONDS = 30 * 86400
_ALL_CALLS = ""


@dataclass(frozen=True, slots=True)
class _NotYet:
    """The first call with this key is still running, or else the approver has yet to answer."""

    must_ask: bool


class Gate:
    def __init__(self, ledger: Ledger, recorder: Recorder) -> None:
        self._ledger = ledger
        self._recorder = recorder

    def count(self, call: Call, limits: Limits) -> Failure | None:
        """Applies the stop rules. Calls that fail count too, as those are the ones that loop."""
        subject = keys.repeat_subject(call)
        with self._ledger.transaction(keep=not call.options.dry_run, durable=False) as sql:
            if limits.max_calls and runs.count(sql, call.run, _ALL_CALLS) > limits.max_calls:
                message = (
                    f"This run has used its {limits.max_calls} calls. Answer with what you have."
                )
                return fail("call-limit", message, rule="limits.max_calls")
            repeats = runs.count(sql, call.run, subject) if limits.max_repeats else 0
            # A model takes up an approved call by sending it again, as it was told to.
            if repeats > (limits.max_repeats or 0) and not is_approved(sql, call):
                message = (
                    f"This same call has been sent {limits.max_repeats} times in this run. "
                    "Use its earlier result, try something else, or tell the user."
                )
                return fail("repeat-limit", message, rule="limits.max_repeats")
        return None

    async def enter(self, call: Call, decision: Decision) -> Failure | Result | None:
        """None lets the call run. A Result is the first one's, of which this call is a repeat."""
        answer: Answer | None = None
        while True:
            verdict = await call.waits.blocking(partial(self._try, call, decision, answer))
            if not isinstance(verdict, _NotYet):
                return verdict
            if verdict.must_ask and call.options.approver is not None:
                question = question_for(call, decision.reason)
                answer = await call.waits.blocking(partial(call.options.approver, question))
            else:
                await call.waits.sleep(TICK)
            if call.waits.cancelled:
                return fail("cancelled", f"The call to {call.tool.name} was cancelled.")

    def _try(
        self, call: Call, decision: Decision, answer: Answer | None
    ) -> Failure | Result | _NotYet | None:
        tool, consent = call.tool, None
        wanted = _wanted_claims(call, decision)
        durable = bool(wanted) or decision.needs_approval
        with self._ledger.transaction(keep=not call.is_rehearsal, durable=durable) as sql:
            if stop := _reason_to_stop(sql, call, wanted):
                return stop
            if decision.needs_approval and not call.is_rehearsal:
                consent = seek_consent(sql, call, decision.reason, answer)
                if consent is None:
                    return _NotYet(must_ask=True)
            if consent is None or consent.failure is None:
                if tool.rate_limit:
                    rates.use(sql, tool.name, tool.rate_limit)
                for each in wanted:
                    claims.take(sql, each.key, each.args_digest, call.id, call.key)
        if consent is not None:
            self._record(call, consent)
            if consent.failure is not None:
                return consent.failure
        if wanted and not call.is_rehearsal:
            call.claims = wanted
            self._ledger.keep_alive(call.id)
        return None

    def _record(self, call: Call, consent: Consent) -> None:
        reason = consent.reason and call.scope.redactor.text(consent.reason)
        fields = {"approval_id": consent.approval_id, "by": consent.by, "reason": reason}
        self._recorder.approval(call.run, call.id, consent.status, rule=call.rule, **fields)


def _wanted_claims(call: Call, decision: Decision) -> list[Wanted]:
    wanted, dedupe = list(call.inherited_claims), call.tool.dedupe
    if dedupe:
        wanted.append(Wanted(keys.dedupe_key(call), keys.args_digest(call), dedupe.seconds))
    if call.options.once and (decision.needs_approval or call.tool.effect != "read"):
        wanted.append(Wanted(keys.once_key(call), "", _ONCE_SECONDS, is_dedupe=False))
    return wanted


def _reason_to_stop(
    sql: Transaction, call: Call, wanted: list[Wanted]
) -> Failure | Result | _NotYet | None:
    """Asked before approval, so that nobody is asked about a call that cannot run."""
    if call.options.approval_id and (failure := unusable_approval(sql, call)):
        return failure
    if call.tool.requires and (failure := _unmet(sql, call)):
        return failure
    for key, args_digest, *_ in wanted:
        if (claim := claims.find(sql, key)) and (stop := _repeat(call, claim, args_digest)):
            return stop
    limit = call.tool.rate_limit
    if limit and (wait := rates.seconds_until_free(sql, call.tool.name, limit)):
        message = (
            f"{call.tool.name} allows {limit.calls} calls in {spoken(limit.seconds)}, and they are "
            f"used up. Try again in {spoken(wait)}."
        )
        details = [{"retry_after": round(wait, 3)}]
        return fail("rate-limited", message, retryable=True, details=details, rule="rate_limit")
    return None


def _unmet(sql: Transaction, call: Call) -> Failure | None:
    # The subject holds the shared arguments, so every call found under it has this call's.
    done = [
        Done(need.tool, call.args, result)
        for need in call.tool.requires
        for result in runs.results_of(sql, call.run, keys.prerequisite_subject(call, need))
    ]
    return unmet_prerequisite(call.tool, call.args, done)


def _repeat(call: Call, first: claims.Claim, args_digest: str) -> Failure | Result | _NotYet | None:
    is_same = first.args_digest == args_digest
    if first.status == "running":
        return _NotYet(must_ask=False)
    if first.status == "failed" or call.options.again:
        if is_same and first.status != "done":
            call.key = first.call_key  # A service that saw the first request can tell.
        return None
    details = [{"call_id": first.call_id}]
    if first.status == "unknown":
        message = (
            f"An earlier call ({first.call_id}) may or may not have done this, so it was not sent "
            "again. Check whether it happened. If it did not, the user can send it with --again."
        )
        return fail("outcome-unknown", message, outcome="unknown", details=details, rule="dedupe")
    if not is_same:
        message = (
            f"An earlier call ({first.call_id}) has already done this, with the same key and other "
            "arguments. Send the same arguments to get its result, or change the key."
        )
        return fail("dedupe-conflict", message, details=details, rule="dedupe")
    return _stored_result(call, first)


def _stored_result(call: Call, first: claims.Claim) -> Result:
    stored = first.result
    error = Failure(**stored["error"]) if "error" in stored else None
    result = Result(call.tool.name, first.call_id, stored["run"], stored.get("data"), error)
    result.original_bytes, result.content = stored.get("original_bytes"), stored.get("content", ())
    return result
