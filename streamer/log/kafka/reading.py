"""Readers and subscriptions on kafka-python.

Each fetch is taken from the consumer whole and handed out from here. Left with part of one, the
consumer fetches the other partitions meanwhile, and if those are idle the busy one waits for them.
A consumer that has met an error is dropped, and the next poll makes another.
"""

import logging
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from kafka import ConsumerRebalanceListener, KafkaConsumer, TopicPartition, errors
from kafka.structs import MemberState

from streamer.errors import Unavailable
from streamer.log.kafka.clients import explain, make_client, stall_seconds
from streamer.log.kafka.cluster import Cluster
from streamer.log.kafka.patches import committable, forget_positions, patch_consumer, set_fetch_wait
from streamer.values.records import Offsets, Partition, Record

logger = logging.getLogger(__name__)

FirstOffsets = Callable[[Collection[Partition]], Offsets]
"""Where to begin in partitions for which the group has no offset."""

NOTE_PREFIX = b'["log",'
FETCH_BYTES = 4_000_000
_CLOSE_MS = 2000
_FETCH_WAIT_MS = 2000
"""A fetch returns as soon as there is a record, so a long wait only saves idle work."""
_PAUSED_FETCH_WAIT_MS = 100
_POLL_SECONDS = 0.5


def make_consumer(
    cluster: Cluster,
    topics: Collection[str],
    group: str | None = None,
    listener: Any = None,
    **options: Any,
) -> Any:
    """It has its topics' metadata, without which a group's first member would assign nothing."""
    wanted = cluster.partitions(topics)
    kafka = cluster.settings.kafka
    session = int(1000 * kafka.session_seconds)
    # A longer wait would look like a stalled broker.
    wait = min(_FETCH_WAIT_MS, int(750 * stall_seconds(cluster.settings)))
    options.setdefault("fetch_max_wait_ms", wait)
    consumer, metadata = make_client(
        KafkaConsumer,
        cluster.settings,
        cluster.stalled,
        group_id=group,
        enable_auto_commit=False,
        auto_offset_reset="none",
        isolation_level="read_committed",
        fetch_max_bytes=FETCH_BYTES,
        session_timeout_ms=session,
        heartbeat_interval_ms=session // 5,
        max_poll_interval_ms=max(session, int(1000 * cluster.settings.scorer.stall_seconds)),
        metrics_enabled=False,
        **options,
    )
    patch_consumer(consumer)
    if group:
        # Before the metadata comes, or the group would take its arrival for a change of topic.
        consumer.subscribe(list(topics), listener=listener)
    else:
        metadata.set_topics(topics)
    deadline = time.monotonic() + kafka.timeout_seconds
    while any(n not in (metadata.partitions_for_topic(topic) or ()) for topic, n in wanted):
        if time.monotonic() > deadline:
            close_consumer(consumer)
            raise errors.KafkaTimeoutError("the brokers do not list the topic")
        metadata.request_update()
        time.sleep(0.004)
    return consumer


def is_stable(consumer: Any) -> bool:
    """Until it is, poll back to back: a join that completes between two polls is thrown away."""
    return bool(consumer.group_metadata().state == MemberState.STABLE)


def close_consumer(consumer: Any) -> None:
    consumer.close(autocommit=False, timeout_ms=_CLOSE_MS)


