"""The engine's effects that are not durable yet, until they are written in one transaction."""

import logging
import time
from typing import Any

import orjson
from prometheus_client import Histogram

from streamer.engine.effects import Effects, Reply
from streamer.engine.storage import Changes
from streamer.errors import BadInput, Unavailable
from streamer.formats.records.dead_letters import dead_letter
from streamer.log.interface import Log, TransactionalWriter
from streamer.protocol.models import MODEL_KINDS
from streamer.protocol.requests import split
from streamer.protocol.table import Table
from streamer.runtime.circuit_breaker import report_refusal
from streamer.runtime.metrics import Metrics
from streamer.settings import Settings
from streamer.values.records import Offsets

logger = logging.getLogger(__name__)

_LAST = ("progress", ""), ("position", "")


class Outbox:
    def __init__(self, log: Log, settings: Settings, metrics: Metrics) -> None:
        self.state = Table(settings.state_topic)
        self.models = Table(settings.models_topic)
        self.records: Changes = {}
        self._log = log
        self._settings = settings
        self._metrics = metrics
        self._effects: list[Effects] = []

    @property
    def is_awaited(self) -> bool:
        """Whether a scorer or a command's sender waits for any of it."""
        return ("progress", "") in self.records or any(each.replies for each in self._effects)

    def add(self, effects: Effects) -> None:
        self.records |= effects.records
        if not self.records:  # A job began or ended, and nothing waits to be made durable.
            self._measure(effects)
        elif effects.replies or effects.dead_letters or effects.measurements or effects.learned:
            self._effects.append(effects)

    def commit(self, writer: TransactionalWriter, consumed: Offsets, revision: int) -> None:
        """Write it all. A reply names the `revision` of the models that shows its effects."""
        limit, settings = self._log.record_limit, self._settings
        # A reader that has a profile must have its word evidence.
        for key in sorted(self.records, key=lambda key: (key in _LAST, key[0] != "evidence")):
            table, value = self.models if key[0] in MODEL_KINDS else self.state, self.records[key]
            if value is None:
                table.delete(*key)
            else:
                table.put(*key, orjson.Fragment(value))
        messages = [
            m for table in (self.state, self.models) for m in table.drain(limit(table.topic))
        ]
        for effects in self._effects:
            topic = settings.topics.dead_letters
            messages += (dead_letter(topic, *each, limit(topic)) for each in effects.dead_letters)
            topic = settings.replies_topic
            for request, reply in effects.replies.items():
                json = orjson.dumps({**_encode(reply), "revision": revision}).decode()
                messages += split(topic, request, json, limit(topic))
        writer.write(messages, consumed)
        # Metrics count only what was committed, since the rest is done again.
        for effects in self._effects:
            self._measure(effects)
        self.records, self._effects = {}, []

    def _measure(self, effects: Effects) -> None:
        for refused in effects.dead_letters:
            report_refusal(self._metrics, *refused)
        for read_at in effects.learned:
            self._metrics.label_to_profile.observe(time.time() - read_at)
        for name, labels, value in effects.measurements:
            metric = getattr(self._metrics, name)
            series = metric.labels(*labels) if labels else metric
            (series.observe if isinstance(metric, Histogram) else series.inc)(value)


def _encode(reply: Reply | Exception) -> dict[str, Any]:
    if not isinstance(reply, Exception):
        return {"result": reply}
    if isinstance(reply, BadInput):
        fields = {"reason": reply.reason, "detail": reply.detail, "line": reply.line}
        return {"error": {**fields, "passing": False}}
    if not isinstance(reply, Unavailable):
        # If it ended the learner, this stored command would end each successor too.
        logger.error("A command failed", exc_info=reply)
        reply = Unavailable(
            "command_failed", f"The learner met {type(reply).__name__}; see its log."
        )
    return {"error": {"reason": reply.reason, "detail": reply.detail, "passing": True}}
