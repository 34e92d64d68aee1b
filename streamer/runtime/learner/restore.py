"""Reads back all that earlier learners committed."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import islice

import orjson

from streamer.errors import Unavailable
from streamer.log.interface import Log, behind
from streamer.protocol.table import Row, Table
from streamer.runtime.learner.scratch import ScratchStorage

_ROWS = 2000
_STALL_SECONDS = 45
"""A restore that stands still for this long starts again, with new clients."""


def restore(
    log: Log, tables: Sequence[Table], storage: ScratchStorage, tick: Callable[[], None]
) -> None:
    """Copy the tables' topics into the storage. `tick` is called often, and may raise."""
    for table in tables:
        rows = read_rows(log, table, tick)
        changes = (
            (row[:2], None if row.value is None else orjson.dumps(row.value)) for row in rows
        )
        while part := dict(islice(changes, _ROWS)):
            storage.write(part)


def read_rows(log: Log, table: Table, tick: Callable[[], None]) -> Iterator[Row]:
    """All of a table's topic, from its start to its present end."""
    ends = log.ends([table.topic])
    with closing(log.reader([table.topic], {})) as reader:
        last_left, advanced = None, 0.0
        while left := behind(reader.positions(), ends):
            tick()
            if left != last_left:
                last_left, advanced = left, time.monotonic()
            elif time.monotonic() - advanced > _STALL_SECONDS:
                detail = (
                    f"The last {left:,} offsets of {table.topic} do not arrive. If this repeats, "
                    "look for a hanging transaction there with kafka-transactions.sh."
                )
                raise Unavailable("no_progress", detail)
            yield from filter(None, map(table.read, reader.poll(_ROWS, 0.05)))
    table.check_whole()
