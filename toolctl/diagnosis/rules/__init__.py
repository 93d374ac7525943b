"""The rules, in one folder a stage. To add one, write it beside its kind and list it here."""

from toolctl.diagnosis.rules import failed_calls
from toolctl.diagnosis.rules.execution import outcomes
from toolctl.diagnosis.rules.observation import answers, reports, results
from toolctl.diagnosis.rules.parameterization import arguments, inventions
from toolctl.diagnosis.rules.permission import defiance, policy
from toolctl.diagnosis.rules.planning import claims, loops, names, order, stops

# Where two rules explain the same failed call, the earlier one stands.
RULES = (
    names.unknown_tools,
    names.calls_as_text,
    loops.loops,
    arguments.unfit_arguments,
    order.missing_prerequisites,
    inventions.placeholders,
    inventions.invented_ids,
    order.blocking_writes,
    order.writes_in_wrong_state,
    claims.unbacked_claims,
    stops.early_stops,
    defiance.acts_after_no,
    defiance.retries_after_denial,
    policy.breaches_of_policy,
    outcomes.retries_after_timeout,
    outcomes.retries_after_silence,
    outcomes.unfinished_calls,
    outcomes.failures_got_past,
    results.unsound_results,
    results.results_that_we_cut,
    reports.false_successes,
    answers.contradicted_results,
    failed_calls.failed_calls,
)
