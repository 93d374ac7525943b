"""Findings as GitHub reads them: SARIF for code scanning, and annotations for a workflow's log."""

import os
import sys
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from toolctl import __version__
from toolctl.changes import codes as change_codes
from toolctl.lint import codes as lint_codes
from toolctl.model.canonical import digest
from toolctl.model.explanations import Explanation
from toolctl.model.problems import Problem
from toolctl.model.text import printable

_SARIF_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_MOST_RESULTS = 25_000
_GRAVEST_FIRST = ("error", "warning", "note")
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def say_annotations(findings: Sequence[Problem]) -> None:
    """The one place that writes workflow commands, which `output.say` would defuse."""
    for finding in _gravest_first(findings):
        at = finding.location
        properties = {
            "file": _in_repository(at.file),
            "line": at.line,
            "col": at.column,
            "endColumn": at.end_column,
            "title": finding.code,
        }
        pairs = (f"{k}={printable(str(v)).translate(_IN_PROPERTY)}" for k, v in properties.items())
        level = finding.severity.replace("note", "notice")
        sys.stdout.write(f"::{level} {','.join(pairs)}::{_text(finding).translate(_IN_MESSAGE)}\n")


def sarif_log(findings: Sequence[Problem]) -> dict[str, Any]:
    explanations = lint_codes.EXPLANATIONS | change_codes.EXPLANATIONS
    kept = _gravest_first(findings)[:_MOST_RESULTS]
    codes = sorted({finding.code for finding in kept})
    seen: Counter[str] = Counter()
    driver = {
        "name": "toolctl",
        "semanticVersion": __version__,
        "rules": [_rule(explanations[code]) for code in codes],
    }
    run = {
        "tool": {"driver": driver},
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding, codes.index(finding.code), seen) for finding in kept],
    }
    return {"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}


def _rule(explanation: Explanation) -> dict[str, Any]:
    full = f"{explanation.summary} {explanation.detail}".strip()
    return {
        "id": explanation.code,
        "shortDescription": {"text": explanation.summary},
        "fullDescription": {"text": full},
        "help": {"text": f"{explanation.fix} See toolctl explain {explanation.code}."},
        "defaultConfiguration": {"level": explanation.severity},
    }


def _result(finding: Problem, rule_index: int, seen: Counter[str]) -> dict[str, Any]:
    at, file = finding.location, _in_repository(finding.location.file)
    # Without the line's number, so that an alert stays the same one when lines above it move.
    identity = digest(file, finding.code, finding.tool, finding.message)[:16]
    seen[identity] += 1
    region = {
        "startLine": at.line,
        "startColumn": at.column,
        "endLine": at.line,
        "endColumn": at.end_column,
    }
    location = {"artifactLocation": {"uri": quote(os.fsencode(file))}, "region": region}
    return {
        "ruleId": finding.code,
        "ruleIndex": rule_index,
        "level": finding.severity,
        # SARIF reads [text](target) as a link.
        "message": {"text": _text(finding).replace("](", "\\](")},
        "locations": [{"physicalLocation": location}],
        "partialFingerprints": {"primaryLocationLineHash": f"{identity}:{seen[identity]}"},
    }


def _text(finding: Problem) -> str:
    about = f"{finding.tool}: " if finding.tool else ""
    return printable(f"{about}{finding.message} {finding.fix}".strip())


def _gravest_first(findings: Sequence[Problem]) -> list[Problem]:
    """GitHub keeps only the first so many."""
    return sorted(findings, key=lambda finding: _GRAVEST_FIRST.index(finding.severity))


@cache
def _in_repository(file: Path) -> str:
    real = file.resolve()
    root = next((folder for folder in real.parents if (folder / ".git").exists()), Path.cwd())
    return Path(os.path.relpath(real, root)).as_posix()
