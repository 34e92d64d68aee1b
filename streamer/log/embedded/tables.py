"""Each topic's table of blocks. All of this runs inside a caller's transaction."""

import zlib
from bisect import bisect_right
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from sqlite3 import Connection, DatabaseError

import orjson

from streamer.log.embedded.blocks import ROW_BYTES, Block, without
from streamer.values.records import Topic

_SIZE = f"length(data) + {ROW_BYTES}"
_ROWS_AT_ONCE = 128
_CLEAN_ROWS = 5000
"""Bounds the time for which cleaning keeps writers waiting."""


@dataclass(slots=True)
class Table:
    """A topic's row of `topics`. State below the offset `compacted` has been compacted."""

    connection: Connection
    id: int
    name: str
    kind: str
    start: int
    end: int
    blocks: int
    bytes: int
    compacted: int

    @property
    def table(self) -> str:
        return f"topic_{self.id}"

    def read(self, offset: int) -> Generator[Block, None, None]:
        query = f"SELECT * FROM {self.table} WHERE last >= ? ORDER BY last"
        with closing(self.connection.execute(query, (offset,))) as rows:
            yield from map(Block._make, rows)

    def offset_at(self, timestamp: int) -> int:
        """A scan, not a bisection, because the clock may have been set back."""
        query = f"SELECT first FROM {self.table} WHERE timestamp >= ? ORDER BY last LIMIT 1"
        (offset,) = self.connection.execute(query, (timestamp,)).fetchone() or (self.end,)
        return int(offset)

    def append(self, blocks: Sequence[Block]) -> None:
        for at in range(0, len(blocks), _ROWS_AT_ONCE):
            rows = blocks[at : at + _ROWS_AT_ONCE]
            self.connection.execute(
                f"INSERT INTO {self.table} VALUES {','.join(['(?,?,?,?,?,?,?)'] * len(rows))}",
                [column for row in rows for column in row],
            )
        self.end = blocks[-1].last + 1
        self.blocks += len(blocks)
        self.bytes += stored_size(blocks)
        self.save()

    def free(self, wanted: int, below: int) -> int:
        """Remove the oldest blocks, up to the offset `below`, until `wanted` bytes are free."""
        freed, start = 0, self.start
        query = f"SELECT last, {_SIZE} FROM {self.table} WHERE last < ? ORDER BY last"
        with closing(self.connection.execute(query, (below,))) as rows:
            for last, size in rows:
                freed, start = freed + size, last + 1
                if freed >= wanted:
                    break
        self._truncate(start)
        return freed

    def expire(self, before: int, below: int) -> bool:
        """Remove blocks written by the time `before`, up to `below`. True if more are due."""
        start, more = self._first_newer(self.start, before, below)
        self._truncate(start)
        return more

    def compact(self, before: int) -> bool:
        """Remove state that was replaced by the time `before`. True if more is due."""
        upto, more = self._first_newer(self.compacted, before, self.end)
        if upto > self.compacted:
            self._delete(
                f"""last IN (
                    SELECT old.last FROM (
                        SELECT key, max(last) AS last FROM {self.table} NOT INDEXED
                        WHERE last >= ? AND last < ? GROUP BY key
                    ) AS new JOIN {self.table} AS old ON old.key = new.key AND old.last < new.last
                )""",
                self.compacted,
                upto,
            )
            self.compacted = upto
            self.save()
        return more

    def erase(self, offsets: Iterable[int]) -> None:
        left = sorted(offset for offset in offsets if self.start <= offset < self.end)
        while left:
            with closing(self.read(left[0])) as blocks:
                old = next(blocks)
            count = bisect_right(left, old.last)
            new, left = without(old, left[:count]), left[count:]
            self.connection.execute(f"REPLACE INTO {self.table} VALUES (?,?,?,?,?,?,?)", new)
            self.bytes += len(new.data) - len(old.data)
        self.save()

    def drop_tombstones(self, before: int) -> None:
        """Only below `compacted`, or the value that a tombstone deleted would come back."""
        self._delete("tombstone AND timestamp <= ? AND +last < ?", before, self.compacted)

    def fault(self) -> str | None:
        """What is wrong with the table's structure. It reads all of it."""
        (verdict,) = self.connection.execute(f"PRAGMA integrity_check({self.table})").fetchone()
        if verdict != "ok":
            return f"the pages of {self.name} do not fit together"
        query = f"SELECT count(*), coalesce(max(last), -1) FROM {self.table}"
        blocks, last = self.connection.execute(query).fetchone()
        if blocks != self.blocks or last >= self.end:
            return f"{self.name} does not hold the records that were written to it"
        return None

    def _first_newer(self, offset: int, before: int, below: int) -> tuple[int, bool]:
        query = f"SELECT last, timestamp FROM {self.table} WHERE last >= ? AND last < ?"
        with closing(self.connection.execute(f"{query} ORDER BY last", (offset, below))) as rows:
            for seen, (last, timestamp) in enumerate(rows):
                if timestamp > before:
                    break
                if seen == _CLEAN_ROWS:
                    return offset, True
                offset = last + 1
        return offset, False

    def _truncate(self, start: int) -> None:
        if start > self.start:
            self.start = start
            self._delete("last < ?", start)

    def _delete(self, where: str, *values: int) -> None:
        query = f"SELECT count(*), sum({_SIZE}) FROM {self.table} WHERE {where}"
        blocks, size = self.connection.execute(query, values).fetchone()
        if blocks:
            self.connection.execute(f"DELETE FROM {self.table} WHERE {where}", values)
            self.blocks -= blocks
            self.bytes -= size
            self.save()

    def save(self) -> None:
        row = (self.id, self.name, self.kind, self.start, self.end)
        sizes = (self.blocks, self.bytes, self.compacted)
        self.connection.execute(
            "INSERT OR REPLACE INTO topics VALUES (?,?,?,?,?,?,?,?,?)",
            (*row, *sizes, _checksum(*row, *sizes)),
        )


