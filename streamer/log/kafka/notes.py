"""What the log itself must remember on Kafka, kept in the compacted models topic.

A key has three parts. Earlier releases take that for a piece of a value, and pass over it.
"""

import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any

import orjson

from streamer.errors import BadState, Unavailable
from streamer.log.interface import behind
from streamer.log.kafka.cluster import Cluster
from streamer.log.kafka.reading import NOTE_PREFIX, KafkaReader
from streamer.log.kafka.writing import KafkaWriter, PythonProducer
from streamer.values.records import Message, Offsets

_FORMAT = 1


class Notes:
    """JSON values by kind and name. Threads may share it."""

    def __init__(self, cluster: Cluster, topics: Sequence[str]) -> None:
        """Notes are written to the first of the topics."""
        self._cluster = cluster
        self._topics = topics
        self._values: dict[str, dict[str, Any]] = {}
        self._positions: Offsets = {}
        self._reader: KafkaReader | None = None
        self._lock = threading.Lock()

    def read(self, kind: str, wait: bool = True) -> dict[str, Any]:
        """All that were written before the call or, without `wait`, those that have arrived.

        It never waits for an open transaction, which would hold up every start.
        """
        if self._lock.acquire(blocking=wait):
            try:
                self._catch_up(wait)
            except BaseException:
                self.close()
                raise
            finally:
                self._lock.release()
        return dict(self._values.get(kind, {}))

    def write(self, kind: str, values: Mapping[str, Any]) -> None:
        """None deletes a note."""
        messages = [
            Message(
                self._topics[0],
                NOTE_PREFIX + orjson.dumps([kind, name])[1:],
                None if value is None else orjson.dumps({"format": _FORMAT, "value": value}),
            )
            for name, value in values.items()
        ]
        with closing(KafkaWriter(self._cluster, PythonProducer)) as writer:
            writer.write(messages)

    def close(self) -> None:
        if self._reader:
            self._reader.close()
        self._reader = None

    def _catch_up(self, wait: bool) -> None:
        ends, advanced = self._cluster.readable_ends(self._topics), time.monotonic()
        while behind(self._positions, ends):
            self._reader = self._reader or KafkaReader(
                self._cluster, self._topics, self._positions, notes=True
            )
            for record in self._reader.poll(2000, 0.05):
                self._take(record.key or b"", record.value)
            before, self._positions = self._positions, self._reader.positions()
            if self._positions != before:
                advanced = time.monotonic()
            elif not wait:
                return
            elif time.monotonic() - advanced > self._cluster.settings.kafka.timeout_seconds:
                raise Unavailable("no_progress", f"The rest of {min(ends)[0]} does not arrive.")

    def _take(self, key: bytes, value: bytes | None) -> None:
        _, kind, name = orjson.loads(key)
        if value is None:
            self._values.get(kind, {}).pop(name, None)
        elif (note := orjson.loads(value))["format"] > _FORMAT:
            raise BadState("newer_state", "The models topic is from a newer version of streamer.")
        else:
            self._values.setdefault(kind, {})[name] = note["value"]
