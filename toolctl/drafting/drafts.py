"""Draws a tools.yaml from a tool list, a Python module, a log or an MCP client's config."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from toolctl.contracts.building import tools_from_definitions
from toolctl.contracts.catalogs import catalog_path
from toolctl.contracts.documents import parse_document
from toolctl.contracts.layout import CONFIG_VERSION, TOOL
from toolctl.contracts.tools import Signature, Tool
from toolctl.drafting.clients import client_servers, server_entries
from toolctl.drafting.writing import yaml_text
from toolctl.model import limits
from toolctl.model.errors import InputError
from toolctl.model.files import read_text

DescribeModule = Callable[[Path], dict[str, Signature]]

_EFFECT_ADVICE = "Give each tool its effect: read, write or destructive. Unstated counts as write."
_RUN_ADVICE = "Give a tool run to make it callable. Without it, it can be checked and exported."


@dataclass(frozen=True, slots=True)
class Draft:
    text: str
    notes: list[str]
    """What was left out, and what the user has yet to do."""
    has_servers: bool


def draft_config(source: Path, folder: Path, describe_module: DescribeModule) -> Draft:
    """`folder` is where the file will be."""
    if not source.exists():
        raise InputError(f"There is no {source}.", "Check the path.")
    notes: list[str] = []
    if source.suffix == ".py":
        sections = {
            "tools": _from_module(source, folder, describe_module(source.absolute()), notes)
        }
    else:
        sections = _from_document(source, notes)
    if not any(sections.values()):
        fix = "Give a tool list, a Python module, a log with definitions, or a client's config."
        raise InputError(" ".join([f"Found no tool and no server in {source}.", *notes]), fix)
    tools = sections.get("tools", {}).values()
    for key, advice in (("effect", _EFFECT_ADVICE), ("run", _RUN_ADVICE)):
        notes += [advice] if any(key not in keys for keys in tools) else []
    return Draft(
        f"version: {CONFIG_VERSION}\n\n{yaml_text(sections)}", notes, "servers" in sections
    )


def _from_module(
    source: Path, folder: Path, signatures: dict[str, Signature], notes: list[str]
) -> dict[str, Any]:
    """The schemas and descriptions stay in the code, so that there is one copy of each."""
    relative = Path(os.path.relpath(source.resolve(), folder.resolve()))
    parts = relative.with_suffix("").parts
    module = ".".join(parts) if all(map(str.isidentifier, parts)) else relative.as_posix()
    tools = {}
    for name, signature in signatures.items():
        if fault := signature.error or signature.schema_error:
            notes.append(f"{name} is left out: {fault}")
        else:
            tools[name] = {"run": {"python": f"{module}:{name}"}}
    return tools


def _from_document(source: Path, notes: list[str]) -> dict[str, dict[str, Any]]:
    is_small = source.is_file() and source.stat().st_size <= limits.CONFIG_BYTES
    text = read_text(source, limits.CONFIG_BYTES) if is_small and source.suffix != ".gz" else ""
    if servers := client_servers(text, source):
        return {"servers": server_entries(servers, source, notes)}
    tools = tools_from_definitions(_listed(text, source), str(source))
    return {"tools": _contracts(tools.values() or _logged(source, notes))}


def _listed(text: str, source: Path) -> list[Any]:
    try:
        data = parse_document(text, source).data
    except InputError:
        return []
    path = catalog_path(data)
    for key in ("tools",) if path is None else path:
        data = data.get(key) if isinstance(data, dict) else None
    # A list of messages or spans is a log, though some of its items have a name.
    log_keys = {"role", "messages", "call_id", "attributes", "run_type", "spanId", "span_id"}
    if not isinstance(data, list) or any(isinstance(e, dict) and log_keys & e.keys() for e in data):
        return []
    return data


def _logged(source: Path, notes: list[str]) -> list[Tool]:
    from toolctl.importers.reading import ReadReport, read_runs

    tools: dict[str, Tool] = {}
    report, latest = ReadReport(), None
    try:
        for run in read_runs([str(source)], report):
            if run.tools and run.tools != latest:
                latest = run.tools
                tools |= tools_from_definitions(run.tools, run.source)
    except InputError as error:
        notes.append(error.message)
    notes += [f"Skipped {example}" for example in report.examples]
    return list(tools.values())


def _contracts(tools: Iterable[Tool]) -> dict[str, Any]:
    keys = [key for key in TOOL["properties"] if key != "name"]
    return {
        tool.name: {key: tool.entry.keys[key] for key in keys if key in tool.entry.keys}
        for tool in tools
    }
