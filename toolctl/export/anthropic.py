"""Anthropic's strict mode: optional properties stay, bounds go, and a request has budgets."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from toolctl.export import strict
from toolctl.export.nodes import Node, nodes, subject, types_of
from toolctl.export.objections import NotStrictError, Objection

BUDGETS = {"strict tools": 20, "optional parameters": 24, "parameters with a union type": 16}
"""For all the tools of one request together."""

_FANCY_PATTERN = re.compile(r"\(\?<?[=!]|\\[1-9bBk]")


def make_strict(root: Node) -> Iterator[Objection]:
    for node in nodes(root):
        if "$ref" in node:
            complaint = f"refuses a recursive schema, as that of {subject(node.path)} is"
            raise NotStrictError(node.path, complaint, "Spell out a fixed number of levels.")
    yield from strict.tighten(root, _accepts)


def cost(root: Node) -> Counter[str]:
    """How much of each budget a strict schema uses."""
    parts = list(nodes(root))
    optional = sum(len(n.get("properties", {}).keys() - n.get("required", ())) for n in parts)
    unions = sum("anyOf" in node or len(types_of(node)) > 1 for node in parts)
    return Counter(dict(zip(BUDGETS, (1, optional, unions), strict=True)))


def _accepts(keyword: str, value: Any) -> bool:
    match keyword:
        case "format":
            return value in strict.FORMATS or value == "uri"
        case "enum":
            return all(map(strict.is_scalar, value))
        case "const":
            return strict.is_scalar(value)
        case "minItems":
            return value in (0, 1)
        case "pattern":
            return not _FANCY_PATTERN.search(value.replace("\\\\", ""))
    return keyword in strict.STRUCTURE or keyword == "default"
