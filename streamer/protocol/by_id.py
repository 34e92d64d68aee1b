"""Finds a document, or its score, among all that the log keeps."""

from collections.abc import Iterator
from contextlib import suppress

import orjson

from streamer.formats.records.headers import RESCORE, header
from streamer.log.interface import Log
from streamer.protocol.ranges import DocumentRange, RecordRange, newest
from streamer.settings import Settings
from streamer.values.document import Document
from streamer.values.records import Record

_FIRST_RECORDS = 2000


def latest_score(log: Log, settings: Settings, id: str) -> Record | None:
    """The last that the live feed published for the id."""
    quoted = orjson.dumps(id)

    def is_wanted(record: Record) -> bool:
        # Anyone may have written to the topic.
        with suppress(ValueError, LookupError, TypeError):
            if record.value and quoted in record.value and header(record.headers, RESCORE) is None:
                return bool(orjson.loads(record.value)["id"] == id)
        return False

    for part in _backwards(log, RecordRange.whole(log, [settings.topics.scores])):
        if found := list(filter(is_wanted, part.each())):
            return max(found, key=_age)
    return None


def latest_document(log: Log, settings: Settings, id: str) -> Document | None:
    documents = DocumentRange(log, settings)
    for part in _backwards(log, documents.records):
        documents.records = part
        if found := [e for batch in documents.entries() for e in batch if e.document.id == id]:
            return max(found, key=lambda entry: _age(entry.record)).document
    return None


def _backwards(log: Log, whole: RecordRange) -> Iterator[RecordRange]:
    """The newest records first, in parts that double, since most who ask mean a recent one."""
    start, end, size = whole.positions, whole.end, _FIRST_RECORDS
    while (part := RecordRange(log, newest(start, end, size), end)).size:
        end, size = part.positions, 2 * size
        yield part


def _age(record: Record) -> tuple[int, int]:
    return record.timestamp, record.offset
