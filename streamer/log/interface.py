"""What the daemon asks of a log.

Every call returns in bounded time. A transient fault raises `Unavailable`, and one that only an
operator can fix raises `BadSettings` or `BadState`. A `Log` and a plain `Writer` may be shared by
threads; everything else belongs to one thread. Records of open or aborted transactions are never
seen.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Protocol

from streamer.values.label import Source
from streamer.values.records import Message, Offsets, Partition, Record, Topic


class Writer(Protocol):
    def write(self, messages: Sequence[Message]) -> None:
        """Return once all are durable. After an error any of them may have been written.

        If one is over the record limit, `BadInput` is raised and none is written.
        """

    def close(self) -> None: ...


class Reader(Protocol):
    """Reads every partition of some topics, in no group. Partitions added later are picked up."""

    def poll(self, limit: int, timeout: float, only: Collection[str] | None = None) -> list[Record]:
        """Up to `limit` records, as soon as there are any. `only` holds back the other topics."""

    def positions(self) -> Offsets:
        """Where reading goes on. It passes transaction markers, so it reaches the end offsets."""

    def close(self) -> None: ...


class Subscription(Protocol):
    """One member's share of some topics."""

    def poll(self, limit: int, timeout: float) -> list[Record]: ...

    def publish(self, messages: Sequence[Message]) -> None:
        """Write the messages, and commit the offsets of all that was polled.

        The embedded log does both or neither, and so does Kafka with `kafka.exactly_once`.
        After an error, `rewind` or `close`.
        """

    def rewind(self) -> None:
        """Have all that was polled and not committed delivered again, here or to another member."""

    def positions(self) -> Offsets:
        """Where reading goes on, in the partitions that this member holds."""

    def close(self) -> None:
        """Leave the group. What was polled and not committed is delivered again."""


class TransactionalWriter(Protocol):
    """The active learner's only way to write."""

    def write(self, messages: Sequence[Message], consumed: Offsets) -> None:
        """Write all the messages or none. `consumed` lets retention free those inputs.

        Raises `Fenced` once a successor has opened its writer. After any error the outcome is
        unknown and this writer cannot be used again.
        """

    def close(self) -> None: ...


class LeaderElection(Protocol):
    """One process's part in electing the active learner."""

    def is_leader(self, timeout: float = 0) -> bool:
        """Whether this member leads, waiting up to `timeout` if not. Cheap; call it often."""

    def transactional_writer(self) -> TransactionalWriter:
        """Fence every predecessor. What is read afterwards holds all that they wrote."""

    def close(self) -> None: ...


class Log(Protocol):
    def prepare(self, topics: Sequence[Topic]) -> None:
        """Create the topics that are missing and check the others, or name what is wrong."""

    def ensure(self, topic: Topic) -> None:
        """Create the topic if it is missing. It needs none of a daemon's rights."""

    def record_limit(self, topic: str) -> int:
        """The most bytes of key, value and headers that one message may hold."""

    def topic_ids(self, topics: Collection[str]) -> dict[str, str]:
        """A topic that is deleted and made again gets another id, and its old offsets are void.

        A reader that notices this raises `Unavailable`.
        """

    def starts(self, topics: Collection[str]) -> Offsets:
        """The first offset still held in each partition."""

    def ends(self, topics: Collection[str]) -> Offsets:
        """Offsets beyond all that has been written. It asks the log, so it proves it reachable.

        A reader reaches them at once, or when a transaction that is under way has ended.
        """

    def offsets_at(self, topics: Collection[str], timestamp: int) -> Offsets:
        """Each partition's first record of that time (in milliseconds) or later, or else its end.

        Give them to `reader` to seek by time.
        """

    def writer(self) -> Writer: ...

    def reader(self, topics: Collection[str], start: Mapping[Partition, int]) -> Reader:
        """Partitions that `start` does not name are read from their first record."""

    def read_at(self, partition: Partition, offset: int, limit: int) -> list[Record]:
        """Some records from that offset on, at a cost that does not depend on the topic's size.

        There are none if the offset lies outside the partition, or no record follows it.
        """

    def subscribe(self, *topics: str) -> Subscription:
        """Join the scorers' group, at its committed offsets."""

    def committed(self, topics: Collection[str]) -> Offsets:
        """The scorers' committed offsets. A partition that has none yet is left out."""

    def leader_election(self) -> LeaderElection: ...

    def has_learner(self) -> bool:
        """Whether any process leads now."""

    def erase(self, sources: Collection[Source]) -> None:
        """Give these records of the users' topics to no reader or subscription any more."""

    def erasures(self) -> int:
        """It grows with each erasure. Whoever holds records in memory then drops them."""

    def purge(self, done: Offsets) -> None:
        """Remove from the disk what was erased, replaced state, and the commands and replies
        below `done`. Kafka does that later, if at all: see `seconds_kept`.
        """

    def seconds_kept(self, topic: str) -> float | None:
        """How long a topic may still hold such bytes after `purge`. None is no known bound."""

    def chosen_retention(self, topic: str) -> float | None:
        """The topic's retention in seconds, if somebody has set one."""

    def export_notes(self) -> dict[str, Any]:
        """For a backup: the JSON of what the log remembers outside its topics' records."""

    def import_notes(self, notes: dict[str, Any]) -> None: ...

    def maintain(self) -> None:
        """Do what is due with time alone. A daemon calls it every few seconds."""

    def expired(self) -> Mapping[str, int]:
        """By topic, the inputs that retention removed before this process could consume them."""

    def close(self) -> None: ...


def behind(positions: Mapping[Partition, int], ends: Mapping[Partition, int]) -> int:
    """How many offsets lie between the positions and the ends."""
    return sum(max(0, end - positions.get(partition, 0)) for partition, end in ends.items())
