"""The digests by which the ledger knows a call, without holding its secrets."""

import os
from hashlib import scrypt
from typing import Any

from toolctl.checks.parsing import parse_arguments
from toolctl.contracts.runs import Http
from toolctl.contracts.templates import ENVIRONMENT, references
from toolctl.contracts.tools import Prerequisite
from toolctl.harness.calls import Call
from toolctl.model.canonical import canonical, digest
from toolctl.model.results import Failure


def own_args(call: Call) -> dict[str, Any]:
    """The final arguments, without those that were injected."""
    return {name: value for name, value in call.args.items() if name not in call.tool.inject}


def args_digest(call: Call) -> str:
    return digest(_sealed(call, own_args(call)))


def approval_digest(call: Call) -> str:
    """Variables count too, bar the secret ones: they may say which service the call goes to."""
    scope, tool = call.scope, call.tool
    names = {each.path for each in tool.references if each.scope == ENVIRONMENT}
    variables = {name: scope.redactor.text(os.environ.get(name, "")) for name in names}
    return digest(tool.fingerprint, args_digest(call), scope.public_context, variables, call.undoes)


def dedupe_key(call: Call) -> str:
    tool, context = call.tool, call.scope.context
    assert tool.dedupe is not None
    names = call.args if tool.dedupe.key is None else tool.dedupe.key
    chosen = _sealed(call, {name: call.args.get(name) for name in names})
    return digest(
        tool.name, chosen, {key: context.get(key) for key in _identity(call)}, call.undoes
    )


def _identity(call: Call) -> set[str]:
    """The context that keeps keys apart, so that users never get each other's results."""
    tool, scope = call.tool, call.scope
    if tool.inject:
        # These name the caller, who stays the same with a rotated token or a new request id.
        address = references(tool.run.url if isinstance(tool.run, Http) else "")
        in_address = {each.head for each in address if each.scope == "context"}
        return {*tool.inject.values(), *in_address.intersection(scope.public_context)}
    reads_all = tool.signature is not None and tool.signature.takes_context
    read = tool.context_keys.union(scope.context if reads_all else ())
    return {key for key in read if key in scope.public_context or key in scope.own_secrets}


def once_key(call: Call) -> str:
    return digest("once", call.options.once, approval_digest(call))


def repeat_subject(call: Call) -> str:
    """The same for calls that differ only in spelling."""
    args = parse_arguments(call.sent, [])
    if isinstance(args, Failure):
        args = {"sent": call.sent if isinstance(call.sent, str) else args.message}
    return digest(call.tool.name if call.ready else call.sent_name, _sealed(call, args))


def prerequisite_subject(call: Call, need: Prerequisite) -> str:
    shared = {name: call.args.get(name) for name in need.same}
    return digest(need.tool, _sealed(call, shared), list(need.result.schemas))


def _sealed(call: Call, values: dict[str, Any]) -> Any:
    """A quick hash of a short secret could be reversed by guessing, so it gets a slow one."""
    if call.ready is None or call.tool.secret_arguments.isdisjoint(values):
        return values
    return scrypt(canonical(values).encode(), salt=b"toolctl", n=2**13, r=8, p=1).hex()
