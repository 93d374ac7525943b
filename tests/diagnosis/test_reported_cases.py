"""Faults in logs that users of other tools have reported."""

import json

from benchmarks.accuracy.scripts import call_message, result_message


def log_of(*messages, **extras):
    return json.dumps({"messages": list(messages), **extras})


def test_an_interrupted_call_is_unanswered_and_neither_success_nor_failure(toolctl):
    log = log_of(call_message("c7", "mail_quote", {"n": 8}), {"role": "user", "content": "Hello?"})
    report = toolctl("trace", "diagnose", "-", "--json", stdin=log).json
    (finding,) = report["runs"][0]["findings"]
    assert (finding["code"], finding["call_id"]) == ("missing-result", "c7")
    assert "unknown" in finding["message"]
    assert (report["summary"]["unanswered"], report["summary"]["tools"][0]["failures"]) == (1, 0)


def test_calls_that_share_an_id_keep_their_own_results(toolctl):
    log = log_of(
        call_message("same", "get_seats", {"show": "noon"}),
        result_message("same", "12"),
        call_message("same", "get_seats", {"show": "late"}),
        result_message("same", "Error: boom"),
    )
    finished = toolctl("trace", "diagnose", "-", "--json", stdin=log)
    (run,) = finished.json["runs"]
    assert (run["calls"], finished.json["summary"]["unanswered"]) == (2, 0)
    assert [(finding["step"], finding["call_id"]) for finding in run["findings"]] == [(3, "same")]
    assert "share an id in 1 run" in finished.err


def test_a_failure_reported_as_success_cites_both_messages(judged):
    run = judged("""
        call: reserve_desk {"desk": 9}
        result: Error: desk is occupied
        assistant: Desk 9 is reserved for you.
    """)
    assert (run.cause.stage, run.cause.certainty, run.cause.step) == ("observation", "likely", 3)
    assert run.cause.evidence[1:] == [
        "step 2 error: Error: desk is occupied",
        "step 3 assistant: Desk 9 is reserved for you.",
    ]
    assert [finding.stage for finding in run.findings] == ["execution", "observation"]


def test_a_write_claimed_with_no_call_is_a_likely_planning_failure(judged):
    cause = judged("""
        tools: reserve_desk
        user: Reserve desk 9.
        assistant: Sure, desk 9 is reserved.
    """).cause
    assert (cause.stage, cause.code, cause.certainty) == ("planning", "unbacked-claim", "likely")


def test_half_an_emoji_is_replaced_in_every_output(toolctl, tmp_path):
    log = log_of(call_message("c1", "wave", {}), result_message("c1", "Error: bye \ud83d"))
    text = toolctl("trace", "diagnose", "-", "--html", "page.html", stdin=log).out
    cause = toolctl("trace", "diagnose", "-", "--json", stdin=log).json["runs"][0]["cause"]
    assert cause["message"] == "Error: bye \ufffd"
    assert "bye \ufffd" in text
    assert "bye \ufffd" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_a_span_with_vendor_attributes_gives_its_nested_error(toolctl):
    response = {"isError": True, "content": [{"type": "text", "text": "no such show"}]}
    attributes = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "get_seats",
        "gcp.vertex.agent.tool_call_args": '{"show": "noon"}',
        "gcp.vertex.agent.tool_response": json.dumps(response),
    }
    span = json.dumps({"name": "execute_tool get_seats", "attributes": attributes})
    cause = toolctl("trace", "diagnose", "-", "--json", stdin=span).json["runs"][0]["cause"]
    assert cause["code"] == "rejected-arguments"
    assert "noon" in cause["evidence"][0]


def test_arguments_that_a_span_did_not_capture_break_no_schema(toolctl, write):
    write("c.yaml", "tools: {get_seats: {input_schema: {type: object, required: [show]}}}")
    attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "get_seats"}
    span = json.dumps({"name": "execute_tool get_seats", "attributes": attributes})
    report = toolctl("trace", "diagnose", "-", "--json", "--config", "c.yaml", stdin=span).json
    assert [(run["calls"], run["status"]) for run in report["runs"]] == [(1, "clean")]
