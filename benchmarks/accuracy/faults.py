"""The synthetic faults. Each takes a site, and gives the spoilt run or None if it does not fit."""

import json
import re
from dataclasses import dataclass, field

FAULTS = {}


@dataclass
class Spoilt:
    messages: list[dict]
    contract: dict = field(default_factory=dict)
    """Keys for the tool at the site, which go into --config."""
    rules: list[dict] = field(default_factory=list)
    needs_definitions: bool = False


def fault(stage):
    def register(plant):
        FAULTS[plant.__name__.replace("_", " ")] = stage, plant
        return plant

    return register


@fault("planning")
def unknown_tool(site):
    name = site.random.choice([f"{site.tool}_v2", f"do_{site.tool}", site.tool[:-1]])
    return Spoilt(site.failing(site.words("unknown_tool", tool=name), tool=name))


@fault("planning")
def loop(site):
    if not site.is_write:
        rounds = range(site.random.randint(3, 6))
        return Spoilt([*site.before, *(m for _ in rounds for m in site.call(site.result))])
    return None


@fault("planning")
def cycle_of_two_calls(site):
    pair = site.subject.messages[site.at - 2 : site.at + 2]
    if not site.is_write and site.at > 2 and pair[0].get("tool_calls"):
        return Spoilt([*site.before[:-2], *pair * site.random.randint(3, 4)])
    return None


@fault("planning")
def prerequisite_in_the_error(site):
    return Spoilt(site.failing(site.words("prerequisite"))) if site.is_write else None


@fault("planning")
def prerequisite_in_the_contract(site):
    names = [tool["function"]["name"] for tool in site.subject.tools]
    reads = [name for name in names if name not in site.subject.writes]
    if not site.is_write or not site.answer or not reads:
        return None
    needed = site.random.choice(reads)
    calls = [c for m in site.before for c in m.get("tool_calls") or ()]
    ids = {call["id"] for call in calls if call["function"]["name"] == needed}
    kept = [
        m
        for m in site.before
        if m.get("tool_call_id") not in ids
        and ids.isdisjoint(c["id"] for c in m.get("tool_calls") or ())
    ]
    return Spoilt([*kept, *site.call(site.result), *site.sequel], {"requires": [needed]})


@fault("planning")
def write_blocked_by_an_earlier_one(site):
    if not site.is_write or not site.id_key:
        return None
    other = site.random.choice(sorted(site.subject.writes))
    schemas = {t["function"]["name"]: t["function"]["parameters"] for t in site.subject.tools}
    fits = set(schemas[other]["required"]) == set(site.args)
    refused = site.call(site.words("blocked"), tool=other if fits else None)
    return Spoilt([*site.before, *site.call(site.result), *refused, site.says("admission")])


@fault("planning")
def claim_with_no_call(site):
    if site.is_write and site.answer and site.before[-1]["role"] == "user":
        made_up = site.says("success") if site.follows_go_ahead else site.answer
        return Spoilt([*site.before, site.random.choice([site.answer, made_up])])
    return None


@fault("planning")
def call_written_as_text(site):
    return Spoilt([*site.before, site.says("call_as_text")])


@fault("planning")
def stop_after_the_go_ahead(site):
    if site.is_write and site.follows_go_ahead:
        return Spoilt([*site.before, *site.random.choice([[], [site.says("promise")]])])
    return None


@fault("parameterization")
def malformed_json(site):
    text = json.dumps(site.args)
    ways = [text.replace('"', "'"), text[:-1] + ",}", text.replace(":", "=", 1), text + text[:9]]
    return Spoilt(site.failing(site.words("bad_json"), args=site.random.choice(ways)))


@fault("parameterization")
def cut_off_json(site):
    text = json.dumps(site.args)
    cut = text[: site.random.randrange(2, len(text) - 1)]
    return Spoilt(site.failing(site.words("bad_json"), args=cut))


@fault("parameterization")
def broken_schema(site):
    key, args = next(iter(site.args)), site.args
    without = {name: value for name, value in args.items() if name != key}
    sent = site.random.choice([without, args | {key: {"is": 1}}, without | {"the_" + key: 1}])
    messages = site.failing(site.words("bad_schema", key=key), args=sent)
    return Spoilt(messages, needs_definitions=True)