class _BufferedConsumer:
    """What has been fetched and not handed out, and the offsets on either side of it."""

    def __init__(
        self, cluster: Cluster, topics: Collection[str], required: Collection[str]
    ) -> None:
        self._cluster = cluster
        self._topics = list(topics)
        self._required = required
        self._first_offsets: FirstOffsets = cluster.starts
        self._consumer: Any = None
        self._buffered: dict[Partition, list[Record]] = {}
        self._fetched: Offsets = {}
        self._ids: dict[str, str] = {}
        """Of the topics in which those offsets hold."""

    def positions(self) -> Offsets:
        return self._fetched | {place: run[0].offset for place, run in self._buffered.items()}

    def close(self) -> None:
        if self._consumer:
            close_consumer(self._consumer)
        self._consumer = None

    def _take(self, limit: int, only: Collection[str] | None = None) -> list[Record]:
        records: list[Record] = []
        for place in [place for place in self._buffered if only is None or place[0] in only]:
            # What is left goes to the back, so that the partitions alternate.
            run, room = self._buffered.pop(place), limit - len(records)
            records += run[:room]
            if len(run) > room:
                self._buffered[place] = run[room:]
            if len(records) == limit:
                break
        return records

    def _fetch(self, timeout: float) -> None:
        consumer = self._consumer
        try:
            batches = consumer.poll(1000 * max(0, timeout), max_records=sys.maxsize)
        except errors.NoOffsetForPartitionError as error:
            return self._seek(self._first_offsets(error.args[0]))
        except errors.OffsetOutOfRangeError as error:
            ((place, wanted),) = error.args[0].items()
            required = place.topic in self._required
            return self._seek({place: self._cluster.reset_offset(place, wanted, required=required)})
        except errors.LogTruncationError as error:
            logger.error("The cluster has lost records that were already read: %s", error)
            ends = error.divergent_offsets
            starts = self._cluster.starts(ends)
            return self._seek({p: end.offset if end else starts[p] for p, end in ends.items()})
        for (topic, n), batch in batches.items():
            self._buffered.setdefault((topic, n), []).extend(batch)
            self._fetched[topic, n] = batch[-1].offset + 1
        # Transaction markers move a position without any record. Asking for one is slow.
        for place in consumer.assignment():
            if self._fetched.get(place, -1) < (consumer.highwater(place) or 0):
                with suppress(errors.NoOffsetForPartitionError):
                    if (position := consumer.position(place, timeout_ms=0)) is not None:
                        self._fetched[place.topic, place.partition] = position
        return None

    def _seek(self, offsets: Mapping[Partition, int]) -> None:
        for (topic, partition), offset in offsets.items():
            self._consumer.seek(TopicPartition(topic, partition), offset)
            self._fetched[topic, partition] = offset

    @contextmanager
    def _translate_errors(self, doing: str) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            _BufferedConsumer.close(self)
            if isinstance(error, errors.KafkaError):
                raise explain(error, doing) from error
            raise


class KafkaReader(_BufferedConsumer):
    def __init__(
        self,
        cluster: Cluster,
        topics: Collection[str],
        start: Mapping[Partition, int],
        notes: bool = False,
    ) -> None:
        """It reads either the log's own notes, or all else."""
        self._notes = notes
        settings = cluster.settings
        super().__init__(
            cluster, topics, required=(settings.topics.labels, settings.commands_topic)
        )
        self._has_state = any(topic in cluster.compacted for topic in topics)
        self._fetched = {p: start[p] for p in cluster.partitions(topics) if p in start}
        self._ids = {topic: cluster.known_ids[topic] for topic in topics}
        self._doing = f"read topic {', '.join(topics)}"
        self._add_partitions()

    def poll(self, limit: int, timeout: float, only: Collection[str] | None = None) -> list[Record]:
        deadline = time.monotonic() + timeout
        records = self._take(limit, only)
        with self._translate_errors(self._doing):
            while not records:
                self._assign()
                self._fetch(min(deadline - time.monotonic(), 10 * _POLL_SECONDS))
                records = self._take(limit, only)
                if time.monotonic() >= deadline:
                    break
        if self._notes or self._has_state:
            return [r for r in records if (r.key or b"").startswith(NOTE_PREFIX) == self._notes]
        return self._cluster.visible(records)

    def _add_partitions(self) -> bool:
        added = [p for p in self._cluster.partitions(self._topics) if p not in self._fetched]
        self._fetched |= self._cluster.starts(added)
        return bool(added)

    def _assign(self) -> None:
        if self._add_partitions():
            self.close()
        for topic in self._cluster.replaced(self._ids):
            raise Unavailable("topic_replaced", f"Topic {topic} was deleted and made again.")
        if self._consumer is None:
            self._consumer = make_consumer(self._cluster, self._topics)
            self._consumer.assign([TopicPartition(*place) for place in self._fetched])
            self._seek(dict(self._fetched))
        # A partition with buffered records is held back, and more of it must not pile up.
        consumer, held = self._consumer, {TopicPartition(*place) for place in self._buffered}
        if held != (paused := consumer.paused()):
            consumer.resume(*paused - held)
            consumer.pause(*held)
            usual = consumer.config["fetch_max_wait_ms"]
            set_fetch_wait(consumer, _PAUSED_FETCH_WAIT_MS if held else usual)


