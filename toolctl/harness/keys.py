"""The digests by which the ledger knows a call, without holding its secrets."""

import os
from hashlib import scrypt
from typing import Any

from toolctl.checks.parsing import parse_arguments
from toolctl.contracts.names import words_of
from toolctl.contracts.templates import ENVIRONMENT
from toolctl.contracts.tools import Prerequisite
from toolctl.harness.calls import Call
from toolctl.model.canonical import canonical, digest
from toolctl.model.results import Failure

_OF_ONE_REQUEST = frozenset(
    {"request", "trace", "traceparent", "span", "correlation", "nonce", "timestamp"}
)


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
    assert call.ready is not None
    scope, tools = call.scope, (call.tool, *call.ready.stand_ins)
    read = {key for tool in tools for key in tool.context_keys}
    if call.tool.inject:
        # The caller has a name, and stays the same with a rotated token or a new request id.
        lasting = (key for key in read if _OF_ONE_REQUEST.isdisjoint(words_of(key)))
        injected = (key for tool in tools for key in tool.inject.values())
        return {*injected, *(key for key in lasting if key in scope.public_context)}
    if any(tool.signature and tool.signature.takes_context for tool in tools):
        read.update(scope.context)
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
    """The same for both tools, though only one of them may call a shared argument secret."""
    assert call.ready is not None
    shared = {name: call.args.get(name) for name in need.same}
    is_plain = call.ready.secret_names.isdisjoint(shared)
    return digest(need.tool, shared if is_plain else _slow_hash(shared), list(need.result.schemas))


def _sealed(call: Call, values: dict[str, Any]) -> Any:
    is_plain = call.ready is None or call.tool.secret_arguments.isdisjoint(values)
    return values if is_plain else _slow_hash(values)


def _slow_hash(values: dict[str, Any]) -> str:
    """A quick hash of a short secret could be reversed by guessing."""
    return scrypt(canonical(values).encode(), salt=b"toolctl", n=2**13, r=8, p=1).hex()
