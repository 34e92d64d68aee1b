"""Erasure on Kafka, which cannot remove one record: it is hidden, and the topic's clean-up is
given a deadline.
"""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from typing import Any
from uuid import uuid4

from kafka import TopicPartition, errors
from kafka.admin import ConfigResource

from streamer.log.kafka.cluster import Cluster
from streamer.log.kafka.notes import Notes
from streamer.log.kafka.topics import COMPACTION_DEADLINE_MS
from streamer.values.label import Source
from streamer.values.records import Offsets

KIND = "erased"
ROLL_SECONDS = 3600
"""How often a daemon writes to its compacted topics. Only a write closes a segment, and only
closed segments are compacted."""
_OFFSETS_PER_NOTE = 10_000
_LAG = "max.compaction.lag.ms"
_NEVER = 2**63 - 1


def hide(cluster: Cluster, notes: Notes, sources: Collection[Source]) -> None:
    """A note holds offsets, and nothing of what the records said."""
    by_partition = defaultdict(list)
    for topic, partition, offset in sorted(sources):
        by_partition[topic, partition].append(offset)
    ids = cluster.topic_ids({topic for topic, _ in by_partition})
    values = {
        uuid4().hex: [topic, ids[topic], partition, offsets[at : at + _OFFSETS_PER_NOTE]]
        for (topic, partition), offsets in by_partition.items()
        for at in range(0, len(offsets), _OFFSETS_PER_NOTE)
    }
    notes.write(KIND, values)
    read_hidden(cluster, notes, wait=True)


def read_hidden(cluster: Cluster, notes: Notes, wait: bool) -> None:
    """Tell this process's readers what to leave out."""
    for name, (topic, id, partition, offsets) in notes.read(KIND, wait).items():
        if name not in cluster.erasures:
            cluster.hidden.update((id, topic, partition, offset) for offset in offsets)
            cluster.erasures.add(name)


def clear_own_topics(cluster: Cluster, done: Offsets) -> None:
    """As far as this user's rights go. `seconds_kept` then tells what was achieved."""
    late = [
        ConfigResource("topic", topic, {_LAG: str(COMPACTION_DEADLINE_MS)})
        for topic in cluster.compacted
        if int(cluster.configuration(topic).get(_LAG, _NEVER)) > COMPACTION_DEADLINE_MS
    ]
    below = {TopicPartition(*place): offset for place, offset in done.items()}

    def clear(admin: Any) -> None:
        if late:
            with suppress(errors.AuthorizationError, ValueError):
                admin.alter_configs(late)
        with suppress(errors.AuthorizationError, errors.PolicyViolationError):
            admin.delete_records(below)

    cluster.ask("clear the daemon's own topics", clear)


def seconds_kept(cluster: Cluster, topic: str) -> float | None:
    """A record goes with its segment, which may stay open for `segment.ms`."""
    configuration = cluster.configuration(topic)
    policy, bounds = configuration.get("cleanup.policy", ""), []
    if "delete" in policy and (retention := int(configuration["retention.ms"])) >= 0:
        bounds.append((retention + int(configuration.get("segment.ms", 0))) / 1000)
    if topic in cluster.compacted:
        lag = int(configuration.get(_LAG, _NEVER))
        # A deletion's key is an id, and stays for `delete.retention.ms` after the compaction.
        keys = int(configuration.get("delete.retention.ms", 0))
        bounds += [(2 * lag + keys) / 1000 + 2 * ROLL_SECONDS] if lag < _NEVER else []
    return min(bounds, default=None)
