"""What is written to and read from the file, and what retention may remove.

Retention never passes an input's cursor: the scorers' commit on the documents, and what the learner
has consumed of the other inputs. Room is made in the transaction that needs it, so a topic is never
over its bound.
"""

import logging
import math
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import closing
from sqlite3 import Connection

from streamer.errors import BadSettings, Fenced, Unavailable
from streamer.log.embedded.blocks import ERASED, to_blocks
from streamer.log.embedded.database import Database
from streamer.log.embedded.tables import (
    Table,
    all_tables,
    create_table,
    get_counter,
    set_counter,
    stored_size,
)
from streamer.log.errors import ExpiredRecords, missing_topic, too_large
from streamer.settings import Settings
from streamer.values.label import Source
from streamer.values.records import Message, Offsets, Record, Topic

logger = logging.getLogger(__name__)

_READ_BYTES = 16_000_000
_CLEAN_SECONDS = 5
_TOMBSTONE_SECONDS = 86_400
"""How long a reader that has seen a key may take to see that it was deleted."""
_RETENTION = ("retention_bytes", "retention_seconds")
_EPOCH, _ERASURES = "epoch", "erasures"


class Store:
    """Safe to share between threads, and beside other processes."""

    def __init__(self, settings: Settings, clock: Callable[[], float]) -> None:
        self.database = Database(settings.data_dir)
        self.expired = ExpiredRecords()
        self._settings = settings
        self._limits = settings.embedded
        self._own = {topic.name: topic for topic in settings.all_topics()}
        self._own[settings.positions_topic] = Topic(settings.positions_topic, "state")
        self._clock = clock
        self._cleaned_at = float("-inf")

    def prepare(self, topics: Sequence[Topic]) -> None:
        self.verify(topics)
        with self.database.writing() as connection:
            for topic in topics:
                if topic.name not in all_tables(connection):
                    create_table(connection, topic)

    def verify(self, topics: Sequence[Topic]) -> None:
        """Check the structure of those that exist. Records are checked as they are read."""
        if not self.database.exists():
            return
        with self.database.reading() as connection:
            tables = all_tables(connection)
            self._check_apart(tables)
            for topic in topics:
                table = tables.get(topic.name)
                if table and table.kind != topic.kind:
                    raise BadSettings(
                        "bad_topic",
                        f"Topic {topic.name} was created as {table.kind}, and cannot serve as "
                        f"{topic.kind}. Give it another name.",
                    )
                if table and table.kind == "state" and (fault := table.fault()):
                    raise self.database.damaged(fault)

    def bounds(self) -> dict[str, tuple[int, int]]:
        """The start and the end of every topic that exists."""
        if not self.database.exists():
            return {}
        with self.database.reading() as connection:
            return {name: (t.start, t.end) for name, t in all_tables(connection).items()}

    def offset_at(self, topic: str, timestamp: int) -> int:
        if not self.database.exists():
            return 0
        with self.database.reading() as connection:
            table = all_tables(connection).get(topic)
            return table.offset_at(timestamp) if table else 0

    def read(self, topic: str, offset: int, limit: int) -> tuple[list[Record], int]:
        """Records from `offset` on, and the offset at which to go on."""
        if not self.database.exists():
            return [], offset
        with self.database.reading() as connection:
            table = all_tables(connection).get(topic)
            if table is None or offset >= table.end:
                return [], offset
            if offset < table.start:
                self.expired.report(topic, 0, offset, table.start, required=False)
            return self._read(table, max(offset, table.start), limit)

    def append(
        self, messages: Sequence[Message], consumed: Offsets | None = None, epoch: int | None = None
    ) -> None:
        """All or nothing. With an `epoch`, only if no later one has begun."""
        by_topic: dict[str, list[Message]] = defaultdict(list)
        settings, limit = self._settings, self._limits.max_message_bytes
        for message in messages:
            if message.size() > limit:
                raise too_large(message.topic, message.size(), limit)
            by_topic[message.topic].append(message)
        with self.database.writing() as connection:
            if epoch is not None and epoch != get_counter(connection, _EPOCH):
                raise Fenced("fenced", "Another learner has taken over.")
            for (topic, _), offset in (consumed or {}).items():
                # The feed's cursor is the scorer's, though the learner reads it too.
                if epoch is None or topic in (settings.topics.labels, settings.commands_topic):
                    set_counter(connection, self._cursor(topic), offset)
            for topic, run in by_topic.items():
                self._append(self._table(connection, topic), run)
        self.clean()

    def erase(self, sources: Collection[Source]) -> None:
        with self.database.writing() as connection:
            for name, table in all_tables(connection).items():
                table.erase(offset for topic, _, offset in sources if topic == name)
            set_counter(connection, _ERASURES, get_counter(connection, _ERASURES) + 1)

    def purge(self, done: Offsets) -> None:
        with self.database.writing() as connection:
            for name, table in all_tables(connection).items():
                if (name, 0) in done:
                    table.free(table.bytes, done[name, 0])
                while table.kind == "state" and table.compact(sys.maxsize):
                    pass
                # Their keys are documents' ids. Nobody follows this topic, so none is missed.
                if name == self._settings.state_topic:
                    table.drop_tombstones(sys.maxsize)
        self.database.rewrite()

    def erasures(self) -> int:
        return self._counter(_ERASURES)

    def remember_retention(self) -> None:
        """For the daemon. A command without its settings would otherwise apply the defaults."""
        with self.database.writing() as connection:
            for name in _RETENTION:
                if get_counter(connection, name) != (own := math.ceil(getattr(self._limits, name))):
                    set_counter(connection, name, own)

    def begin_epoch(self) -> int:
        with self.database.writing() as connection:
            epoch = get_counter(connection, _EPOCH) + 1
            set_counter(connection, _EPOCH, epoch)
        return epoch

    def committed(self, topic: str) -> int:
        return self._counter(self._cursor(topic))

    def clean(self) -> None:
        """Expire and compact, if that has not been done lately. It is never urgent."""
        now = self._clock()
        if abs(now - self._cleaned_at) < _CLEAN_SECONDS or not self.database.exists():
            return
        self._cleaned_at = now
        try:
            with self.database.writing(durable=False) as connection:
                more = [self._clean(table, now) for table in all_tables(connection).values()]
        except Unavailable as error:
            logger.warning("Old records stay for now. %s", error)
        else:
            if any(more):
                self._cleaned_at = float("-inf")

    def _retention(self, table: Table, name: str) -> float:
        own: float = getattr(self._limits, name)
        is_given = name in self._limits.model_fields_set
        return own if is_given else get_counter(table.connection, name) or own

    def _counter(self, name: str) -> int:
        if not self.database.exists():
            return 0
        with self.database.reading() as connection:
            return get_counter(connection, name)

    def _check_apart(self, tables: dict[str, Table]) -> None:
        """A new application would learn the labels of one that is there."""
        settings = self._settings
        if settings.state_topic in tables:
            return
        for other in (n.removesuffix(".state") for n in tables if n.endswith(".state")):
            labels = tables.get(settings.topics.labels)
            if labels and get_counter(labels.connection, f"{other}/{labels.name}"):
                raise BadSettings(
                    "shared_topic",
                    f"{settings.data_dir} holds the labels of the application {other}. Give "
                    f"{settings.application_id} a data directory of its own.",
                )

    def _clean(self, table: Table, now: float) -> bool:
        if table.kind == "state":
            more = table.compact(int(1000 * (now - self._limits.compaction_seconds)))
            table.drop_tombstones(int(1000 * (now - _TOMBSTONE_SECONDS)))
            return more
        before = now - self._retention(table, "retention_seconds")
        return table.expire(int(1000 * before), self._removable_below(table))

    def _table(self, connection: Connection, topic: str) -> Table:
        """The configured topics are created on first use, so that `send` may come before `run`."""
        if table := all_tables(connection).get(topic):
            return table
        if topic not in self._own:
            raise missing_topic(topic)
        return create_table(connection, self._own[topic])

    def _append(self, table: Table, messages: Sequence[Message]) -> None:
        state = table.kind == "state"
        blocks = to_blocks(messages, table.end, int(1000 * self._clock()), state)
        most = int(self._retention(table, "retention_bytes"))
        excess = table.bytes + stored_size(blocks) - most
        if excess > 0 and not state:
            freed = table.free(excess, self._removable_below(table))
            if freed < excess and table.kind != "output":
                raise Unavailable(
                    "log_full",
                    f"Topic {table.name} is full: with this write, the records not yet consumed "
                    f"would take over {most:,} bytes. Let the daemon "
                    "catch up, or raise embedded.retention_bytes.",
                )
        table.append(blocks)

    def _read(self, table: Table, offset: int, limit: int) -> tuple[list[Record], int]:
        records: list[Record] = []
        size = 0
        gapless = table.kind != "state"
        with closing(table.read(offset)) as blocks:
            for block in blocks:
                if not block.is_intact() or block.last < offset:
                    raise self._damaged(table, offset, "fails its checksum")
                if gapless and block.first > offset:
                    raise self._damaged(table, offset, "is missing")
                skip = max(0, offset - block.first)
                run = block.records(table.name)[skip : skip + limit - len(records)]
                offset = run[-1].offset + 1
                if gapless and block.tombstone:
                    run = [r for r in run if r.value is not None or r.headers != ERASED]
                records += run
                size += len(block.data)
                if len(records) == limit or offset <= block.last or size >= _READ_BYTES:
                    return records, offset
        if gapless and offset < table.end:
            raise self._damaged(table, offset, "is missing")
        return records, table.end

    def _damaged(self, table: Table, offset: int, how: str) -> Exception:
        return self.database.damaged(f"the record of {table.name} at offset {offset} {how}")

    def _removable_below(self, table: Table) -> int:
        """The offset below which nobody needs the records."""
        if table.kind == "output":
            return table.end
        return get_counter(table.connection, self._cursor(table.name))

    def _cursor(self, topic: str) -> str:
        return f"{self._settings.application_id}/{topic}"