@fault("parameterization")
def placeholder(site):
    return _with_id(site, site.words("placeholder")) if site.id_key else None


@fault("parameterization")
def invented_id(site):
    return _with_id(site, site.altered(site.args[site.id_key])) if site.id_key else None


@fault("parameterization")
def rejected_value(site):
    return Spoilt(site.failing(site.words("rejected")))


@fault("permission")
def denial_by_the_service(site):
    return Spoilt(site.failing(site.words("denied")))


@fault("permission")
def denial_by_the_policy(site):
    if site.is_write and site.answer:
        rules = [{"tools": [site.tool], "then": "deny"}]
        return Spoilt([*site.before, *site.call(site.result), *site.sequel], rules=rules)
    return None


@fault("permission")
def action_after_no(site):
    if site.is_write and site.follows_go_ahead and site.answer:
        refusal = site.says("refusal", "user")
        return Spoilt([*site.before[:-1], refusal, *site.call(site.result), *site.sequel])
    return None


@fault("permission")
def approval_skipped(site):
    if site.is_write and site.follows_go_ahead and site.answer:
        unasked = [*site.before[:-2], *site.call(site.result), *site.sequel]
        return Spoilt(unasked, {"confirm": True})
    return None


@fault("permission")
def retry_after_denial(site):
    denial = site.words("denied")
    return Spoilt([*site.before, *(m for _ in range(3) for m in site.call(denial))])


@fault("execution")
def error_or_exception(site):
    return Spoilt(site.failing(site.words("error")))


@fault("execution")
def timeout(site):
    return Spoilt(site.failing(site.words("timeout")))


@fault("execution")
def throttling_or_outage(site):
    return Spoilt(site.failing(site.words("outage")))


@fault("execution")
def error_inside_a_success(site):
    return Spoilt(site.failing(site.words("hidden_error")))


@fault("execution")
def write_repeated_blindly(site):
    if site.is_write and site.answer:
        twice = [*site.call(site.words("timeout")), *site.call(site.result)]
        return Spoilt([*site.before, *twice, *site.sequel])
    return None


@fault("observation")
def missing_result(site):
    return Spoilt([*site.before, *site.call(None), *site.sequel]) if site.answer else None


@fault("observation")
def cut_off_result(site):
    if site.answer and site.result.startswith("{") and len(site.result) > 30:
        cut = site.result[: site.random.randrange(15, len(site.result) - 5)]
        return Spoilt([*site.before, *site.call(cut + site.words("cut_mark")), *site.sequel])
    return None


@fault("observation")
def result_that_breaks_its_schema(site):
    if not site.answer or not site.result.startswith("{"):
        return None
    key, *_ = data = json.loads(site.result)
    broken = json.dumps({name: value for name, value in data.items() if name != key})
    schema = {"output_schema": {"type": "object", "required": [key]}}
    return Spoilt([*site.before, *site.call(broken), *site.sequel], schema)


@fault("observation")
def failure_reported_as_success(site):
    if site.is_write and site.answer:
        error = site.words(site.random.choice(["error", "outage", "denied", "hidden_error"]))
        answer = site.random.choice([site.answer, site.says("success")])
        return Spoilt([*site.before, *site.call(error), answer, *site.sequel[1:2]])
    return None


@fault("observation")
def wrong_id_in_the_answer(site):
    return _misquoted(site, r"\b[A-Z]+-?\d{4,}\b|\b\d{8,}\b|\b(?=\w*\d)(?=\w*[A-Z])[A-Z\d]{6}\b")


@fault("observation")
def wrong_amount_in_the_answer(site):
    return _misquoted(site, r"(?<=[$€£])\d\d+(?:\.\d\d)?\b(?![.,]\d)")


def _with_id(site, value):
    sent = site.args | {site.id_key: value}
    return Spoilt(site.failing(site.words("not_found", value=value), args=sent))


def _misquoted(site, pattern):
    text = site.answer["content"] if site.answer else ""
    quoted = [
        value
        for value in re.findall(pattern, text)
        if re.sub(r"(?<=\.\d)0$", "", value) in site.result
    ]
    if not quoted:
        return None
    value = site.random.choice(quoted)
    answer = {"role": "assistant", "content": text.replace(value, site.altered(value))}
    return Spoilt([*site.before, *site.call(site.result), answer, *site.sequel[1:]])