def stored_size(blocks: Sequence[Block]) -> int:
    return sum(len(block.data) + ROW_BYTES for block in blocks)


def all_tables(connection: Connection) -> dict[str, Table]:
    """Every poll reads this, so it comes as one row."""
    listed, count = connection.execute(
        """SELECT
            json_group_array(
                json_array(id, name, kind, start, end, blocks, bytes, compacted, checksum)
            ),
            (SELECT count(*) FROM sqlite_master WHERE type = 'table' AND name GLOB 'topic_*')
        FROM topics"""
    ).fetchone()
    rows = orjson.loads(listed)
    if len(rows) != count or any(checksum != _checksum(*row) for *row, checksum in rows):
        raise DatabaseError("its list of topics fails its checksum")
    return {row[1]: Table(connection, *row[:-1]) for row in rows}


def create_table(connection: Connection, topic: Topic) -> Table:
    number = len(all_tables(connection)) + 1
    table = Table(connection, number, topic.name, topic.kind, 0, 0, 0, 0, 0)
    table.save()
    name = table.table
    connection.execute(
        f"CREATE TABLE {name} (last INTEGER PRIMARY KEY, first INTEGER, timestamp INTEGER, "
        "key BLOB, tombstone INTEGER, checksum INTEGER, data BLOB)"
    )
    if topic.kind == "state":
        connection.execute(f"CREATE INDEX {name}_keys ON {name} (key)")
        connection.execute(f"CREATE INDEX {name}_tombstones ON {name} (timestamp) WHERE tombstone")
    return table


def get_counter(connection: Connection, name: str) -> int:
    query = "SELECT value, checksum FROM counters WHERE name = ?"
    value, checksum = connection.execute(query, (name,)).fetchone() or (0, _checksum(name, 0))
    if checksum != _checksum(name, value):
        raise DatabaseError(f"its counter {name} fails its checksum")
    return int(value)


def set_counter(connection: Connection, name: str, value: int) -> None:
    row = (name, value, _checksum(name, value))
    connection.execute("INSERT OR REPLACE INTO counters VALUES (?, ?, ?)", row)


def _checksum(*columns: object) -> int:
    return zlib.crc32(" ".join(map(str, columns)).encode())
