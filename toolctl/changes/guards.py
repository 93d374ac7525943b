"""Changes to the guards on calls. They are made on purpose, and a reviewer should see them."""

import os
from collections.abc import Iterator
from pathlib import Path

from toolctl.changes.schemas import Change
from toolctl.contracts.project import Project, Rule, Verdict
from toolctl.contracts.tools import Permissions, Tool
from toolctl.model.canonical import canonical
from toolctl.model.text import listed

_CODE = "loosened-guard"
_RISK = {"read": 0, "write": 1, "destructive": 2}
_STRICTNESS = {"allow": 0, "confirm": 1, "deny": 2}


def tool_guards(old: Tool, new: Tool) -> Iterator[Change]:
    weaker = {
        "effect": _RISK[new.effect] < _RISK[old.effect]
        and f"went from {old.effect} to {new.effect}",
        "confirm": old.confirm and not new.confirm and "is off, so calls need no approval",
        "idempotent": new.idempotent > old.idempotent
        and new.effect != "read"
        and "is on, so calls may be sent again",
        "approval_ttl": new.confirm and new.approval_ttl > old.approval_ttl and "is longer",
        "sandbox": _sandbox(old, new),
        "dedupe": _dedupe(old, new),
        "rate_limit": _rate_limit(old, new),
        "requires": _requires(old, new),
        "inject": _lost("no longer sets", {*old.inject} & new.argument_names),
        "fails_when": _fails_when(old, new),
        "input_schema": _lost(
            "no longer keeps secret",
            (old.secret_arguments - new.secret_arguments) & new.argument_names,
        ),
    }
    for key, how in weaker.items():
        if how:
            yield Change(_CODE, f"{key} {how}.", (key,))
    for key, how in _permissions(old, new).items():
        if how:
            yield Change(_CODE, f"permissions.{key} {how}.", ("permissions", key))


def project_guards(old: Project, new: Project) -> Iterator[Change]:
    """Their paths start at the root of the file."""
    before, after = (project.default_verdict or "allow" for project in (old, new))
    if _STRICTNESS[after] < _STRICTNESS[before]:
        yield Change(_CODE, f"policy.default went from {before} to {after}.", ("policy", "default"))
    for key in ("max_calls", "max_repeats"):
        was, now = getattr(old.limits, key, None), getattr(new.limits, key, None)
        if was is not None and (now is None or now > was):
            yield Change(
                _CODE, f"limits.{key} went from {was} to {now or 'none'}.", ("limits", key)
            )
    for name, context_key in new.context.items():
        if name in old.context and old.context[name].secret and not context_key.secret:
            yield Change(_CODE, f"The context key {name} is no longer secret.", ("context", name))
    for name, caller in new.callers.items():
        profile = old.callers[name].profile if name in old.callers else None
        if profile not in (None, caller.profile):
            message = f"The caller {name} is no longer held to the profile {profile}."
            yield Change(_CODE, message, ("callers", name))
    for name in (name for name in new.profiles if name in old.profiles):
        gained = (new.tools_of(name).keys() & old.tools.keys()) - old.tools_of(name).keys()
        if gained:
            message = f"The profile {name} now has {listed(sorted(gained), most=5)}."
            yield Change(_CODE, message, ("profiles", name), "note")
    yield from _rules(old, new)


def tightened_guards(old: Project, new: Project, name: str) -> Iterator[Change]:
    """What now stands between a caller and a tool, whatever the arguments."""
    before, after = old.tools[name], new.tools[name]
    was, now = _least_verdict(old, before), _least_verdict(new, after)
    if _STRICTNESS[now] > _STRICTNESS[was]:
        fate = "is now denied" if now == "deny" else "now needs approval"
        yield Change("tightened-guard", f"Every call to {name} {fate}.")
    earlier = {need.tool for need in after.requires} - {need.tool for need in before.requires}
    if earlier:
        message = f"{name} now requires a call to {listed(sorted(earlier))} first."
        yield Change("tightened-guard", message, ("requires",))


def _least_verdict(project: Project, tool: Tool) -> Verdict:
    """The mildest that any call can get."""
    rules = [rule for rule in project.rules if rule.applies_to(tool)]
    certain = max((rule.then for rule in rules if not rule.when), key=_strictness, default=None)
    possible = [project.default_verdict or "allow", *(rule.then for rule in rules)]
    verdict = certain or min(possible, key=_strictness)
    return "confirm" if verdict == "allow" and tool.confirm else verdict


def _strictness(verdict: Verdict) -> int:
    return _STRICTNESS[verdict]


def _rules(old: Project, new: Project) -> Iterator[Change]:
    kept = [(tool, new.tools[name]) for name, tool in old.tools.items() if name in new.tools]
    default = _STRICTNESS[old.default_verdict or "allow"]
    for rule in (rule for rule in old.rules if rule.then != "allow"):
        heirs = [each for each in new.rules if _covers(each, rule, 1)]
        freed = [b.name for a, b in kept if rule.applies_to(a) and not _any_applies(heirs, b)]
        if freed := freed or _unmatched_patterns(rule, heirs, old):
            message = (
                f"The rule {rule.id} ({rule.then}) is gone or changed, for {listed(freed, most=5)}."
            )
            yield Change(_CODE, message, ("policy", "rules"))
    for rule in (rule for rule in new.rules if _STRICTNESS[rule.then] < default):
        forebears = [each for each in old.rules if _covers(each, rule, -1)]
        if freed := [
            b.name for a, b in kept if rule.applies_to(b) and not _any_applies(forebears, a)
        ]:
            message = (
                f"The rule {rule.id} ({rule.then}) now lets in calls to {listed(freed, most=5)}."
            )
            yield Change(_CODE, message, ("policy", "rules"))


