"""The newest records of a topic, by document id, on disk."""

import sqlite3
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from typing import Any, Literal

import orjson

from streamer.runtime.learner.scratch import ROWS_PER_STATEMENT, Scratch, insert_rows
from streamer.settings.runtime import LearnerSettings
from streamer.values.records import Offsets, Record

_GLOSSARY_CHARACTERS = 8_000_000


class RecentRecords:
    """Bounded by count, bytes and age. `starts` is where a successor refills it from.

    Age counts from when a record was read, since a backfill's records carry old timestamps.
    """

    def __init__(
        self,
        scratch: Scratch,
        table: Literal["documents", "scores"],
        topic: str,
        settings: LearnerSettings,
    ) -> None:
        self.topic = topic
        self.starts: Offsets = {}
        self.count = 0
        self._db = scratch.db
        self._table = table
        self._settings = settings
        self._bytes = 0
        self._batches: deque[tuple[float, int]] = deque()
        """When each batch was read, and how many of its records are left."""

    def add(self, entries: Iterable[tuple[str, Record, Any]]) -> None:
        """Keep some content for each id and record."""
        rows = []
        for id, record, content in entries:
            stored = orjson.dumps(content)
            topic, partition, offset, timestamp = record[:4]
            rows.append((id, timestamp, partition, offset, len(stored), stored, topic))
            self._bytes += len(stored)
        insert_rows(self._db, f"INSERT INTO {self._table}", rows)
        self.count += len(rows)
        if rows:
            self._batches.append((time.time(), len(rows)))

    def as_of(self, id: str, timestamp: int) -> Any:
        """The id's newest content that is no newer than the timestamp, or None."""
        return self._first("timestamp <= ? ORDER BY timestamp DESC, rowid DESC", id, timestamp)

    def next_after(self, id: str, timestamp: int) -> Any:
        return self._first("timestamp > ? ORDER BY timestamp, rowid", id, timestamp)

    def evict(self, now: float, before_drop: Callable[[set[str]], None] | None = None) -> None:
        """Drop what is over a bound, oldest first. `before_drop` may still look those ids up."""
        ids, last, rows = set(), None, self._oldest_first()
        while self._is_over_a_bound(now):
            rowid, id, topic, partition, offset, size = next(rows)
            read_at, left = self._batches.popleft()
            if left > 1:
                self._batches.appendleft((read_at, left - 1))
            ids.add(id)
            last = rowid
            self.count -= 1
            self._bytes -= size
            self.starts[topic, partition] = offset + 1
        if ids and before_drop:
            before_drop(ids)
        if ids:
            self._db.execute(f"DELETE FROM {self._table} WHERE rowid <= ?", (last,))

    def _is_over_a_bound(self, now: float) -> bool:
        settings = self._settings
        return bool(self._batches) and (
            self.count > settings.recent_documents
            or self._bytes > settings.recent_documents_bytes
            or self._batches[0][0] < now - settings.recent_documents_seconds
        )

    def _oldest_first(self) -> Iterator[list[Any]]:
        query = (
            "SELECT json_group_array(json_array(n, id, topic, partition, offset, size)) FROM "
            f"(SELECT rowid AS n, id, topic, partition, offset, size FROM {self._table} "
            f"WHERE rowid > ? ORDER BY rowid LIMIT {ROWS_PER_STATEMENT})"
        )
        last = 0
        while rows := sorted(orjson.loads(self._db.execute(query, (last,)).fetchone()[0])):
            yield from rows
            last = rows[-1][0]

    def _first(self, choice: str, id: str, timestamp: int) -> Any:
        query = f"SELECT content FROM {self._table} WHERE id = ? AND {choice} LIMIT 1"
        row = self._db.execute(query, (id, timestamp)).fetchone()
        return orjson.loads(row[0]) if row else None


def recent_texts(db: sqlite3.Connection, count: int) -> list[str]:
    """The titles and texts of the latest documents, oldest first, for learning the glossary."""
    texts, room = [], _GLOSSARY_CHARACTERS
    query = "SELECT content FROM documents ORDER BY rowid DESC LIMIT ?"
    with closing(db.execute(query, (count,))) as rows:
        for (content,) in rows:
            text, title, *_ = orjson.loads(content)
            texts.append(f"{title}\n{text}" if title else text)
            if (room := room - len(texts[-1])) < 0:
                break
    return texts[::-1]
