"""Admin requests to the cluster, over one shared connection."""

import logging
import threading
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from typing import Any, TypeVar

from kafka import KafkaAdminClient, TopicPartition, errors
from kafka.admin import ConfigResource
from kafka.protocol.consumer import OffsetSpec

from streamer.errors import BadSettings, StreamerError, Unavailable
from streamer.log.errors import ExpiredRecords, missing_topic
from streamer.log.kafka.clients import explain, make_client, missing_right
from streamer.log.kafka.patches import StalledBrokers
from streamer.log.kafka.probe import probe
from streamer.settings import Settings
from streamer.values.records import Offsets, Partition, Record

logger = logging.getLogger(__name__)
T = TypeVar("T")

_DEFAULT_LIMIT = 1_048_588
"""Kafka's own default, for a user who may not read a topic's configuration."""
LARGEST_BATCH = 64_000_000
_FRAMING = 512
"""Room for the header of a batch, and for the lengths of a record's fields."""
_STALE = errors.UnknownBrokerIdError
"""A partition without a leader names the broker -1."""
_COMMITTED = ("PrepareCommit", "CompleteCommit")
_UNSUPPORTED = (KeyError, errors.UnsupportedVersionError)


class Cluster:
    """Safe to share between threads. It connects on first use, and again after any fault."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.expired = ExpiredRecords()
        self.scorers_group = f"{settings.application_id}.scorers"
        self.learner_group = f"{settings.application_id}.learner"
        """Also the learner's transactional id."""
        self.compacted = [topic.name for topic in settings.all_topics() if topic.kind == "state"]
        self.stalled = StalledBrokers()
        self._admin: Any = None
        self._metadata: Any = None
        self._has_connected = False
        self._lock = threading.Lock()
        self._partitions: dict[str, tuple[float, int]] = {}
        self.known_ids: dict[str, str] = {}
        """The id that each topic had when it was last seen. Before Kafka 2.8 it never changes."""
        self.hidden: set[tuple[str, str, int, int]] = set()
        """The topic's id, the topic, partition and offset of each erased record."""
        self.erasures: set[str] = set()
        """The names of the notes that those came from."""
        self._limits: dict[str, int] = {}

    def ask(self, doing: str, request: Callable[[Any], T]) -> T:
        """Call the admin client, with retries. It fails at once if no broker can be reached."""
        timeout = self.settings.kafka.timeout_seconds
        deadline = time.monotonic() + timeout
        if not self._lock.acquire(timeout=timeout):
            raise Unavailable("broker_unavailable", f"Cannot {doing}: the cluster does not answer.")
        try:
            while True:
                try:
                    self._admin = self._admin or self._connect()
                    return request(self._admin)
                except errors.AuthorizationError as error:
                    raise explain(error, doing) from error
                except errors.KafkaError as error:
                    # The client never forgets a coordinator that has moved, or a failed login.
                    self._disconnect()
                    if (
                        not (error.retriable or isinstance(error, _STALE))
                        or time.monotonic() > deadline
                    ):
                        raise explain(error, doing) from error
                time.sleep(0.1)
        finally:
            self._lock.release()

    def brokers(self) -> list[int]:
        """The live ones, from the metadata, since `describe_cluster` fails before Kafka 3.7."""
        found = self.ask("list the brokers", lambda _: self._metadata.brokers())
        return sorted(broker.node_id for broker in found)

    def describe(self, topics: Collection[str]) -> dict[str, dict[str, Any]]:
        """The metadata of those that exist."""
        found = self.ask("look up topics", lambda admin: admin.describe_topics(list(topics)))
        denied = errors.TopicAuthorizationFailedError.errno
        if hidden := sorted(topic["name"] for topic in found if topic["error_code"] == denied):
            raise missing_right(f"see topic {', '.join(hidden)}")
        # A cluster that is starting has topics without leaders, which are not missing.
        for topic in found:
            if topic["error_code"] == errors.LeaderNotAvailableError.errno:
                raise Unavailable("broker_unavailable", f"Topic {topic['name']} has no leader yet.")
        return {topic["name"]: topic for topic in found if topic["partitions"]}

    def partition_count(self, topic: str) -> int:
        asked, count = self._partitions.get(topic, (float("-inf"), 0))
        is_old = time.monotonic() - asked > self.settings.kafka.refresh_seconds
        # An old count serves while another thread's request waits for a broker.
        if not count or (is_old and not self._lock.locked()):
            self.topic_ids([topic])
        return self._partitions[topic][1]

    def topic_ids(self, topics: Collection[str]) -> dict[str, str]:
        found = self.describe(topics) if topics else {}
        for topic in topics:
            if topic not in found:
                raise self._missing(topic)
            self._partitions[topic] = time.monotonic(), len(found[topic]["partitions"])
            self.known_ids[topic] = str(found[topic].get("topic_id"))
        return {topic: self.known_ids[topic] for topic in topics}

    def replaced(self, ids: Mapping[str, str]) -> list[str]:
        """The topics that have been seen with another id than this one."""
        return [topic for topic, id in ids.items() if self.known_ids[topic] != id]

    def visible(self, records: list[Record]) -> list[Record]:
        if not self.hidden:
            return records
        return [r for r in records if (self.known_ids[r.topic], *r[:3]) not in self.hidden]

    def partitions(self, topics: Collection[str]) -> list[Partition]:
        return [(topic, n) for topic in topics for n in range(self.partition_count(topic))]

    def starts(self, partitions: Collection[Partition]) -> Offsets:
        return self._offsets(partitions, OffsetSpec.EARLIEST, "read_uncommitted")

    def ends(self, topics: Collection[str]) -> Offsets:
        """A commit returns before its markers are written, so what streamer writes ends at the
        high-water mark. Inputs end before any open transaction, which may be anyone's and long.
        """
        inputs = {t.name for t in self.settings.all_topics() if t.kind == "input"} & set(topics)
        own = self.partitions([topic for topic in topics if topic not in inputs])
        return {
            **self.readable_ends(inputs),
            **self._offsets(own, OffsetSpec.LATEST, "read_uncommitted"),
        }

    def readable_ends(self, topics: Collection[str]) -> Offsets:
        """Before any open transaction."""
        return self._offsets(self.partitions(topics), OffsetSpec.LATEST, "read_committed")

    def offsets_at(self, topics: Collection[str], timestamp: int) -> Offsets:
        # The ends come first, so that a record written in between is not skipped.
        ends = self.ends(topics)
        found = self._offsets(ends, max(0, timestamp), "read_committed")
        return ends | {partition: offset for partition, offset in found.items() if offset >= 0}

    def configuration(self, topic: str, which: str = "all") -> dict[str, str]:
        """Empty for a user who may not read it. `modified` leaves out Kafka's own defaults."""
        found = self.ask(
            f"read the configuration of {topic}",
            lambda admin: admin.describe_configs(
                [ConfigResource("topic", topic)], config_filter=which
            ),
        )
        return {name: entry["value"] for name, entry in found["topic"][topic].items()}

    def record_limit(self, topic: str) -> int:
        if topic not in self._limits:
            self.partition_count(topic)
            limit = int(self.configuration(topic).get("max.message.bytes", _DEFAULT_LIMIT))
            self._limits[topic] = min(limit, LARGEST_BATCH) - _FRAMING
        return self._limits[topic]

    def members(self, group: str) -> list[str]:
        def members(admin: Any) -> list[str]:
            found = admin.describe_groups([group])[group]
            if found["error"] and "GroupIdNotFound" not in found["error"]:
                raise errors.CoordinatorNotAvailableError(found["error"])
            return [member["member_id"] for member in found["members"]]

        return self.ask(f"look at group {group}", members)

    def learner_has_committed(self) -> bool:
        """Whether the last transaction of any learner is known to have ended in a commit.

        Brokers before Kafka 3.0, and some that imitate Kafka, have no DescribeTransactions.
        """
        name = self.learner_group

        def has_committed(admin: Any) -> bool:
            with suppress(errors.TransactionalIdNotFoundError, *_UNSUPPORTED):
                return bool(admin.describe_transactions([name])[name].state.value in _COMMITTED)
            return False

        return self.ask(f"use transactional id {name}", has_committed)

    def open_transactions(self) -> list[Partition]:
        """The partitions that the learner writes in which some transaction is open."""
        settings = self.settings
        own = [settings.state_topic, settings.models_topic, settings.replies_topic]
        partitions = self.partitions(self.describe([*own, settings.topics.dead_letters]))
        written = self._offsets(partitions, OffsetSpec.LATEST, "read_uncommitted")
        stable = self._offsets(partitions, OffsetSpec.LATEST, "read_committed")
        return [partition for partition in partitions if stable[partition] < written[partition]]

    def reset_offset(self, partition: Partition, wanted: int, *, required: bool) -> int:
        """Where to go on from an offset that the partition does not hold. It is logged."""
        first = self.starts([partition])[partition]
        if wanted < first:
            self.expired.report(*partition, wanted, first, required=required)
        else:
            logger.error(
                "Offset %d lies beyond the end of %s partition %d: the topic was replaced, or has "
                "lost records. Reading starts again at %d.",
                *(wanted, *partition, first),
            )
        return first

    def close(self) -> None:
        with self._lock:
            self._disconnect()

    def _missing(self, topic: str) -> StreamerError:
        """One that was in use may be about to be made again. Lost state does not come back."""
        is_state = topic in (self.settings.state_topic, self.settings.models_topic)
        if is_state or topic not in self.known_ids:
            return missing_topic(topic)
        detail = f"Topic {topic} has been deleted. Create it again, or restart streamer."
        return Unavailable("topic_deleted", detail)

    def _offsets(self, partitions: Collection[Partition], which: Any, isolation: str) -> Offsets:
        if not partitions:
            return {}
        wanted = {TopicPartition(*partition): which for partition in partitions}
        found = self.ask(
            f"look up offsets of {', '.join(sorted({topic for topic, _ in partitions}))}",
            lambda admin: admin.list_partition_offsets(wanted, isolation_level=isolation),
        )
        return {(topic, n): entry.offset for (topic, n), entry in found.items()}

    def _connect(self) -> Any:
        try:
            for address in probe(self.settings):
                self.stalled.add(address)
        except BadSettings as error:
            # These settings have worked, so a broker is starting or a secret is being replaced.
            if self._has_connected:
                raise Unavailable(error.reason, error.detail) from None
            raise
        admin, self._metadata = make_client(KafkaAdminClient, self.settings, self.stalled)
        self._has_connected = True
        return admin

    def _disconnect(self) -> None:
        if self._admin:
            self._admin.close()
        self._admin = None
