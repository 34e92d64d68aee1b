"""Reads a bounded sample of the feed, so that the learner's cost does not follow its rate."""

import time
from collections.abc import Callable, Collection

from streamer.log.interface import Log
from streamer.values.records import Offsets, Partition, Record

_INTERVAL_SECONDS = 1
_PARTITIONS = 4
_RUN = 50
"""Each second, one run of this many records from each of that many partitions."""
_STRIDE = 0.1
"""The share of a partition's backlog that one run stands for, so that a backfill is covered too."""


class SamplingReader:
    """A `Reader` that skips. A feed slower than the sample is read whole."""

    def __init__(
        self,
        log: Log,
        topics: Collection[str],
        start: Offsets,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._log = log
        self._topics = topics
        self._tracked = {topic for topic, _ in start}
        self._next = dict(start)
        self._visited: dict[Partition, float] = {}
        self._clock = clock
        self._due = 0.0

    def poll(self, limit: int, timeout: float, only: Collection[str] | None = None) -> list[Record]:
        if (now := self._clock()) < self._due:
            return []
        self._due = now + _INTERVAL_SECONDS
        ends = self._log.ends(self._topics)
        unread = [place for place, end in ends.items() if self._next.get(place, 0) < end]
        records: list[Record] = []
        for place in sorted(unread, key=lambda place: self._visited.get(place, 0))[:_PARTITIONS]:
            at = self._next.get(place, 0)
            run = self._log.read_at(place, at, min(_RUN, limit // _PARTITIONS))
            # With none, retention has passed it, or only transaction markers are left.
            after = run[-1].offset + 1 if run else max(at + 1, self._log.starts(place[:1])[place])
            self._next[place] = max(after, at + int(_STRIDE * (ends[place] - at)))
            self._visited[place] = now
            records += run
        return records

    def positions(self) -> Offsets:
        """The present ends, since nobody should wait for what it skips."""
        return self._log.ends(self._tracked)

    def close(self) -> None:
        """It holds no connection of its own."""
