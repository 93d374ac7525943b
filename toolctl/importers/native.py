"""toolctl's own traces."""

from collections.abc import Iterator
from typing import Any, get_args

import msgspec

from toolctl.importers.building import Origin
from toolctl.model.errors import InputError
from toolctl.trace.events import FORMAT_VERSION, Event
from toolctl.trace.runs import NATIVE, RecordedRun
from toolctl.trace.times import in_utc

_TYPES = frozenset(kind.__struct_config__.tag for kind in get_args(Event))


def recognises(value: Any) -> bool:
    if not isinstance(value, dict) or type(value.get("v")) not in (int, float):
        return False
    return isinstance(value.get("type"), str) and ("run" in value or "ts" in value)


def records(value: Any, origin: Origin) -> Iterator[Event]:
    """The line's event, if this release knows its type. Raises ValueError if it is unsound."""
    if value["v"] > FORMAT_VERSION:
        raise InputError(
            f"{origin.source} is in trace format {value['v']}, "
            f"and this toolctl reads up to {FORMAT_VERSION}.",
            "Upgrade toolctl: pip install --upgrade toolctl-harness",
            code="newer-format",
        )
    if value["type"] in _TYPES:
        given = {key: item for key, item in value.items() if item is not None or key == "data"}
        yield msgspec.convert(given | {"ts": in_utc(value.get("ts"))}, Event, strict=False)


def assemble(events: list[Event], origin: Origin, *, from_several_files: bool) -> RecordedRun:
    # Within a file, the order of lines is surer than a clock that may have been set back.
    if from_several_files:
        for event in events:
            event.ts = in_utc(event.ts)
        if all(event.ts for event in events):
            events.sort(key=lambda event: event.ts)
    return RecordedRun(events[0].run, origin.source, NATIVE, events, None, True, origin.position)
