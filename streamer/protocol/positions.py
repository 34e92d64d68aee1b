"""How far each webhook and each named `tail` has come, and the alerts that webhooks post."""

import threading
from collections.abc import Iterable
from typing import Any

from streamer.log.interface import Log, behind
from streamer.protocol.ranges import existing
from streamer.protocol.stored import stored_values
from streamer.protocol.table import Table
from streamer.settings import Settings
from streamer.values.records import Offsets, Record, Topic


class Positions:
    """The positions topic as it was at the start, with what was put since. Threads may share it."""

    def __init__(self, log: Log, settings: Settings) -> None:
        self._log, self._table = log, Table(settings.positions_topic)
        log.ensure(Topic(self._table.topic, "state"))
        self._values = stored_values(log, self._table.topic)
        self._writer, self._lock = log.writer(), threading.Lock()

    def all(self, kind: str) -> dict[str, Any]:
        with self._lock:
            return dict(self._values.get(kind, {}))

    def reload(self) -> None:
        """An erasure in another process may have deleted alerts."""
        with self._lock:
            self._values = stored_values(self._log, self._table.topic)

    def put(self, kind: str, name: str, value: Any) -> None:
        """Return once it is durable. None deletes."""
        with self._lock:
            if value is None:
                self._table.delete(kind, name)
            else:
                self._table.put(kind, name, value)
            self._writer.write(self._table.drain(self._log.record_limit(self._table.topic)))
            self._values.setdefault(kind, {})[name] = value
            if value is None:
                del self._values[kind][name]

    def close(self) -> None:
        self._writer.close()


class NamedPosition:
    """Where `tail --position` goes on in one topic. A new name begins at `start`."""

    def __init__(
        self, log: Log, positions: Positions, name: str, topic: str, start: Offsets
    ) -> None:
        self._positions, self._key = positions, f"{topic}/{name}"
        stored = positions.all("tail").get(self._key)
        self.offsets = position_from_json(log, topic, stored) if stored else start
        self._topic_ids = log.topic_ids([topic])
        self.advance(())

    def advance(self, records: Iterable[Record]) -> None:
        self.offsets = self.offsets | {record[:2]: record.offset + 1 for record in records}
        self._positions.put("tail", self._key, position_json(self._topic_ids, self.offsets))


def position_json(topic_ids: dict[str, str], offsets: Offsets) -> dict[str, Any]:
    return {"of": topic_ids, "offsets": [[*p, at] for p, at in offsets.items()]}


def position_from_json(log: Log, topic: str, stored: dict[str, Any]) -> Offsets:
    """A topic that was made again, or is another, is read from its start."""
    if stored["of"] != log.topic_ids([topic]):
        return log.starts([topic])
    return {(topic, partition): offset for _, partition, offset in stored["offsets"]}


def webhook_status(log: Log, settings: Settings) -> list[dict[str, Any]]:
    """For each: the scores and the alerts that it has still to go through, and its last error."""
    hooks, scores = settings.output.webhooks, settings.topics.scores
    has_started = hooks and existing(log, [scores])
    values = stored_values(log, settings.positions_topic) if has_started else {}
    statuses = []
    for hook in hooks:
        status = {"name": hook.name, "scores": 0, "alerts": 0, "error": "It has not started yet."}
        if state := values.get("webhook", {}).get(hook.name):
            if "matches" in hook.events:
                start = position_from_json(log, scores, state["start"])
                status["scores"] = behind(start, log.ends([scores]))
            status["alerts"] = sum(int(n) > state["alert"] for n in values.get("alert", ()))
            status["error"] = state["error"]
        statuses.append(status)
    return statuses