def _covers(rule: Rule, other: Rule, sign: int) -> bool:
    """Whether `rule` holds wherever `other` does, and is as strict (1) or as lax (-1)."""
    conditions = ["".join((each.when or "").split()) for each in (rule, other)]
    is_as_strong = sign * _STRICTNESS[rule.then] >= sign * _STRICTNESS[other.then]
    return is_as_strong and conditions[0] in ("", conditions[1])


def _any_applies(rules: list[Rule], tool: Tool) -> bool:
    return any(rule.applies_to(tool) for rule in rules)


def _unmatched_patterns(rule: Rule, heirs: list[Rule], old: Project) -> list[str]:
    """The tools of a server that is not locked are known only by the patterns that name them."""
    unlocked = tuple(f"{name}__" for name in old.servers if name not in old.pinned)
    if rule.selection is None or any(heir.selection is None for heir in heirs):
        return []
    kept = {pattern for heir in heirs if heir.selection for pattern in heir.selection.tools}
    return [each for each in rule.selection.tools if each.startswith(unlocked) and each not in kept]


def _lost(verb: str, names: set[str] | frozenset[str]) -> str:
    return f"{verb} {listed(sorted(names))}" if names else ""


def _sandbox(old: Tool, new: Tool) -> str:
    if not old.sandbox or not new.sandbox:
        return "is off" if old.sandbox else ""
    is_larger = (
        new.sandbox.memory > old.sandbox.memory or new.sandbox.processes > old.sandbox.processes
    )
    return "allows more" if is_larger else ""


def _dedupe(old: Tool, new: Tool) -> str:
    if not old.dedupe or not new.dedupe:
        return "is off" if old.dedupe else ""
    is_finer = old.dedupe.key is not None and not {*(new.dedupe.key or new.argument_names)} <= {
        *old.dedupe.key
    }
    return "catches fewer repeats" if is_finer or new.dedupe.seconds < old.dedupe.seconds else ""


def _rate_limit(old: Tool, new: Tool) -> str:
    before, after = old.rate_limit, new.rate_limit
    if not before or not after:
        return "is gone" if before else ""
    is_faster = after.calls * before.seconds > before.calls * after.seconds
    return "allows more calls" if is_faster or after.calls > before.calls else ""


def _requires(old: Tool, new: Tool) -> str:
    def terms(tool: Tool) -> set[tuple[str, str]]:
        return {
            (need.tool, canonical(term))
            for need in tool.requires
            for term in (None, *need.same, *need.result.json.items())
        }

    return _lost("asks less of", {tool for tool, _ in terms(old) - terms(new)})


def _fails_when(old: Tool, new: Tool) -> str:
    is_gone = (old.fails_when and not new.fails_when) or old.spots_failures > new.spots_failures
    return "spots fewer failures" if is_gone else ""


def _permissions(old: Tool, new: Tool) -> dict[str, str]:
    before, after = old.permissions, new.permissions
    # Where nothing bounded the tool before, each permission is a new limit.
    had_folders = old.sandbox or before.paths or before.read or before.write
    readable = _folders(old, (*before.read, *before.write))
    writable = _folders(old, before.write)
    return {
        "read": _beyond(_folders(new, after.read), readable) if had_folders else "",
        "write": _beyond(_folders(new, after.write), writable) if had_folders else "",
        "network": _network(before, after, bool(old.sandbox), bool(new.sandbox)),
        "env": _lost("now passes on", {*after.env} - {*before.env}),
        "paths": _lost("no longer bounds", _unbounded({*before.paths} - {*after.paths}, new)),
        "urls": _lost("no longer bounds", _unbounded({*before.urls} - {*after.urls}, new)),
    }


def _unbounded(names: set[str], tool: Tool) -> set[str]:
    return {name for name in names if name.partition(".")[0] in tool.argument_names}


def _folders(tool: Tool, folders: tuple[Path, ...]) -> list[Path]:
    """As they were written, since the two versions may lie in different places."""
    inside = (f.relative_to(tool.folder) if f.is_relative_to(tool.folder) else f for f in folders)
    return [Path(os.path.normpath(folder)) for folder in inside]


def _beyond(folders: list[Path], granted: list[Path]) -> str:
    def is_within(folder: Path, root: Path) -> bool:
        return folder.is_relative_to(root) and ".." not in folder.relative_to(root).parts

    more = {str(f) for f in folders if not any(is_within(f, root) for root in granted)}
    return _lost("now reaches", more)


def _network(before: Permissions, after: Permissions, was_boxed: bool, is_boxed: bool) -> str:
    was = not (was_boxed or before.urls) if before.network is None else before.network
    now = not (is_boxed or after.urls) if after.network is None else after.network
    if was is True or not now or (before.network is None and after.network is None):
        return ""
    return "now reaches any host" if now is True else _lost("now reaches", {*now} - {*(was or ())})
