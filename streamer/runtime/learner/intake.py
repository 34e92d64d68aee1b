"""Gives the engine the labels and the feed, and finds the documents that labels name by id."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from streamer.engine.context import Wait
from streamer.engine.engine import Engine
from streamer.engine.state.waiting import ReceivedLabel
from streamer.errors import BadInput, Unavailable
from streamer.formats.records.parser import RecordParser
from streamer.log.interface import Log
from streamer.protocol.sources import fetch_documents
from streamer.runtime.circuit_breaker import CircuitBreaker
from streamer.runtime.learner.feed import Feed
from streamer.runtime.metrics import Metrics
from streamer.settings import Settings
from streamer.values.document import Document
from streamer.values.label import Label, Source
from streamer.values.records import Offsets, Record

_SEARCH_PAUSE = 0.05
"""The least time between two searches that someone waits for."""
_IDLE_PAUSE = 1.0
"""The same for those that only grade scores and expire labels."""
_FEED_PAUSE = 0.25
"""While nobody waits, the feed is read this seldom: a few large fetches cost less than many."""


@dataclass(slots=True)
class Search:
    """Labels to look up in the feed, once it has been read as far as it reached when they came.

    Until then a document may be missing, or stale, only because the learner is behind.
    """

    ids: dict[str, None] = field(default_factory=dict)
    arrivals: list[str] = field(default_factory=list)
    """The document id of each label that is looked up for the first time."""
    ungraded: list[ReceivedLabel] = field(default_factory=list)
    since: float = 0.0
    ends: Offsets = field(default_factory=dict)
    ends_at: float = 0.0
    awaited: bool = False
    done: bool = False

    @property
    def is_urgent(self) -> bool:
        return bool(self.ids or self.awaited)


class LabelIntake:
    def __init__(
        self, log: Log, settings: Settings, metrics: Metrics, engine: Engine, feed: Feed
    ) -> None:
        self.breaker = CircuitBreaker(settings.topics.labels, settings.halt, metrics)
        self._log = log
        self._settings = settings
        self._metrics = metrics
        self._limits = settings.learner
        self._engine = engine
        self._waiting = engine.state.waiting
        self._feed = feed
        self._parser = RecordParser(settings.input)
        self._next = Search(dict.fromkeys(self._waiting.ids), since=time.time())
        self._current = Search(done=True)
        self._feed_due = 0.0

    @property
    def wants_labels(self) -> bool:
        return not self.breaker.halted and len(self._waiting) <= self._limits.max_waiting_labels

    @property
    def is_searching(self) -> bool:
        """Whether a label or a command waits for the feed."""
        return self._next.is_urgent or (not self._current.done and self._current.is_urgent)

    @property
    def is_quiet(self) -> bool:
        """Whether nothing is left that time or the feed alone would resolve."""
        return self._current.done and not self._has_work and not self._feed.is_flowing

    def take(self, records: list[Record]) -> bool:
        """Returns False, and takes none of them, if the topic must be halted."""
        labels: list[tuple[Record, Label]] = []
        errors: list[tuple[Record, BadInput]] = []
        for record in records:
            if record.value is None:
                self._metrics.tombstones.labels(record.topic).inc()
                continue
            try:
                labels.append((record, self._parser.label(record.value, record.headers)))
            except BadInput as error:
                errors.append((record, error))
        count = len(labels) + len(errors)
        if not self.breaker.admits(count, (error for _, error in errors), time.monotonic()):
            return False
        for refused in errors:
            self._engine.label_refused(*refused)
        fetched = self._fetch([label for _, label in labels])
        for record, label in labels:
            document = fetched.get(label.source) if label.source else None
            # A source that holds another document is from a topic that has since been replaced.
            if document and document.id == label.id:
                label = replace(label, document=document)
            try:
                if not self._engine.label(record, label):
                    self._next.arrivals.append(label.id)
            except BadInput as error:
                self._engine.label_refused(record, error)
            self._queue_lookup([label.id])
        return True

    def grade_later(self, labels: list[ReceivedLabel]) -> None:
        if labels:
            self._feed.follow_scores()
            self._next.ungraded += labels

    def follow_feed(self) -> None:
        """Read on in the feed, and apply the labels that it answers."""
        if not self.is_searching and time.monotonic() < self._feed_due:
            return
        documents = self._feed.read()
        for document, record in documents:
            self._engine.document(document, record.timestamp / 1000)
        self._feed_due = time.monotonic() + (0 if self._feed.has_more else _FEED_PAUSE)
        self._queue_lookup(document.id for document, _ in documents)
        self._feed.evict(lambda ids: self._resolve(self._waiting.ids & ids, time.time()))
        pause = _SEARCH_PAUSE if self.is_searching else _IDLE_PAUSE
        paused_enough = time.time() - self._current.ends_at >= pause
        if self._current.done and self._has_work and paused_enough:
            self._current, self._next = self._next, Search()
            self._current.ends_at, self._current.ends = time.time(), self._feed.ends()
        if not self._current.done and self._feed.has_read(self._current.ends):
            self._finish(self._current)
        self._metrics.waiting_labels.set(len(self._waiting))

    def wait_for_lookups(self) -> Wait[None]:
        """Until each label taken so far has been looked up in the feed as it is now."""
        # The first search finds the documents, and the second grades their scores.
        for _ in range(2):
            search = self._next
            if self._feed.has_more and not (search.ids or self._current.ids):
                return  # Only grading is left, which is not worth the wait behind a backlog.
            search.awaited = self._has_work or not self._current.done
            while search.awaited and not search.done:
                yield

    @property
    def _has_work(self) -> bool:
        return bool(self._next.is_urgent or self._next.ungraded or self._waiting.ids)

    def _fetch(self, labels: list[Label]) -> dict[Source, Document]:
        """The records that labels name. They have the fields and time that a score may lack."""
        named = [
            label
            for label in labels
            if label.source and (label.profile or label.labels is not None)
        ]
        sources = (label.source for label in named if label.source)
        try:
            return fetch_documents(self._log, self._settings, self._parser, sources)
        except Unavailable:
            # A schema registry may be down. Labels have their text, or can wait for the whole feed.
            if self._limits.feed == "all" or all(label.document for label in named):
                return {}
            raise

    def _queue_lookup(self, ids: Iterable[str]) -> None:
        if not self._next.ids:
            self._next.since = time.time()
        self._next.ids.update(dict.fromkeys(id for id in ids if id in self._waiting.ids))

    def _finish(self, search: Search) -> None:
        self._resolve(search.ids, search.since)
        for label in search.ungraded:
            if score := self._feed.score(label.id, label.record.timestamp):
                self._engine.grade(label, score)
        missed = sum(id in self._waiting.ids for id in search.arrivals)
        self._metrics.labels.labels("waiting").inc(missed)
        seconds, most = self._limits.waiting_seconds, self._limits.max_waiting_labels
        self._drop_waiting(
            self._waiting.older_than(search.ends_at - seconds),
            BadInput("label_expired", f"No document with this id came in {seconds:g} seconds."),
        )
        # Labels that came after this search began have not been looked up yet.
        if not self._next.arrivals:
            self._drop_waiting(
                self._waiting.newest(max(0, len(self._waiting) - most)),
                BadInput("too_many_waiting", f"{most:,} labels already wait for their documents."),
            )
        self._current = Search(ends_at=search.ends_at, done=True)
        search.done = True

    def _resolve(self, ids: Iterable[str], read_at: float) -> None:
        for id in ids:
            for label in self._waiting.of(id):
                document = self._feed.document(id, label.record.timestamp)
                self._engine.document_found(label, document, read_at)

    def _drop_waiting(self, labels: list[ReceivedLabel], error: BadInput) -> None:
        for label in labels:
            self._engine.document_missing(label, error)
