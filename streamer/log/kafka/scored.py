"""A lasting copy of the scorers' offsets.

Kafka forgets those of a group that has been empty for a week. Without the copy, all that the feed
still holds would be scored and routed again.
"""

from collections.abc import Collection

from streamer.log.kafka.cluster import Cluster
from streamer.log.kafka.notes import Notes
from streamer.values.records import Offsets, Partition

KIND = "scored"


class ScoredOffsets:
    def __init__(self, cluster: Cluster, notes: Notes) -> None:
        self._cluster = cluster
        self._notes = notes
        self._saved: dict[str, int] = {}

    def committed(self, topics: Collection[str]) -> Offsets:
        """Those that the group still has."""
        group = self._cluster.scorers_group
        found = self._cluster.ask(
            f"use group {group}", lambda admin: admin.list_group_offsets(group)
        )
        offsets = {(topic, n): entry.offset for (topic, n), entry in found[group].items()}
        return {place: at for place, at in offsets.items() if place[0] in topics and at >= 0}

    def as_notes(self) -> dict[str, int]:
        committed = self.committed(self._cluster.settings.topics.feeds)
        return {name: committed[place] for place, name in self._names(committed).items()}

    def save(self) -> None:
        offsets = self.as_notes()
        self._notes.write(KIND, dict(offsets.items() - self._saved.items()))
        self._saved = offsets

    def saved(self, partitions: Collection[Partition]) -> Offsets:
        if not (partitions and self._cluster.describe([self._cluster.settings.models_topic])):
            return {}
        notes = self._notes.read(KIND)
        return {p: notes[name] for p, name in self._names(partitions).items() if name in notes}

    def first_offsets(self, partitions: Collection[Partition]) -> Offsets:
        """Where to begin in partitions for which the group has no offset."""
        return self._cluster.starts(partitions) | self.saved(partitions)

    def _names(self, partitions: Collection[Partition]) -> dict[Partition, str]:
        """With the topic's id, since an offset means nothing in a topic that was made anew."""
        ids = self._cluster.topic_ids({topic for topic, _ in partitions})
        return {(topic, n): f"{topic}/{ids[topic]}/{n}" for topic, n in partitions}
