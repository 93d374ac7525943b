"""Finds OpenTelemetry spans in OTLP JSON, Tempo's and Jaeger's exports, and the SDKs' dumps."""

import base64
import re
from collections.abc import Iterator
from typing import Any

from toolctl.importers.building import Origin
from toolctl.importers.spans.model import Span
from toolctl.providers.parts import Json, first, mapping, objects, string
from toolctl.trace.otlp import plain_attributes
from toolctl.trace.times import nanoseconds

_OTLP_HOLDERS = ("resourceSpans", "resource_spans")
_HOLDERS = (
    *_OTLP_HOLDERS,
    *("scopeSpans", "scope_spans", "instrumentationLibrarySpans", "batches"),
    *("spans", "span", "data", "trace", "traces", "result"),
)
_IDS = ("traceId", "trace_id", "traceID", "context", "context.trace_id")
_BASE64_ID = re.compile(r"[A-Za-z0-9+/]{22}==|[A-Za-z0-9+/]{11}=")
_WHOLE_VALUES = ("value", "arguments", "result", "parameters", "json_schema", "definitions")


def recognises(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    return any(key in value for key in _OTLP_HOLDERS) or next(_spans_in(value), None) is not None


def records(value: Any, origin: Origin) -> Iterator[Span]:
    for fields in _spans_in(value):
        context = mapping(first(fields, "context", "spanContext", "_spanContext")) | fields
        trace = first(context, "traceId", "trace_id", "traceID", "context.trace_id")
        span = Span(
            _hex(trace, 32) or origin.name,
            _hex(first(context, "spanId", "span_id", "spanID", "context.span_id"), 16),
            _hex(_parent(fields), 16),
            string(first(fields, "name", "operationName")),
            *_times(fields),
            attributes=_attributes(fields),
            events=list(map(_event, objects(first(fields, "events", "span_events", "logs")))),
        )
        span.ok, span.error = _status(fields, span)
        yield span


def _spans_in(value: Any) -> Iterator[Json]:
    for fields in objects(value if isinstance(value, list) else [value]):
        if _is_span(fields):
            yield fields
        else:
            for key in _HOLDERS:
                if key in fields:
                    yield from _spans_in(fields[key])


def _is_span(fields: Json) -> bool:
    if "name" not in fields and "operationName" not in fields:
        return False
    has_ids = any(key in fields for key in _IDS) and "spans" not in fields
    is_timed = any(key in fields for key in ("startTimeUnixNano", "startTime", "span_kind"))
    return isinstance(fields.get("attributes"), dict | list) or (has_ids and is_timed)


def _hex(identifier: object, digits: int) -> str:
    if type(identifier) is int:
        return f"{identifier:0{digits}x}"
    text = string(identifier)
    return base64.b64decode(text).hex() if _BASE64_ID.fullmatch(text) else _unprefixed(text)


def _unprefixed(text: str) -> str:
    return text.lower().removeprefix("0x") if re.fullmatch(r"(0x)?[0-9a-fA-F]+", text) else text


def _parent(fields: Json) -> object:
    links = [first(fields, "parent", "parentSpanContext"), *objects(fields.get("references"))]
    linked = (first(mapping(link), "span_id", "spanId", "spanID") for link in links)
    direct = first(fields, "parentSpanId", "parent_span_id", "parent_id", "parentId")
    return direct or next(filter(None, linked), None)


def _times(fields: Json) -> tuple[int | None, int | None]:
    keys = ("{}TimeUnixNano", "{}_time_unix_nano", "{}_time", "{}Time")
    start, end = (first(fields, *(key.format(edge) for key in keys)) for edge in ("start", "end"))
    began, ended = nanoseconds(start or fields.get("timestamp")), nanoseconds(end)
    # Jaeger and Zipkin give a length in microseconds.
    if began and not ended and type(length := fields.get("duration")) is int:
        ended = nanoseconds(began + length * 1000)
    return began, ended


def _attributes(fields: Json) -> Json:
    given = first(fields, "attributes", "tags", "fields")
    attributes = plain_attributes(given) if isinstance(given, list) else {}
    for key, value in mapping(given).items():
        attributes |= {key: value} if "." in key else _flattened(key, value)
    # Phoenix keeps the kind beside the attributes, or gives each attribute a column.
    for key, value in fields.items():
        if key.startswith("attributes.") and value is not None:
            attributes |= _flattened(key.removeprefix("attributes."), value)
    if isinstance(fields.get("span_kind"), str):
        attributes.setdefault("openinference.span.kind", fields["span_kind"])
    return attributes


def _flattened(key: str, value: Any) -> Json:
    is_whole = key.endswith(_WHOLE_VALUES) or key.startswith("tool_")
    if isinstance(value, list) and key.startswith("llm.") and not is_whole:
        value = dict(enumerate(value))
    if is_whole or not isinstance(value, dict):
        return {key: value}
    inner = (_flattened(f"{key}.{name}", item) for name, item in value.items())
    return {name: item for each in inner for name, item in each.items()}


def _event(fields: Json) -> tuple[str, Json]:
    given = first(fields, "attributes", "fields")
    attributes = plain_attributes(given) if isinstance(given, list) else mapping(given)
    return string(first(fields, "name", "event_name") or attributes.get("event")), attributes


def _status(fields: Json, span: Span) -> tuple[bool | None, str]:
    status, attributes = mapping(fields.get("status")) or fields, span.attributes
    code = first(status, "code", "status_code", "status") or attributes.get("otel.status_code")
    word = string(code).upper().rpartition("_")[2].rpartition(".")[2]
    is_flagged = attributes.get("error") in (True, "true") or attributes.get("error.type")
    if word not in ("2", "ERROR") and not is_flagged:
        return (True if word in ("1", "OK") else None), ""
    thrown = next((each for name, each in reversed(span.events) if name == "exception"), {})
    messages = (
        first(status, "message", "description", "status_message"),
        first(attributes, "otel.status_description", "error.message"),
        ": ".join(
            filter(None, (string(thrown.get(f"exception.{k}")) for k in ("type", "message")))
        ),
    )
    return False, next(filter(None, map(string, messages)), "")
