"""The log interface on one SQLite file. Every topic has the one partition 0."""

import time
from collections import deque
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from streamer.errors import BadSettings, Fenced
from streamer.log.embedded.changes import ChangeNotifier
from streamer.log.embedded.locks import FileLock, is_held
from streamer.log.embedded.store import Store
from streamer.settings import Settings
from streamer.values.label import Source
from streamer.values.records import Message, Offsets, Partition, Record, Topic


class EmbeddedLog:
    """Reading creates nothing: a directory or topic that does not exist is empty."""

    def __init__(self, settings: Settings, clock: Callable[[], float] = time.time) -> None:
        self._settings = settings
        self._store = Store(settings, clock)
        self._changes = ChangeNotifier(settings.data_dir)
        self._directory = self._store.database.path.parent

    def prepare(self, topics: Sequence[Topic]) -> None:
        self._store.prepare(topics)

    def ensure(self, topic: Topic) -> None:
        """The write itself creates it."""

    def verify(self, topics: Sequence[Topic]) -> None:
        """The checks of `prepare`, without creating anything."""
        self._store.verify(topics)

    def record_limit(self, topic: str) -> int:
        return self._settings.embedded.max_message_bytes

    def topics(self) -> list[str]:
        return list(self._store.bounds())

    def topic_ids(self, topics: Collection[str]) -> dict[str, str]:
        """No topic is ever deleted without the whole file."""
        return dict.fromkeys(topics, "embedded")

    def starts(self, topics: Collection[str]) -> Offsets:
        bounds = self._store.bounds()
        return {(topic, 0): bounds.get(topic, (0, 0))[0] for topic in topics}

    def ends(self, topics: Collection[str]) -> Offsets:
        bounds = self._store.bounds()
        return {(topic, 0): bounds.get(topic, (0, 0))[1] for topic in topics}

    def offsets_at(self, topics: Collection[str], timestamp: int) -> Offsets:
        return {(topic, 0): self._store.offset_at(topic, timestamp) for topic in topics}

    def writer(self) -> "EmbeddedWriter":
        return EmbeddedWriter(self._store, self._changes)

    def reader(self, topics: Collection[str], start: Mapping[Partition, int]) -> "EmbeddedReader":
        offsets = {
            partition[0]: start.get(partition, first)
            for partition, first in self.starts(topics).items()
        }
        return EmbeddedReader(self._store, self._changes, offsets)

    def read_at(self, partition: Partition, offset: int, limit: int) -> list[Record]:
        topic, number = partition
        start, end = self._store.bounds().get(topic, (0, 0))
        is_kept = number == 0 and start <= offset < end
        return self._store.read(topic, offset, limit)[0] if is_kept else []

    def subscribe(self, *topics: str) -> "EmbeddedSubscription":
        lock = FileLock(self._directory / "daemon.lock")
        try:
            with self._store.database.translate_errors():
                if not lock.acquire():
                    raise BadSettings(
                        "data_dir_in_use",
                        f"A daemon already uses the data directory {self._directory}. Stop it, or "
                        "give this one another with --data-dir.",
                    )
            self._store.remember_retention()
            starts = self.starts(topics)
            start = {t: max(self._store.committed(t), starts[t, 0]) for t in topics}
        except BaseException:
            lock.close()
            raise
        return EmbeddedSubscription(self._store, self._changes, start, lock)

    def committed(self, topics: Collection[str]) -> Offsets:
        return {(topic, 0): at for topic in topics if (at := self._store.committed(topic))}

    def leader_election(self) -> "EmbeddedLeaderElection":
        lock = FileLock(self._directory / "learner.lock")
        return EmbeddedLeaderElection(self._store, self._changes, lock)

    def has_learner(self) -> bool:
        with self._store.database.translate_errors():
            return is_held(self._directory / "learner.lock")

    def erase(self, sources: Collection[Source]) -> None:
        self._store.erase(sources)

    def erasures(self) -> int:
        return self._store.erasures()

    def purge(self, done: Offsets) -> None:
        self._store.purge(done)

    def seconds_kept(self, topic: str) -> float:
        return 0

    def chosen_retention(self, topic: str) -> float | None:
        limits = self._settings.embedded
        return limits.retention_seconds if "retention_seconds" in limits.model_fields_set else None

    def export_notes(self) -> dict[str, Any]:
        return {}

    def import_notes(self, notes: dict[str, Any]) -> None:
        """They are about Kafka's topics."""

    def maintain(self) -> None:
        self._store.clean()

    def expired(self) -> Mapping[str, int]:
        return self._store.expired.counts()

    def close(self) -> None:
        self._changes.close()
        self._store.database.close()


