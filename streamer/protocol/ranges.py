"""Reads what a topic already holds, a batch at a time. Everything that looks back uses this."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import NamedTuple

from streamer.errors import BadInput, BadSettings, Unavailable
from streamer.formats.records.change_events import Deleted
from streamer.formats.records.parser import RecordParser
from streamer.formats.records.paths import Fields, NamedPaths
from streamer.log.interface import Log, behind
from streamer.settings import Settings
from streamer.values.document import Batch, Document
from streamer.values.records import Offsets, Record
from streamer.values.times import format_time

MAX_SLICES = 1000
_BATCH = 512
_POLL_SECONDS = 0.25
_STALL_SECONDS = 60
_FIELDS_NAMED = 20


@dataclass(frozen=True, slots=True)
class TimeRange:
    """In microseconds. `until` is the first moment after it, and None is no bound."""

    since: int | None = None
    until: int | None = None

    def __post_init__(self) -> None:
        if self.since is not None and self.until is not None and self.since >= self.until:
            raise BadInput("bad_time", "The time range ends before it begins.")

    def __bool__(self) -> bool:
        return self.since is not None or self.until is not None

    def __contains__(self, moment: int) -> bool:
        return (self.since is None or moment >= self.since) and (
            self.until is None or moment < self.until
        )


def existing(log: Log, topics: Sequence[str]) -> list[str]:
    """Those of the topics that exist. Before the first `run`, Kafka may have none."""
    found = []
    for topic in topics:
        try:
            log.starts([topic])
        except BadSettings as error:
            if error.reason != "missing_topic":
                raise
        else:
            found.append(topic)
    return found


class RecordRange:
    """The records from `start` up to `end`, however fast the topics grow meanwhile."""

    def __init__(self, log: Log, start: Offsets, end: Offsets) -> None:
        self.positions = {p: min(start.get(p, 0), offset) for p, offset in end.items()}
        """Where reading goes on, after the batch that was given last."""
        self.end = end
        self.size = self.remaining
        self.expired = 0
        """Records that retention removed before they could be read."""
        self._log = log

    @classmethod
    def whole(cls, log: Log, topics: Sequence[str], start: Offsets | None = None) -> "RecordRange":
        """All that these topics hold now, or all from `start` on."""
        if not (topics := existing(log, topics)):
            return cls(log, {}, {})
        first = {p: max(kept, (start or {}).get(p, 0)) for p, kept in log.starts(topics).items()}
        return cls(log, first, log.ends(topics))

    @property
    def remaining(self) -> int:
        return behind(self.positions, self.end)

    def __iter__(self) -> Iterator[list[Record]]:
        if not self.remaining:
            return
        topics = {topic for topic, _ in self.end}
        with closing(self._log.reader(topics, self.positions)) as reader:
            advanced = time.monotonic()
            while left := self.remaining:
                polled = reader.poll(_BATCH, _POLL_SECONDS)
                records = [r for r in polled if r.offset < self.end.get(r[:2], 0)]
                before, now = self.positions, reader.positions()
                self.positions = {p: min(now.get(p, before[p]), end) for p, end in self.end.items()}
                # Offsets with no record are transaction markers, compaction or retention.
                if left - self.remaining > len(records):
                    self._count_expired(before, self._log.starts(topics), records)
                if records:
                    yield records
                if self.remaining < left:
                    advanced = time.monotonic()
                elif time.monotonic() - advanced > _STALL_SECONDS:
                    raise Unavailable("no_progress", f"The rest of {min(topics)} does not arrive.")

    def each(self) -> Iterator[Record]:
        return chain.from_iterable(self)

    def _count_expired(self, before: Offsets, starts: Offsets, records: list[Record]) -> None:
        first_read = {record[:2]: record.offset for record in reversed(records)}
        for partition, offset in before.items():
            reached = first_read.get(partition, self.positions[partition])
            self.expired += max(0, min(starts.get(partition, 0), reached) - offset)


def new_records(log: Log, topic: str, positions: Offsets) -> Iterator[Record]:
    """The records from `positions` on. Once all are read, `positions` is moved to their end."""
    records = RecordRange.whole(log, [topic], positions)
    yield from records.each()
    positions |= records.end


class Entry(NamedTuple):
    record: Record
    document: Document
    fields: Fields
    """The whole record, decoded."""

    def dated(self) -> Document:
        """The document, with the time of its record if it has none of its own."""
        document = self.document
        return (
            replace(document, time=self.record.timestamp * 1000)
            if document.time is None
            else document
        )


class DocumentRange:
    """The documents of a time range, each with its own time or else that of its record.

    A document's own time may lie any distance from its arrival, as local time does, so with
    `input.time_field` the whole topic is read. Without it, reading starts at `since`.
    """

    def __init__(
        self,
        log: Log,
        settings: Settings,
        times: TimeRange = TimeRange(),
        latest: int | None = None,
    ) -> None:
        """With `latest`, only about that many of the newest records are read."""
        self.times = times
        self.unreadable = 0
        self._parser = RecordParser(settings.input)
        self._oldest: int | None = None
        self._blank: set[str] = set()
        self._fields: set[str] = set()
        whole = RecordRange.whole(log, settings.topics.feeds)
        kept, end = whole.positions, whole.end
        start = kept
        if times.since is not None and end:
            start = log.offsets_at({topic for topic, _ in end}, max(0, times.since) // 1000)
        self._removed = any(0 < offset >= start.get(p, 0) for p, offset in kept.items())
        self.records = RecordRange(log, kept if settings.input.time_field else start, end)
        self.truncated = latest is not None and self.records.size > latest
        if latest is not None and self.truncated:
            self.records = RecordRange(log, newest(self.records.positions, end, latest), end)

    def __iter__(self) -> Iterator[list[Document]]:
        return ([entry.dated() for entry in entries] for entries in self.entries())

    def with_records(self) -> Iterator[list[tuple[Record, Document]]]:
        """The documents are as the scorer reads them, so not every one has a time."""
        return ([entry[:2] for entry in entries] for entries in self.entries())

    def batches(self, carried: Sequence[str] = ()) -> Iterator[Batch]:
        """With the values of these fields of each record."""
        paths = NamedPaths({name: name for name in carried})
        self._blank = set(carried)
        for entries in self.entries():
            columns = [paths.find(entry.fields) for entry in entries] if carried else None
            self._blank.difference_update(*columns or ())
            self._fields.update(entries[0].fields if entries else ())
            yield Batch([entry.dated() for entry in entries], columns)

    def entries(self) -> Iterator[list[Entry]]:
        read, times = self._parser.read, self.times
        for records in self.records:
            first = min(record.timestamp for record in records) * 1000
            self._oldest = min(self._oldest or first, first)
            entries = []
            for record in records:
                if record.value is None:
                    continue
                arrived = record.timestamp * 1000
                try:
                    document, fields = read(record.value, record.key, record.headers, record.topic)
                except BadInput as error:
                    self.unreadable += arrived in times and not isinstance(error, Deleted)
                    continue
                if (arrived if document.time is None else document.time) in times:
                    entries.append(Entry(record, document, fields))
            yield entries

    @property
    def notes(self) -> list[str]:
        """Once it has been read: why it may lack documents or columns."""
        notes = []
        oldest = f" The oldest read arrived at {format_time(self._oldest)}." if self._oldest else ""
        if self.truncated:
            notes.append(f"Only the latest {self.records.size:,} records were read.{oldest}")
        elif self._removed:
            notes.append(f"Retention has removed the start of this range.{oldest}")
        if self.records.expired:
            notes.append(
                f"Records that retention removed before their turn: {self.records.expired:,}."
            )
        if self.unreadable:
            notes.append(f"Records that cannot be read as documents: {self.unreadable:,}.")
        if self._blank and self._fields:
            known = ", ".join(sorted(self._fields)[:_FIELDS_NAMED])
            blank = " or ".join(map(repr, sorted(self._blank)))
            notes.append(f"No record has a value for {blank}. Their fields include: {known}.")
        return notes


def slices(start: Offsets, end: Offsets, records: int) -> list[tuple[Offsets, Offsets]]:
    """Equal parts of about this many records, or of more where that would make too many."""
    count = min(-(-behind(start, end) // records), MAX_SLICES)
    bounds = [{p: start[p] + (end[p] - start[p]) * n // count for p in end} for n in range(count)]
    return list(pairwise([*bounds, end]))


def newest(start: Offsets, end: Offsets, count: int) -> Offsets:
    """Where the last `count` records begin, taking the same share of every partition."""
    share = min(1, count / max(behind(start, end), 1))
    return {p: offset - round((offset - start.get(p, 0)) * share) for p, offset in end.items()}
