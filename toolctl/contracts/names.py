"""Tool names: patterns over them, and the spelling that every provider accepts."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from hashlib import sha256

MOUNT_SEPARATOR = "__"
_PORTABLE_LENGTH = 64


def matches_any(name: str, patterns: Iterable[str]) -> bool:
    return any(name == pattern or fnmatchcase(name, pattern) for pattern in patterns)


def portable_name(name: str) -> str:
    """`name` if every provider accepts it; else a spelling that they do, which calls may use."""
    safe = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if not re.match(r"[A-Za-z_]", safe):
        safe = f"_{safe}"
    if len(safe) <= _PORTABLE_LENGTH and name.isascii():
        return safe
    suffix = sha256(name.encode(errors="replace")).hexdigest()[:8]
    return f"{safe[: _PORTABLE_LENGTH - len(suffix) - 1]}_{suffix}"