class EmbeddedWriter:
    def __init__(self, store: Store, changes: ChangeNotifier) -> None:
        self._store = store
        self._changes = changes

    def write(self, messages: Sequence[Message]) -> None:
        if messages:
            self._store.append(messages)
            self._changes.notify()

    def close(self) -> None:
        """The connections belong to the log."""


class EmbeddedReader:
    def __init__(self, store: Store, changes: ChangeNotifier, offsets: dict[str, int]) -> None:
        self._store = store
        self._changes = changes
        self._offsets = offsets
        self._rotation = deque(offsets)

    def poll(self, limit: int, timeout: float, only: Collection[str] | None = None) -> list[Record]:
        deadline = time.monotonic() + timeout
        while True:
            seen, before = self._changes.count, self._offsets
            records = self._read(limit, only)
            left = deadline - time.monotonic()
            if records or left <= 0:
                return records
            # With no record, offsets move only past erased ones, and more may follow.
            if self._offsets == before and not self._changes.wait(seen, left):
                return records

    def positions(self) -> Offsets:
        return {(topic, 0): offset for topic, offset in self._offsets.items()}

    def close(self) -> None:
        """The connections belong to the log."""

    def _read(self, limit: int, only: Collection[str] | None) -> list[Record]:
        bounds = self._store.bounds()
        records: list[Record] = []
        # Positions move only once every topic has been read, so that an error skips nothing.
        offsets = dict(self._offsets)
        for topic in self._rotation:
            wanted = len(records) < limit and (only is None or topic in only)
            if wanted and offsets[topic] < bounds.get(topic, (0, 0))[1]:
                more, offsets[topic] = self._store.read(topic, offsets[topic], limit - len(records))
                records += more
        self._offsets = offsets
        if records:
            self._rotation.rotate(-1)  # Otherwise a busy topic would starve those after it.
        return records


class EmbeddedSubscription:
    def __init__(
        self, store: Store, changes: ChangeNotifier, start: dict[str, int], lock: FileLock
    ) -> None:
        self._store = store
        self._changes = changes
        self._lock = lock
        self._start = start
        self._reader = EmbeddedReader(store, changes, start)
        self._must_rewind = False

    def poll(self, limit: int, timeout: float) -> list[Record]:
        if self._must_rewind:
            # A commit that reported an error may still have been made.
            start = {t: max(at, self._store.committed(t)) for t, at in self._start.items()}
            self._reader, self._must_rewind = (
                EmbeddedReader(self._store, self._changes, start),
                False,
            )
        # Writes clean too, but records must also expire while nothing is written.
        self._store.clean()
        return self._reader.poll(limit, timeout)

    def publish(self, messages: Sequence[Message]) -> None:
        self._store.append(messages, self.positions())
        self._changes.notify()

    def rewind(self) -> None:
        self._must_rewind = True

    def positions(self) -> Offsets:
        return self._reader.positions()

    def close(self) -> None:
        self._lock.close()


class EmbeddedLeaderElection:
    def __init__(self, store: Store, changes: ChangeNotifier, lock: FileLock) -> None:
        self._store = store
        self._changes = changes
        self._lock = lock

    def is_leader(self, timeout: float = 0) -> bool:
        with self._store.database.translate_errors():
            return self._lock.acquire(timeout)

    def transactional_writer(self) -> "EmbeddedTransactionalWriter":
        if not self._lock.held:
            raise Fenced("fenced", "This process is not the active learner.")
        return EmbeddedTransactionalWriter(self._store, self._changes, self._store.begin_epoch())

    def close(self) -> None:
        self._lock.close()


class EmbeddedTransactionalWriter:
    def __init__(self, store: Store, changes: ChangeNotifier, epoch: int) -> None:
        self._store = store
        self._changes = changes
        self._epoch = epoch

    def write(self, messages: Sequence[Message], consumed: Offsets) -> None:
        self._store.append(messages, consumed, self._epoch)
        self._changes.notify()

    def close(self) -> None:
        """The connections belong to the log."""
