"""The log interface on a Kafka cluster."""

import logging
import threading
import time
import uuid
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import closing
from importlib.util import find_spec
from typing import Any

from kafka import errors

from streamer.errors import BadSettings, StreamerError
from streamer.log.kafka import erasure, scored
from streamer.log.kafka.claims import create_and_claim
from streamer.log.kafka.clients import quiet_library
from streamer.log.kafka.cluster import Cluster
from streamer.log.kafka.election import KafkaLeaderElection
from streamer.log.kafka.notes import Notes
from streamer.log.kafka.patches import committable
from streamer.log.kafka.reading import KafkaReader, PythonConsumer, RandomAccessReader
from streamer.log.kafka.replication import add_copies, await_brokers
from streamer.log.kafka.subscription import AtLeastOnce, ExactlyOnce, GroupConsumer
from streamer.log.kafka.topics import check_configuration, check_rights, create_missing
from streamer.log.kafka.writing import KafkaWriter, Producer, PythonProducer
from streamer.settings import Settings
from streamer.values.label import Source
from streamer.values.records import Offsets, Partition, Record, Topic

logger = logging.getLogger(__name__)

_SAVE_SECONDS = 10
_CLOSE_SECONDS = 2


class KafkaLog:
    def __init__(self, settings: Settings) -> None:
        quiet_library()
        self._settings = settings
        self._cluster = Cluster(settings)
        self._random_access = RandomAccessReader(self._cluster)
        self._notes = Notes(self._cluster, [settings.models_topic])
        self._scored = scored.ScoredOffsets(self._cluster, self._notes)
        self._save_due: float | None = None
        """When to copy the scorers' offsets next, once this process is one of them."""
        self._roll_due = time.monotonic() + erasure.ROLL_SECONDS
        self._knows_erasures = False
        self._own_topics = {
            *self._cluster.compacted,
            settings.commands_topic,
            settings.replies_topic,
        }

    def prepare(self, topics: Sequence[Topic]) -> None:
        _scorer_clients(self._settings)
        check_configuration(self._cluster, topics)
        await_brokers(self._cluster)
        create_and_claim(self._cluster, self._notes, topics)
        check_rights(self._cluster, topics)
        check_scorer_client(self._cluster)
        add_copies(self._cluster, topics)

    def ensure(self, topic: Topic) -> None:
        create_missing(self._cluster, [topic])

    def record_limit(self, topic: str) -> int:
        return self._cluster.record_limit(topic)

    def topic_ids(self, topics: Collection[str]) -> dict[str, str]:
        return self._cluster.topic_ids(topics)

    def starts(self, topics: Collection[str]) -> Offsets:
        return self._cluster.starts(self._cluster.partitions(topics))

    def ends(self, topics: Collection[str]) -> Offsets:
        return self._cluster.ends(topics)

    def offsets_at(self, topics: Collection[str], timestamp: int) -> Offsets:
        return self._cluster.offsets_at(topics, timestamp)

    def writer(self) -> KafkaWriter:
        return KafkaWriter(self._cluster, PythonProducer)

    def scorer_writer(self) -> KafkaWriter:
        """A writer on the client that `kafka.scorer_client` names."""
        return KafkaWriter(self._cluster, _scorer_clients(self._settings)[1])

    def reader(self, topics: Collection[str], start: Mapping[Partition, int]) -> KafkaReader:
        if not self._own_topics.issuperset(topics):
            self._read_erasures()
        return KafkaReader(self._cluster, topics, start)

    def read_at(self, partition: Partition, offset: int, limit: int) -> list[Record]:
        if not self._knows_erasures:
            self._read_erasures()
        return self._random_access.read_at(partition, offset, limit)

    def subscribe(self, *topics: str) -> AtLeastOnce | ExactlyOnce:
        self._cluster.partitions(topics)
        self._read_erasures()
        if self._settings.kafka.start == "latest":
            for topic in topics:
                self._skip_backlog(topic)
        kind, producer = _scorer_clients(self._settings)
        consumer, self._save_due = kind(self._cluster, topics, self._scored.first_offsets), 0
        if self._settings.kafka.exactly_once:
            return ExactlyOnce(consumer, self._cluster, producer)
        return AtLeastOnce(consumer, self.scorer_writer())

    def committed(self, topics: Collection[str]) -> Offsets:
        return self._scored.committed(topics)

    def leader_election(self) -> KafkaLeaderElection:
        return KafkaLeaderElection(self._cluster)

    def has_learner(self) -> bool:
        return bool(self._cluster.members(self._cluster.learner_group))

    def erase(self, sources: Collection[Source]) -> None:
        erasure.hide(self._cluster, self._notes, sources)

    def erasures(self) -> int:
        self._read_erasures()
        return len(self._cluster.erasures)

    def purge(self, done: Offsets) -> None:
        erasure.clear_own_topics(self._cluster, done)

    def seconds_kept(self, topic: str) -> float | None:
        return erasure.seconds_kept(self._cluster, topic)

    def chosen_retention(self, topic: str) -> float | None:
        retention = int(self._cluster.configuration(topic, "modified").get("retention.ms", -1))
        return retention / 1000 if retention >= 0 else None

    def export_notes(self) -> dict[str, Any]:
        notes = {kind: self._notes.read(kind) for kind in (erasure.KIND, scored.KIND)}
        notes[scored.KIND] |= self._scored.as_notes()
        return notes

    def import_notes(self, notes: dict[str, Any]) -> None:
        for kind, values in notes.items():
            self._notes.write(kind, values)

    def maintain(self) -> None:
        erasure.read_hidden(self._cluster, self._notes, wait=False)
        if self._settings.role != "scorer" and time.monotonic() >= self._roll_due:
            for topic in self._cluster.compacted:
                Notes(self._cluster, [topic]).write("clock", {"": time.time()})
            self._roll_due = time.monotonic() + erasure.ROLL_SECONDS
        if self._save_due is not None and time.monotonic() >= self._save_due:
            self._save_due = time.monotonic() + _SAVE_SECONDS
            self._save_offsets()

    def expired(self) -> Mapping[str, int]:
        return self._cluster.expired.counts()

    def close(self) -> None:
        if self._save_due is not None:
            self._save_due = None
            # In a thread that can be left behind, so that an outage does not hold up the exit.
            saving = threading.Thread(target=self._save_offsets, name="offsets", daemon=True)
            saving.start()
            saving.join(_CLOSE_SECONDS)
            if saving.is_alive():
                return
        self._random_access.close()
        self._notes.close()
        self._cluster.close()

    def _read_erasures(self) -> None:
        if self._cluster.describe([self._settings.models_topic]):
            erasure.read_hidden(self._cluster, self._notes, wait=True)
        self._knows_erasures = True

    def _save_offsets(self) -> None:
        try:
            self._scored.save()
        except StreamerError as error:
            logger.info("The scorers' offsets are not copied for now. %s", error)

    def _skip_backlog(self, topic: str) -> None:
        """Give a new group its offsets now. Left to the clients, `latest` would also skip what
        comes before a member's first commit, and the start of every partition added later.
        """
        group = self._cluster.scorers_group
        ends = self.ends([topic])
        if self._scored.saved(ends):
            return
        offsets = committable(ends)

        def commit_if_new(admin: Any) -> None:
            if offsets.keys().isdisjoint(admin.list_group_offsets(group)[group]):
                # A group that has members refuses this, and has begun already.
                for outcome in admin.alter_group_offsets(group, offsets).values():
                    if outcome not in (errors.NoError, errors.UnknownMemberIdError):
                        raise outcome()

        self._cluster.ask(f"commit in group {group}", commit_if_new)


def check_scorer_client(cluster: Cluster) -> None:
    """Make its producer, which tries its properties and the right to transactions."""
    settings = cluster.settings
    _, kind = _scorer_clients(settings)
    if settings.kafka.exactly_once and settings.role != "learner":
        with closing(kind(cluster, f"{cluster.scorers_group}.{uuid.uuid4().hex}")) as producer:
            producer.fence()
    elif settings.kafka.properties or settings.kafka.confluent_properties:
        kind(cluster).close()


def _scorer_clients(
    settings: Settings,
) -> tuple[Callable[..., GroupConsumer], Callable[..., Producer]]:
    if settings.kafka.scorer_client == "kafka-python":
        return PythonConsumer, PythonProducer
    if find_spec("confluent_kafka") is None:
        raise BadSettings(
            "bad_setting",
            "kafka.scorer_client is confluent-kafka, which is not installed. Install streamer "
            "with its extra: streamer[confluent].",
        )
    from streamer.log.kafka.confluent import ConfluentConsumer, ConfluentProducer

    return ConfluentConsumer, ConfluentProducer
