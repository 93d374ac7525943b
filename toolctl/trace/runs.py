"""A run as readers hand it to diagnosis, whichever format it was read from."""

from typing import Any

from msgspec import Struct

from toolctl.trace.events import CallEvent, Event, MessageEvent

NATIVE = "toolctl"
INNER_ROLES = ("poll", "fallback")


class RecordedRun(Struct, gc=False):
    """One run's events, in order.

    Each call has a `call_id` that is unique in the run, and its result has the same one: an
    importer has already paired them, and kept the log's own id in `CallEvent.ref`.
    """

    id: str
    source: str
    format: str
    events: list[Event]
    tools: list[dict[str, Any]] | None = None
    """The definitions inside a foreign log, in any provider's shape. None where it has none."""
    tools_complete: bool = True
    """False where the log describes only some tools, such as those that were called."""
    position: tuple[int, int, int] = (0, 0, 0)
    """Where it starts: file, line and place in the line. The same however the work was split."""


def is_step(event: Event) -> bool:
    """Our own traces have no step numbers, so readers count these events."""
    if isinstance(event, CallEvent):
        return event.role not in INNER_ROLES
    return isinstance(event, MessageEvent)
