"""The scorer's loop on confluent-kafka, which is an optional extra."""

import logging
import threading
from collections.abc import Collection, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from operator import methodcaller
from typing import Any

import confluent_kafka
from confluent_kafka import KafkaError, KafkaException, TopicPartition
from kafka import errors

from streamer.errors import BadSettings, StreamerError, Unavailable
from streamer.log.kafka.clients import explain, request_ms
from streamer.log.kafka.cluster import LARGEST_BATCH, Cluster
from streamer.log.kafka.reading import FETCH_BYTES, FirstOffsets
from streamer.log.kafka.security import confluent_security
from streamer.log.kafka.writing import BATCH_BYTES, Placed, transaction_ms, writing_to
from streamer.settings import Settings
from streamer.values.records import Headers, Offsets, Partition, Record

logger = logging.getLogger(__name__)

_NOT_YET = (KafkaError._TIMED_OUT, KafkaError._WAIT_COORD, KafkaError.UNSTABLE_OFFSET_COMMIT)
"""Committed offsets are withheld while a transaction holds some, or the coordinator moves."""
_headers_of = methodcaller("headers")
"""On a name that is not UTF-8, `headers` sets an error and still returns a broken list. A direct
call, once the interpreter has specialised it, misses the error and the process crashes."""


class ConfluentProducer:
    def __init__(self, cluster: Cluster, transactional_id: str | None = None) -> None:
        kafka = cluster.settings.kafka
        self._id = transactional_id
        self._timeout = kafka.timeout_seconds
        self._transaction_seconds = transaction_ms(cluster, transactional_id) / 1000
        self._known: set[Partition] = set()
        self._failures: list[KafkaError] = []
        failures = self._failures
        options: dict[str, Any] = {
            "enable.idempotence": True,
            # A broker takes any sequence number as a new producer's first (KAFKA-15591). If it
            # refused one batch and took the next, librdkafka would report both as written.
            "max.in.flight.requests.per.connection": 1,
            "compression.type": kafka.compression,
            "batch.size": BATCH_BYTES,
            "message.max.bytes": LARGEST_BATCH,
            "linger.ms": 100,
            "request.timeout.ms": request_ms(cluster.settings),
            "delivery.timeout.ms": int(1000 * self._timeout),
            "delivery.report.only.error": True,
            "on_delivery": lambda error, _: failures.append(error),
        }
        if transactional_id:
            # librdkafka wants the time-outs of a delivery and a request below a transaction's.
            limit = transaction_ms(cluster, transactional_id)
            options |= {
                "transactional.id": transactional_id,
                "transaction.timeout.ms": limit,
                "delivery.timeout.ms": limit,
                "socket.timeout.ms": min(request_ms(cluster.settings), limit - 100),
                # The broker refuses a transaction until it has completed the one before.
                "retry.backoff.ms": 10,
            }
        self._producer = _make_client(confluent_kafka.Producer, cluster.settings, options)

    def send(self, placed: Placed) -> None:
        produce = self._producer.produce
        with _translate_errors(writing_to(placed)):
            self._refresh_partitions(placed)
            for (topic, key, value, headers), partition in placed:
                if headers:
                    produce(topic, value, key, partition, headers=list(headers))
                else:
                    produce(topic, value, key, partition)
            if self._producer.flush(self._timeout) or self._failures:
                raise KafkaException(*self._failures, KafkaError(KafkaError._TIMED_OUT))

    def fence(self) -> None:
        with _translate_errors(f"use transactional id {self._id}"):
            self._producer.poll(0)
            self._producer.init_transactions(self._timeout)

    def transact(self, runs: list[Placed], *, offsets: Offsets, membership: Any) -> None:
        with _translate_errors("commit a transaction"):
            self._producer.begin_transaction()
            for run in runs:
                self.send(run)
            self._send_offsets(offsets, membership)
            self._producer.commit_transaction(self._timeout)

    def close(self) -> None:
        with suppress(KafkaException, StreamerError, SystemError):
            self._producer.purge(blocking=False)
            self._producer.poll(0)

    def _send_offsets(self, offsets: Offsets, membership: Any) -> None:
        """The call ignores its time-out once the group's coordinator is gone (librdkafka #5456).

        So it runs in a thread that can be left behind. The next producer fences this one.
        """
        sent: Future[None] = Future()

        def send() -> None:
            try:
                self._producer.send_offsets_to_transaction(
                    _list(offsets), membership, self._timeout
                )
            except Exception as error:
                sent.set_exception(error)
            else:
                sent.set_result(None)

        threading.Thread(target=send, name="offsets", daemon=True).start()
        try:
            sent.result(self._transaction_seconds)
        except TimeoutError:
            raise KafkaException(KafkaError(KafkaError._TIMED_OUT)) from None

    def _refresh_partitions(self, placed: Placed) -> None:
        """The producer refuses a partition that is newer than its own view of the topic."""
        self._producer.poll(0)  # Renews a token that has expired since the last write.
        new = {(message.topic, partition) for message, partition in placed} - self._known
        for topic in {topic for topic, _ in new}:
            found = self._producer.list_topics(topic, self._timeout).topics[topic]
            self._known.update((topic, partition) for partition in found.partitions)


