"""The learner's view of the feed: recent documents, and the scores published for them."""

import logging
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from operator import attrgetter
from typing import Any

import orjson

from streamer.engine.state.grading import PublishedScore
from streamer.errors import BadInput, Unavailable
from streamer.formats.records.headers import RESCORE, header
from streamer.formats.records.parser import RecordParser
from streamer.log.interface import Log, Reader, behind
from streamer.runtime.learner.recent import RecentRecords
from streamer.runtime.learner.sampling import SamplingReader
from streamer.runtime.learner.scratch import Scratch
from streamer.settings import Settings
from streamer.values.document import Document
from streamer.values.records import Offsets, Record

logger = logging.getLogger(__name__)

_CONTENT = attrgetter("text", "title", "time", "fields", "cleaned")
_BATCH = 500
"""Few enough that labels and finished jobs never wait long behind them."""
_BACKLOG_SECONDS = 1


def shows_backlog(records: list[Record], now: float) -> bool:
    """A short batch may be only the end of one fetch, so the age of its last record counts too."""
    if not records:
        return False
    return len(records) == _BATCH or records[-1].timestamp / 1000 < now - _BACKLOG_SECONDS


class Feed:
    def __init__(self, log: Log, settings: Settings, scratch: Scratch, saved: Offsets) -> None:
        """Refill from the `saved` offsets, where the predecessor's recent records began."""
        topics, limits = settings.topics, settings.learner
        self.documents = RecentRecords(scratch, "documents", topics.documents, limits)
        self.is_flowing = self.has_more = False
        self._scores = RecentRecords(scratch, "scores", topics.scores, limits)
        self._log = log
        self._feeds = topics.feeds
        self._topics = list(topics.feeds)
        self._saved, self._limits = saved, limits
        self._held: list[Record] = []
        """A batch that waits for the Schema Registry. Until it is read, no label gives up."""
        self._parser = RecordParser(settings.input)
        self._began = self._first_offsets(self._feeds)
        self._reader: Reader = (
            SamplingReader(log, self._feeds, self._began)
            if limits.feed == "sample"
            else log.reader(self._feeds, self._began)
        )

    @property
    def starts(self) -> Offsets:
        return self._began | self.documents.starts | self._scores.starts

    def follow_scores(self) -> None:
        """Read the scores topic too from now on. That is costly, so wait until a label needs it."""
        if self._limits.feed == "all" and (topic := self._scores.topic) not in self._topics:
            first = self._first_offsets([topic])
            self._topics, self._began = [*self._feeds, topic], self._began | first
            reader = self._log.reader(self._topics, self._reader.positions() | first)
            self._reader.close()
            self._reader = reader

    def read(self) -> list[tuple[Document, Record]]:
        """Take in what has come, and return its documents."""
        records = self._held or self._reader.poll(_BATCH, 0)
        self.is_flowing, self.has_more = bool(records), shows_backlog(records, time.time())
        try:
            documents, self._held = list(self._documents_in(records)), []
        except Unavailable as error:
            if not self._held:
                logger.warning("The learner waits to read documents: %s", error)
            self._held, self.has_more = records, False
            return []
        self.documents.add((each.id, record, _CONTENT(each)) for each, record in documents)
        self._scores.add(self._scores_in(records))
        return documents

    def evict(self, before_drop: Callable[[set[str]], None]) -> None:
        self.documents.evict(time.time(), before_drop)
        self._scores.evict(time.time())

    def ends(self) -> Offsets:
        return self._log.ends(self._topics)

    def has_read(self, ends: Offsets) -> bool:
        return not self._held and not behind(self._reader.positions(), ends)

    def document(self, id: str, timestamp: int) -> Document | None:
        """The text that a label sent at that time meant: the newest then, else the next to come."""
        content = self.documents.as_of(id, timestamp) or self.documents.next_after(id, timestamp)
        if not content:
            return None
        text, title, own_time, fields, cleaned = content
        return Document(id, text, title, own_time, tuple(map(tuple, fields)), cleaned)

    def score(self, id: str, timestamp: int) -> PublishedScore | None:
        """The document's score at that time, if it had one."""
        content = self._scores.as_of(id, timestamp)
        return PublishedScore(content[0], content[1] / 1000, content[2]) if content else None

    def close(self) -> None:
        self._reader.close()

    def _first_offsets(self, topics: Collection[str]) -> Offsets:
        first, most = self._log.starts(topics), self._limits.recent_documents
        return {
            partition: max(
                first.get(partition, 0), min(end, self._saved.get(partition, end - most))
            )
            for partition, end in self._log.ends(topics).items()
        }

    def _documents_in(self, records: list[Record]) -> Iterator[tuple[Document, Record]]:
        for record in records:
            if record.topic in self._feeds and record.value is not None:
                # A scorer reports the records that cannot be read.
                with suppress(BadInput):
                    yield (
                        self._parser.document(
                            record.value, record.key, record.headers, record.topic
                        ),
                        record,
                    )

    def _scores_in(self, records: list[Record]) -> Iterator[tuple[str, Record, Any]]:
        for record in records:
            if record.topic == self._scores.topic and header(record.headers, RESCORE) is None:
                # Someone else's record on the scores topic has nothing to grade.
                with suppress(ValueError, LookupError, TypeError, AttributeError):
                    score = orjson.loads(record.value or b"")
                    labels = [str(name) for name in score["labels"]]
                    chosen = ((n, c["profile"]) for n, c in score.get("choices", {}).items())
                    choices = {name: member and str(member) for name, member in chosen}
                    yield str(score["id"]), record, (labels, record.timestamp, choices)
