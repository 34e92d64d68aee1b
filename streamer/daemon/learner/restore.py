"""Reads back all that earlier learners committed."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from streamer.daemon.learner.catalogue import Catalogue
from streamer.daemon.learner.examples import Examples
from streamer.daemon.learner.tenure import Tenure
from streamer.daemon.learner.waiting import Waiting
from streamer.errors import BadState, Fenced, Unavailable
from streamer.log.interface import Log, Offsets, behind
from streamer.state.envelope import damaged, decoding
from streamer.state.models import Snapshot
from streamer.state.requests import Part
from streamer.state.table import Row, Table

_STALL_SECONDS = 45
"""A restore that stands still for this long starts again, with new clients."""


@dataclass(frozen=True)
class Position:
    """Where the learner stands. It is part of every transaction."""

    revision: int = 0
    """That of the models topic, so that the loss of either topic is noticed."""
    sequence: int = 0
    offsets: list[tuple[str, int, int]] = field(default_factory=list)
    standings: dict[str, Any] = field(default_factory=dict)
    tallies: dict[str, Any] = field(default_factory=dict)
    scoring_since: dict[str, float] = field(default_factory=dict)
    rule_settings: dict[str, Any] = field(default_factory=dict)

    @property
    def start(self) -> Offsets:
        return {(topic, partition): offset for topic, partition, offset in self.offsets}


class Restored:
    def __init__(self, tenure: Tenure, tick: Callable[[], None]) -> None:
        """`tick` is called often, and may raise to give up."""
        settings, outbox = tenure.settings, tenure.outbox
        self.examples = Examples(tenure.scratch, outbox.state, settings.rules.implied_negatives)
        self.waiting = Waiting(tenure.scratch, outbox.state)
        self.catalogue = Catalogue(tenure)
        self.commands: dict[str, Part] = {}
        self.position = Position()
        self._scratch = tenure.scratch
        ends = tenure.log.ends([settings.state_topic])
        try:
            self._read(tenure, tick)
        except BadState:
            # A learner that was paused here may have read half of what its successor wrote.
            if tenure.log.ends([settings.state_topic]) != ends:
                raise Fenced("fenced", "Another learner has taken over.") from None
            raise

    def _read(self, tenure: Tenure, tick: Callable[[], None]) -> None:
        settings, outbox = tenure.settings, tenure.outbox
        for row in read_rows(tenure.log, outbox.state, tick):
            with decoding(settings.state_topic, row.offset):
                self._take(row)
        newest = {(row.kind, row.name): row for row in read_rows(tenure.log, outbox.models, tick)}
        self.models = Snapshot().after(settings.models_topic, newest.values())
        self.catalogue.restore(self.models.published)
        position = self.position
        self.catalogue.scoring_since = dict(position.scoring_since)
        if (
            self.models.progress.revision != position.revision
            or self.examples.sequence != position.sequence
            or self.models.published.keys() != position.standings.keys()
        ):
            raise damaged(f"{settings.state_topic} or {settings.models_topic} has lost records")

    def _take(self, row: Row) -> None:
        match row.kind:
            case "example":
                self.examples.restore(row.name, row.value)
            case "waiting":
                self.waiting.restore(row.name, row.value)
            case "version":
                self.catalogue.restore_version(row.name, row.value)
            case "source":
                self._scratch.share("source", row.name, row.value)
            case "command" if row.value is None:
                self.commands.pop(row.name, None)
            case "command":
                self.commands[row.name] = Part(**row.value)
            case _:
                self.position = Position(**row.value)


def read_rows(log: Log, table: Table, tick: Callable[[], None]) -> Iterator[Row]:
    """All of a table's topic, from its start to its present end."""
    ends = log.ends([table.topic])
    with closing(log.reader([table.topic], {})) as reader:
        least, advanced = None, 0.0
        while left := behind(reader.positions(), ends):
            tick()
            if left != least:
                least, advanced = left, time.monotonic()
            elif time.monotonic() - advanced > _STALL_SECONDS:
                detail = (
                    f"The last {left:,} offsets of {table.topic} do not arrive. If this repeats, "
                    "look for a hanging transaction there with kafka-transactions.sh."
                )
                raise Unavailable("no_progress", detail)
            yield from filter(None, map(table.read, reader.poll(2000, 0.05)))
    table.check_whole()