class ConfluentConsumer:
    def __init__(self, cluster: Cluster, topics: Collection[str], first: FirstOffsets) -> None:
        self.membership: Any = None
        self._first_offsets = first
        self._ids: dict[str, str] = {}
        self._cluster = cluster
        self._topics = list(topics)
        self._doing = f"read topic {', '.join(topics)} in group {cluster.scorers_group}"
        self._consumer: Any = None
        self._held: list[Partition] = []
        self._positions: Offsets = {}
        self._done: Offsets = {}
        self._must_seek = False

    def poll(self, limit: int, timeout: float) -> list[Record]:
        try:
            with _translate_errors(self._doing):
                self._consumer = self._consumer or self._join()
                if replaced := self._cluster.replaced(self._ids):
                    # If the client missed the deletion, it has read on at the old topic's offsets.
                    held = [place for place in self._positions if place[0] in replaced]
                    self._positions |= self._cluster.starts(held)
                    self._must_seek = True
                if self._must_seek:
                    self._seek(timeout)
                # `consume` would wait for a full batch.
                first = self._consumer.poll(timeout)
                messages = [] if first is None else [first, *self._consumer.consume(limit - 1, 0)]
                # After a rebalance among them, some may be of the assignment before.
                return [] if self._must_seek else self._records(messages)
        except BaseException:
            # Whatever was taken and is not returned must be delivered again.
            self.close()
            raise

    def commit(self) -> None:
        if self._positions and self._positions != self._done:
            self._done = dict(self._positions)
            try:
                self._consumer.commit(offsets=_list(self._done), asynchronous=True)
            except KafkaException as error:
                logger.info("A commit was lost, so some documents may be scored twice: %s", error)

    def rewind(self) -> None:
        self._positions, self._done, self._ids, self._must_seek = {}, {}, {}, True

    def positions(self) -> Offsets:
        return dict(self._positions)

    def close(self) -> None:
        if self._consumer:
            with suppress(KafkaException):
                self._consumer.close()
        self._consumer = None
        self._revoked(None, [])

    def _join(self) -> Any:
        settings = self._cluster.settings
        session = int(1000 * settings.kafka.session_seconds)
        options = {
            "group.id": self._cluster.scorers_group,
            "enable.auto.commit": False,
            "auto.offset.reset": "error",
            "isolation.level": "read_committed",
            # It is the one sign that transaction markers have been passed.
            "enable.partition.eof": True,
            "check.crcs": True,
            "session.timeout.ms": session,
            "heartbeat.interval.ms": session // 5,
            # A join waits for minutes on a frozen coordinator, unless a query finds its successor.
            "coordinator.query.interval.ms": request_ms(settings),
            "max.poll.interval.ms": max(session, int(1000 * settings.scorer.stall_seconds)),
            "fetch.max.bytes": FETCH_BYTES,
            "queued.max.messages.kbytes": 4 * FETCH_BYTES // 1000,
            # By default a full queue stops fetching for a second, long after it is empty.
            "fetch.queue.backoff.ms": 10,
        }
        consumer = _make_client(confluent_kafka.Consumer, settings, options)
        consumer.subscribe(self._topics, on_assign=self._assigned, on_revoke=self._revoked)
        return consumer

    def _assigned(self, consumer: Any, partitions: list[Any]) -> None:
        consumer.assign([])
        self.membership = consumer.consumer_group_metadata()
        self._held = [(each.topic, each.partition) for each in partitions]
        self.rewind()

    def _revoked(self, _: Any, __: list[Any]) -> None:
        self._held = []
        self.rewind()

    def _seek(self, timeout: float) -> None:
        """Each starts at a known offset, so that one that expires can be told and counted."""
        if self._held and not self._positions:
            try:
                held = [TopicPartition(*place) for place in self._held]
                committed = self._consumer.committed(held, max(1, timeout))
            except KafkaException as error:
                if error.args[0].code() not in _NOT_YET:
                    raise
                return
            if failed := [p.error for p in committed if p.error]:
                if failed[0].code() not in _NOT_YET:
                    raise KafkaException(failed[0])
                return
            known = {(p.topic, p.partition): p.offset for p in committed if p.offset >= 0}
            self._positions = known | self._first_offsets(set(self._held) - known.keys())
        if self._positions:
            self._ids = self._cluster.topic_ids(self._topics)
            # A partition that has lost its offset is stopped, and cannot `seek`.
            self._consumer.assign(_list(self._positions))
        self._must_seek = False

    def _records(self, messages: list[Any]) -> list[Record]:
        records = []
        for m in messages:
            if error := m.error():
                self._handle(m, error)
                continue
            try:
                headers = _headers_of(m)
            except (SystemError, UnicodeDecodeError):
                headers = None  # One name that is not UTF-8 makes them all unreadable.
            record = Record(
                m.topic(),
                m.partition(),
                m.offset(),
                m.timestamp()[1],
                m.key(),
                m.value(),
                _plain(headers) if headers else (),
            )
            self._positions[record[:2]] = record.offset + 1
            records.append(record)
        return self._cluster.visible(records)

    def _handle(self, message: Any, error: KafkaError) -> None:
        place = (message.topic(), message.partition())
        if error.code() == KafkaError._PARTITION_EOF:
            if place in self._positions:
                self._positions[place] = message.offset()
        elif error.code() == KafkaError._AUTO_OFFSET_RESET and place in self._positions:
            wanted = self._positions[place]
            self._positions[place] = self._cluster.reset_offset(place, wanted, required=True)
            self._must_seek = True
        else:
            raise KafkaException(error)


