"""Each topic's table of blocks. All of this runs inside a caller's transaction."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from sqlite3 import Connection

from streamer.log.embedded.blocks import ROW_BYTES, Block
from streamer.log.interface import Topic

_SIZE = f"length(data) + {ROW_BYTES}"
_ROWS_AT_ONCE = 128
_TIDY_ROWS = 5000
"""Bounds the time for which tidying keeps writers waiting."""
_TOMBSTONE_MS = 86_400_000
"""How long a reader that has seen a key may take to see that it was deleted."""


@dataclass(slots=True)
class Table:
    """A topic's row of `topics`. State below the offset `compacted` has had its turn."""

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
        self._save()

    def free(self, wanted: int, below: int) -> int:
        """Remove the oldest blocks, up to the offset `below`, until `wanted` bytes are free."""
        freed, start = 0, self.start
        query = f"SELECT last, {_SIZE} FROM {self.table} WHERE last < ? ORDER BY last"
        with closing(self.connection.execute(query, (below,))) as rows:
            for last, size in rows:
                freed, start = freed + size, last + 1
                if freed >= wanted:
                    break
        self._cut(start)
        return freed

    def expire(self, before: int, below: int) -> bool:
        """Remove blocks written by the time `before`, up to `below`. True if more are due."""
        start, more = self._first_newer(self.start, before, below)
        self._cut(start)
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
            self._save()
        # Only below `compacted`, or the value that a tombstone deleted would come back.
        self._delete("tombstone AND timestamp <= ? AND +last < ?", before - _TOMBSTONE_MS, upto)
        return more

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
                if seen == _TIDY_ROWS:
                    return offset, True
                offset = last + 1
        return offset, False

    def _cut(self, start: int) -> None:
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
            self._save()

    def _save(self) -> None:
        self.connection.execute(
            "UPDATE topics SET start = ?, end = ?, blocks = ?, bytes = ?, compacted = ? "
            "WHERE id = ?",
            (self.start, self.end, self.blocks, self.bytes, self.compacted, self.id),
        )


def stored_size(blocks: Sequence[Block]) -> int:
    return sum(len(block.data) + ROW_BYTES for block in blocks)


def find_table(connection: Connection, name: str) -> Table | None:
    row = connection.execute("SELECT * FROM topics WHERE name = ?", (name,)).fetchone()
    return row and Table(connection, *row)  # type: ignore[no-any-return]


def all_tables(connection: Connection) -> list[Table]:
    return [Table(connection, *row) for row in connection.execute("SELECT * FROM topics")]


def create_table(connection: Connection, topic: Topic) -> Table:
    insert = "INSERT INTO topics (name, kind) VALUES (?, ?)"
    row = connection.execute(insert, (topic.name, topic.kind)).lastrowid
    table = Table(connection, row or 0, topic.name, topic.kind, 0, 0, 0, 0, 0)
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
    row = connection.execute("SELECT value FROM counters WHERE name = ?", (name,)).fetchone()
    return int(row[0]) if row else 0


def set_counter(connection: Connection, name: str, value: int) -> None:
    connection.execute("INSERT OR REPLACE INTO counters VALUES (?, ?)", (name, value))
