"""The scorer's loop: poll a batch, score it, and publish the results with its offsets.

A batch that fails or is cut short by a crash is delivered again. Where the log publishes it in one
transaction each document gets one score or dead letter; otherwise it may get two, but never none.
"""

import logging
import time
from collections.abc import Callable
from contextlib import closing

from streamer.errors import BadInput, Unavailable
from streamer.formats.records.change_events import Deleted
from streamer.formats.records.dead_letters import dead_letter
from streamer.formats.records.output import Output
from streamer.formats.records.parser import RecordParser
from streamer.log.interface import Log
from streamer.runtime.circuit_breaker import CircuitBreaker, report_refusal
from streamer.runtime.loops import Loop
from streamer.runtime.metrics import Metrics
from streamer.scoring.match_counts import MatchCounts
from streamer.scoring.scorer import Scorer
from streamer.settings import Settings
from streamer.values.records import Message, Offsets, Record

logger = logging.getLogger(__name__)

_RETRY_SECONDS = 0.5
_QUICK_SECONDS, _SLOW_SECONDS = 0.5, 2


class ScorerLoop(Loop):
    name = "scorer"

    def __init__(
        self,
        log: Log,
        settings: Settings,
        metrics: Metrics,
        scorer: Callable[[], Scorer | None],
    ) -> None:
        """`scorer` gives the current profiles, or None until they have been restored."""
        super().__init__()
        topics = self._topics = settings.topics
        self.breaker = CircuitBreaker(topics.documents, settings.halt, metrics)
        self.consumed: Offsets = {}
        self._log = log
        self._batch_size = settings.scorer.batch_size
        is_transactional = settings.brokers and settings.kafka.exactly_once
        self._largest = settings.kafka.transaction_size if is_transactional else self._batch_size
        self._limit = self._largest
        self._is_retry = False
        self._interval = settings.scorer.batch_seconds
        self._metrics = metrics
        self._scorer = scorer
        self._parser = RecordParser(settings.input)
        self._output = Output(settings)
        self._subscription = log.subscribe(*topics.feeds)

    def run(self) -> None:
        with closing(self._subscription):
            while self.goes_on() and not self.breaker.halted:
                if not (scorer := self._scorer()):
                    self.stopping.wait(0.1)
                    continue
                try:
                    scorer.require_encoders()
                    self._step()
                except Unavailable as error:
                    if self.progress.failed(error):
                        logger.warning("The scorer waits: %s", error)
                    self._subscription.rewind()
                    self.stopping.wait(_RETRY_SECONDS)
        # A halted scorer has made its last commit and left the group. It stays to say why.
        while self.goes_on():
            self.stopping.wait(0.1)

    def _step(self) -> None:
        topics = self._topics
        score_limit = min(map(self._log.record_limit, self._output.topics))
        limits = score_limit, self._log.record_limit(topics.dead_letters)
        records = self._subscription.poll(self._limit, 0.25)
        began, caught_up = time.monotonic(), len(records) < min(self._limit, self._batch_size)
        if records:
            # So that lag shows where the very first batch is held up.
            self.consumed = self.consumed or {r[:2]: r.offset for r in reversed(records)}
            if not self._process(records, *limits):
                return
        self.progress.ran()
        if records or not self.progress.error:
            self.consumed = self._subscription.positions()
        if records and caught_up:
            time.sleep(max(0, began + self._interval - time.monotonic()))

    def _process(self, records: list[Record], score_limit: int, dead_letter_limit: int) -> bool:
        """Returns whether the batch was published."""
        metrics, topics, parse = self._metrics, self._topics, self._parser.read
        began = time.perf_counter()
        parsed, refused = [], []
        for record in records:
            topic, _, _, _, key, value, headers = record
            if value is None:
                metrics.tombstones.labels(topic).inc()
                continue
            try:
                parsed.append((record, *parse(value, key, headers, topic)))
            except Deleted:
                metrics.tombstones.labels(topic).inc()
            except BadInput as error:
                refused.append((record, error))
        documents, sources = [each[1] for each in parsed], [each[0][:3] for each in parsed]
        errors = (error for _, error in refused)
        # The records of a retry have been judged, and would count again and again.
        count = len(documents) + len(refused)
        if not (self._is_retry or self.breaker.admits(count, errors, time.monotonic())):
            return False
        scorer = self._scorer()
        assert scorer
        size_limit = score_limit - max((len(each.id.encode()) for each in documents), default=0)
        counts = MatchCounts()
        scores, expansions = scorer.encode(documents, sources, size_limit, counts)
        messages = self._output.messages(parsed, scores, score_limit)
        messages += [dead_letter(topics.dead_letters, *pair, dead_letter_limit) for pair in refused]
        metrics.scoring.observe(time.perf_counter() - began)
        self._publish(messages, len(records))
        metrics.documents.inc(len(documents))
        metrics.expansions.inc(expansions)
        metrics.count_matches(counts)
        for pair in refused:
            report_refusal(metrics, *pair)
        return True

    def _publish(self, messages: list[Message], batch_size: int) -> None:
        """Under a quota a batch may be too large ever to be written in time, so batches shrink
        when they fail or are slow, and grow back when they are quick.
        """
        began = time.monotonic()
        try:
            self._subscription.publish(messages)
        except Unavailable:
            self._limit, self._is_retry = max(1, batch_size // 8), True
            raise
        seconds, self._is_retry = time.monotonic() - began, False
        self.progress.succeeded()
        if seconds > _SLOW_SECONDS:
            self._limit = max(1, batch_size // 2)
        elif seconds < _QUICK_SECONDS:
            self._limit = min(self._largest, 2 * self._limit)