class PythonConsumer(_BufferedConsumer, ConsumerRebalanceListener):  # type: ignore[misc]
    """The group rebalances only inside `_fetch`, when all that was fetched has been handed out."""

    def __init__(self, cluster: Cluster, topics: Collection[str], first: FirstOffsets) -> None:
        super().__init__(cluster, topics, required=topics)
        self._first_offsets = first
        self.membership: Any = None
        self._doing = f"read topic {', '.join(topics)} in group {cluster.scorers_group}"
        self._done: Offsets = {}

    def poll(self, limit: int, timeout: float) -> list[Record]:
        if not self._buffered:
            with self._translate_errors(self._doing):
                if not self._consumer:
                    self._fetched, self._done = {}, {}
                    group = self._cluster.scorers_group
                    self._consumer = make_consumer(self._cluster, self._topics, group, self)
                self._fetch_as_member(timeout)
                self._restart_replaced_topics()
        return self._cluster.visible(self._take(limit))

    def commit(self) -> None:
        if self._consumer and (positions := self.positions()) != self._done:
            self._done = positions
            self._consumer.commit_async(committable(positions), self._committed)

    def rewind(self) -> None:
        self._buffered, self._fetched, self._done, self._ids = {}, {}, {}, {}
        if self._consumer:
            forget_positions(self._consumer)

    def close(self) -> None:
        if self._consumer and self._done:
            # The last commit may still be on its way.
            with suppress(errors.KafkaError):
                self._consumer.commit(committable(self._done), _CLOSE_MS)
        super().close()

    def on_partitions_assigned(self, assigned: Collection[Any]) -> None:
        # The client keeps its position in a partition that returns, though another member may
        # have read on in between.
        self.rewind()
        self.membership = self._consumer.group_metadata()

    def on_partitions_revoked(self, revoked: Collection[Any]) -> None:
        """Nothing is in hand."""

    def _fetch_as_member(self, timeout: float) -> None:
        """A join that completes between two polls is thrown away, so one is never left open."""
        kafka, consumer = self._cluster.settings.kafka, self._consumer
        deadline = time.monotonic() + kafka.session_seconds + kafka.timeout_seconds
        self._fetch(timeout)
        looked = time.monotonic()
        while not is_stable(consumer) and not self._buffered:
            if time.monotonic() > deadline:
                raise errors.KafkaTimeoutError("the group does not finish its rebalance")
            if time.monotonic() > looked + kafka.session_seconds / 2:
                self._cluster.ends(self._topics)  # Raises if the wait is for a broker that is down.
                looked = time.monotonic()
            self._fetch(_POLL_SECONDS)

    def _restart_replaced_topics(self) -> None:
        """If the client missed the deletion, it has read on at the old topic's offsets."""
        if replaced := self._cluster.replaced(self._ids):
            held = [place for place in self._fetched if place[0] in replaced]
            self._buffered = {p: run for p, run in self._buffered.items() if p not in held}
            self._seek(self._cluster.starts(held))
        if self._fetched and (replaced or not self._ids):
            self._ids = self._cluster.topic_ids(self._topics)

    def _committed(self, _: object, outcome: object) -> None:
        if isinstance(outcome, Exception):
            logger.info("A commit was lost, so some documents may be scored twice: %s", outcome)


class RandomAccessReader(_BufferedConsumer):
    """Small fetches at given offsets. Threads may share it."""

    def __init__(self, cluster: Cluster) -> None:
        super().__init__(cluster, [], required=[])
        self._lock = threading.Lock()

    def read_at(self, partition: Partition, offset: int, limit: int) -> list[Record]:
        cluster, place = self._cluster, TopicPartition(*partition)
        if offset < 0 or not 0 <= place.partition < cluster.partition_count(place.topic):
            return []
        deadline = time.monotonic() + cluster.settings.kafka.timeout_seconds
        with self._lock, self._translate_errors(f"read topic {place.topic}"):
            consumer = self._consumer = self._consumer or make_consumer(
                cluster, [place.topic], fetch_max_wait_ms=10, max_partition_fetch_bytes=65_536
            )
            consumer.assign([place])
            consumer.seek(place, offset)
            while time.monotonic() < deadline:
                try:
                    if records := consumer.poll(200, max_records=limit).get(place):
                        return cluster.visible(records)
                except errors.OffsetOutOfRangeError:
                    return []
                position = consumer.position(place, timeout_ms=0) or offset
                if position >= cluster.ends([place.topic])[partition]:
                    return []
        raise Unavailable("broker_unavailable", f"Cannot read topic {place.topic}: no answer.")