def _make_client(kind: Any, settings: Settings, options: dict[str, Any]) -> Any:
    kafka = settings.kafka
    shared = {
        "bootstrap.servers": settings.brokers,
        "client.id": settings.application_id,
        "allow.auto.create.topics": False,
        "reconnect.backoff.max.ms": 1000,
        "socket.timeout.ms": request_ms(settings),
        "socket.connection.setup.timeout.ms": request_ms(settings),
        "topic.metadata.refresh.interval.ms": int(1000 * kafka.refresh_seconds),
        "socket.nagle.disable": True,
        "enable.metrics.push": False,
        # It would write each failed reconnection straight to standard error.
        "log_level": 0,
        **confluent_security(kafka),
    }
    try:
        return kind(shared | options | kafka.confluent_properties)
    except KafkaException as error:
        if error.args[0].code() != KafkaError._INVALID_ARG:
            raise _explain(error.args[0], "connect") from error
        detail = f"confluent-kafka refuses its settings: {error.args[0].str()}"
        raise BadSettings("bad_setting", detail) from None


def _list(offsets: Offsets) -> list[Any]:
    return [TopicPartition(*place, offset) for place, offset in offsets.items()]


def _plain(headers: list[tuple[str, bytes | None]]) -> Headers:
    return [(name, value or b"") for name, value in headers]


@contextmanager
def _translate_errors(doing: str) -> Iterator[None]:
    try:
        yield
    except KafkaException as error:
        raise _explain(error.args[0], doing) from error
    except SystemError as error:
        # After a fatal error the client still runs delivery callbacks, with its exception pending.
        cause = error.__cause__
        while isinstance(cause, SystemError):
            cause = cause.__cause__
        raise Unavailable("broker_unavailable", f"Cannot {doing}: {cause}") from error


def _explain(error: KafkaError, doing: str) -> StreamerError:
    """Positive codes are the broker's own, and mean the same in both clients."""
    if error.code() > 0:
        return explain(errors.for_code(error.code())(error.str()), doing)
    return Unavailable("broker_unavailable", f"Cannot {doing}: {error.str()}")
