"""Brings together the records of runs that are scattered over lines and files.

A run has no last line to wait for, so its records go to one of many buckets, chosen by its id,
and on to disk as memory fills. Each bucket then holds whole runs, and is small enough to read.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, NamedTuple
from zlib import crc32

import msgspec

from toolctl.importers import native
from toolctl.importers.building import Origin
from toolctl.importers.report import ReadReport
from toolctl.importers.spans import timeline
from toolctl.importers.spans.model import Span
from toolctl.importers.values import Value, may_pass_limits, values_in_line
from toolctl.model.limits import NUMBER_DIGITS
from toolctl.trace.events import FORMAT_VERSION, Event
from toolctl.trace.runs import RecordedRun

BUCKETS = 1024
_HELD_BYTES = 32_000_000
_BATCH_BYTES = 250_000


class _Row(msgspec.Struct, array_like=True, gc=False):
    file: int
    line: int
    place: int


class _EventRow(_Row, tag=0):
    record: Event


class _SpanRow(_Row, tag=1):
    record: Span


class _Head(msgspec.Struct, gc=False):
    """Enough of a line to tell that it is ours, and where it goes."""

    v: int
    type: str
    ts: str
    run: str


_read_head = msgspec.json.Decoder(_Head).decode
_rows: msgspec.json.Decoder[_EventRow | _SpanRow] = msgspec.json.Decoder(_EventRow | _SpanRow)


class _Stored(NamedTuple):
    path: str
    offset: int
    size: int


Buckets = dict[int, list[bytes | _Stored]]
"""Each bucket's rows, as JSON Lines, in the order in which they were read."""


class Pile:
    def __init__(self, scratch: Path | None) -> None:
        """Without a `scratch` folder, everything stays in memory."""
        self.size = 0
        self._scratch = scratch
        self._held: defaultdict[int, bytearray] = defaultdict(bytearray)
        self._held_bytes = 0
        self._buckets: Buckets = {}

    def add(self, record: Event | Span, position: tuple[int, int, int]) -> None:
        row = (
            _SpanRow(*position, record)
            if isinstance(record, Span)
            else _EventRow(*position, record)
        )
        text = msgspec.json.encode(row) + b"\n"
        self._held[crc32(record.run.encode()) % BUCKETS] += text
        self._count(len(text))

    def add_lines(
        self, lines: Iterable[tuple[int, bytes]], file: int, run_id: str | None
    ) -> Iterator[tuple[int, bytes]]:
        """Takes the ordinary lines of our own traces without building them, and yields the rest."""
        held, row, size = self._held, b"[0,%d,%%d,0,%%b]\n" % file, 0
        for number, line in lines:
            try:
                head = _read_head(line)
            except (ValueError, RecursionError):
                yield number, line
                continue
            length, ts = len(line), head.ts
            is_usual = head.v == FORMAT_VERSION and ts[-1:] == "Z" and ts[10:11] == "T"
            if not is_usual or (length > NUMBER_DIGITS and may_pass_limits(line)):
                yield number, line
            elif run_id is None or head.run == run_id:
                held[crc32(head.run.encode()) % BUCKETS] += row % (number, line)
                size += length
        self._count(size)

    def store(self) -> None:
        """Moves what is in memory to the scratch folder, if there is one."""
        if self._scratch is None or not self._held:
            return
        with NamedTemporaryFile(dir=self._scratch, delete=False) as file:
            for bucket, rows in self._held.items():
                piece = _Stored(file.name, file.tell(), file.write(rows))
                self._buckets.setdefault(bucket, []).append(piece)
        self._held.clear()
        self._held_bytes = 0

    def finish(self) -> Buckets:
        while self._held:
            bucket, rows = self._held.popitem()
            self._buckets.setdefault(bucket, []).append(bytes(rows))
        return self._buckets

    def _count(self, size: int) -> None:
        self.size += size
        self._held_bytes += size
        if self._held_bytes > _HELD_BYTES:
            self.store()


def batches(piles: Sequence[Buckets]) -> Iterator[tuple[float, bytes]]:
    """Whole buckets, a few at a time, each with the share of the buckets that it completes."""
    buckets = sorted({bucket for pile in piles for bucket in pile})
    batch = bytearray()
    for done, bucket in enumerate(buckets, 1):
        for pile in piles:
            for piece in pile.get(bucket, ()):
                batch += piece if isinstance(piece, bytes) else _fetched(piece)
        if len(batch) >= _BATCH_BYTES or done == len(buckets):
            yield done / len(buckets), bytes(batch)
            batch.clear()


def runs_in(batch: bytes, sources: Sequence[str], report: ReadReport) -> Iterator[RecordedRun]:
    groups: defaultdict[str, list[Any]] = defaultdict(list)
    traces: defaultdict[str, list[Any]] = defaultdict(list)
    try:
        rows: Iterable[_EventRow | _SpanRow] = _rows.decode_lines(batch)
    except ValueError:
        rows = _sound_rows(batch, sources, report)
    for row in rows:
        (groups if type(row) is _EventRow else traces)[row.record.run].append(row)
    for run_id, group in groups.items():
        first, events = group[0], [row.record for row in group]
        origin = Origin(sources[first.file], run_id, (first.file, first.line, first.place))
        yield native.assemble(events, origin, from_several_files=first.file != group[-1].file)
    for run_id, group in traces.items():
        first = group[0]
        origin = Origin(sources[first.file], run_id, (first.file, first.line, first.place))
        if run := timeline.assemble([row.record for row in group], origin):
            yield run


def _fetched(piece: _Stored) -> bytes:
    descriptor = os.open(piece.path, os.O_RDONLY)
    try:
        return os.pread(descriptor, piece.size, piece.offset)
    finally:
        os.close(descriptor)


def _sound_rows(
    batch: bytes, sources: Sequence[str], report: ReadReport
) -> Iterator[_EventRow | _SpanRow]:
    """Row by row, because `add_lines` let in one that is unsound or of an unknown type."""
    for text in batch.split(b"\n")[:-1]:
        try:
            yield _rows.decode(text)
        except ValueError:
            _, *numbers, record = text[1:-1].split(b",", 4)
            file, line, place = map(int, numbers)
            origin = Origin(sources[file], "", (file, line, place))
            for event in _events_in(record, origin, report):
                yield _EventRow(file, line, place, event)


def _events_in(text: bytes, origin: Origin, report: ReadReport) -> Iterator[Event]:
    line = origin.position[1]
    for value in values_in_line(text, line):
        try:
            if isinstance(value, Value):
                yield from native.records(value.json, origin)
            else:
                report.skip_line(origin.source, line, value.why)
        except msgspec.ValidationError as error:
            report.skip_line(origin.source, line, str(error))
