"""What a pile is made of: rows of JSON, each with some records of one run and where they lay."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from toolctl.importers import native
from toolctl.importers.building import Origin
from toolctl.importers.report import ReadReport
from toolctl.importers.spans import timeline
from toolctl.importers.spans.model import Span
from toolctl.importers.values import Fault, values_in_line
from toolctl.trace.events import Event
from toolctl.trace.runs import RecordedRun


class _Row(msgspec.Struct, array_like=True, gc=False):
    file: int
    base_line: int
    place: int
    offsets: list[int]
    """Of each record's line from `base_line`."""


class _Events(_Row, tag=0):
    records: list[Event]


class _Spans(_Row, tag=1):
    records: list[Span]


class _Unparsed(_Row, tag=0):
    records: list[msgspec.Raw]


_encode = msgspec.json.Encoder().encode
_rows: msgspec.json.Decoder[_Events | _Spans] = msgspec.json.Decoder(_Events | _Spans)


def row_of(record: Event | Span, position: tuple[int, int, int]) -> bytes:
    if isinstance(record, Span):
        return _encode(_Spans(*position, [0], [record])) + b"\n"
    return _encode(_Events(*position, [0], [record])) + b"\n"


def row_of_lines(lines: list[bytes], indexes: list[int], start: tuple[int, int]) -> bytes:
    """Trace lines as they stand. `start` is the file and the number of the first of `lines`."""
    records = b",".join([lines[index] for index in indexes])
    return b"[0,%d,%d,0,%b,[%b]]\n" % (*start, _encode(indexes), records)


def runs_in(batch: bytes, sources: Sequence[str], report: ReadReport) -> list[RecordedRun]:
    """The runs in rows that hold all their records."""
    try:
        rows = _rows.decode_lines(batch)
    except ValueError:
        rows = list(_sound_rows(batch, sources, report))
    firsts: dict[tuple[type, str], Any] = {}
    split: set[str] = set()
    for row in rows:
        first = firsts.setdefault((type(row), row.records[0].run), row)
        if first is not row:
            first.records += row.records
            if first.file != row.file:
                split.add(row.records[0].run)
    runs = []
    for (kind, run_id), row in firsts.items():
        source, position = sources[row.file], (row.file, row.base_line + row.offsets[0], row.place)
        if kind is _Events:
            runs.append(native.assemble(row.records, source, position, run_id in split))
        elif run := timeline.assemble(row.records, Origin(source, run_id, position)):
            runs.append(run)
    return runs


def _sound_rows(
    batch: bytes, sources: Sequence[str], report: ReadReport
) -> Iterator[_Events | _Spans]:
    """One by one, because a line that was taken as it stood is unsound or of an unknown type."""
    for text in batch.split(b"\n")[:-1]:
        try:
            yield _rows.decode(text)
        except ValueError:
            row = msgspec.json.decode(text, type=_Unparsed)
            for offset, record in zip(row.offsets, row.records, strict=True):
                position = (row.file, row.base_line + offset, row.place)
                if events := _events_in(
                    bytes(record), Origin(sources[row.file], "", position), report
                ):
                    yield _Events(*position, [0], events)


def _events_in(text: bytes, origin: Origin, report: ReadReport) -> list[Event]:
    value = next(values_in_line(text, origin.position[1]))
    try:
        if not isinstance(value, Fault):
            return list(native.records(value.json, origin))
        report.skip_line(origin.source, *value)
    except msgspec.ValidationError as error:
        report.skip_line(origin.source, value.line, str(error))
    return []
