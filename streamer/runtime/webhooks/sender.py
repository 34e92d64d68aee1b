"""One webhook's thread. It reads the scores topic, so no receiver can hold up scoring.

A round's end is stored before its first post, and its start moves only after its last. So after a
crash the same round is posted again, in the same messages and under the same ids.
"""

import hashlib
import logging
import random
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from streamer.errors import Fenced, StreamerError
from streamer.log.interface import Log
from streamer.protocol.models import Snapshot
from streamer.protocol.positions import Positions, position_from_json, position_json
from streamer.protocol.ranges import RecordRange
from streamer.runtime.loops import Loop
from streamer.runtime.metrics import Metrics
from streamer.runtime.webhooks.messages import body, match_in
from streamer.runtime.webhooks.posting import post
from streamer.settings import Settings
from streamer.settings.webhooks import Webhook

logger = logging.getLogger(__name__)

_ROUND_MATCHES = 10_000
_DIGEST_MATCHES = 100
_IDLE_SECONDS = 1.0
_MAX_BACKOFF_SECONDS = 300
_EVENTS = {"profile.surged": "surges", "subject.emerged": "subjects"}


@dataclass(frozen=True)
class SenderContext:
    log: Log
    settings: Settings
    metrics: Metrics
    snapshot: Callable[[], Snapshot]


class Sender(Loop):
    name = "webhook"

    def __init__(
        self, hook: Webhook, context: SenderContext, positions: Positions, since: int
    ) -> None:
        """A new webhook begins with the scores of the time `since`, in milliseconds."""
        super().__init__()
        self._hook, self._context, self._positions = hook, context, positions
        self._log, self._topic = context.log, context.settings.topics.scores
        self._waiting_since: float | None = None
        self._state: dict[str, Any] = positions.all("webhook").get(hook.name, {})
        if not self._state or "matches" not in hook.events or not self._state["reads_scores"]:
            topics = [self._topic]
            start = position_json(self._log.topic_ids(topics), self._log.offsets_at(topics, since))
            alert = self._state.get("alert", max(map(int, positions.all("alert")), default=0))
            reads = "matches" in hook.events
            self._save(start=start, end=None, alert=alert, error=None, reads_scores=reads)

    def lag_seconds(self) -> float:
        since = None if self.stopping.is_set() else self._waiting_since
        return max(0, time.time() - since) if since else 0

    def run(self) -> None:
        while self.goes_on():
            try:
                self._post_alerts()
                pause = self._post_matches() if "matches" in self._hook.events else _IDLE_SECONDS
                self._waiting_since = None
                self.progress.succeeded()
            except StreamerError as error:
                pause, self._waiting_since = _IDLE_SECONDS, self._waiting_since or time.time()
                if self.progress.failed(error) and self.goes_on():
                    logger.warning("Webhook %s waits for the log: %s", self._hook.name, error)
            self.stopping.wait(pause)

    def _post_alerts(self) -> None:
        alerts = {int(number): alert for number, alert in self._positions.all("alert").items()}
        for number in sorted(n for n in alerts if n > self._state["alert"]):
            type, at, data = (alerts[number][name] for name in ("type", "at", "data"))
            profiles = self._profiles() if type == "profile.surged" else ()
            is_wanted = not profiles or data["profile"] in profiles
            if _EVENTS[type] in self._hook.events and is_wanted:
                self._deliver((number, at), type, at, data)
            self._save(alert=number)

    def _post_matches(self) -> float:
        """Returns how long to pause, so that the next matches gather."""
        log, topic, stored_end = self._log, self._topic, self._state["end"]
        start = position_from_json(log, topic, self._state["start"])
        end = position_from_json(log, topic, stored_end) if stored_end else log.ends([topic])
        scores, profiles = RecordRange(log, start, end), self._profiles()
        if not (scores.remaining or stored_end):
            return _IDLE_SECONDS
        found = []
        for records in scores:
            matches = ((record, match_in(record, self._hook, profiles)) for record in records)
            found += [
                ((r.timestamp, r.partition, r.offset), match) for r, match in matches if match
            ]
            if self.stopping.is_set() or (len(found) >= _ROUND_MATCHES and not stored_end):
                break
        if self.stopping.is_set():
            return 0
        if scores.expired:
            self._context.metrics.expired.labels(topic).inc(scores.expired)
            logger.error("Webhook %s lost %d scores to retention", self._hook.name, scores.expired)
        reached = position_json(log.topic_ids([topic]), scores.positions)
        if found:
            self._save(end=reached)
        found.sort(key=lambda each: each[0])
        size = _DIGEST_MATCHES if self._hook.format == "json" else max(len(found), 1)
        for first in range(0, len(found), size):
            places, digest = zip(*found[first : first + size], strict=True)
            self._deliver(places, "profile.matched", places[0][0] * 1000, {"matches": digest})
        self._save(start=reached, end=None)
        return 0 if scores.remaining else self._hook.digest_seconds if found else _IDLE_SECONDS

    def _profiles(self) -> Collection[str]:
        """The chosen ones, also under the names that they have now."""
        chosen = self._hook.profiles
        renamed = self._context.snapshot().progress.former_names if chosen else {}
        return {*chosen, *(renamed[name] for name in chosen if name in renamed)}

    def _deliver(self, identity: object, type: str, at: int, data: dict[str, Any]) -> None:
        """Try until the receiver takes it. Giving up would lose it."""
        hook, settings = self._hook, self._context.settings
        key = repr((settings.application_id, hook.name, identity)).encode()
        id = f"msg_{hashlib.blake2b(key, digest_size=16).hexdigest()}"
        message, backoff = body(hook, settings, type, at, data), 1
        self._waiting_since = at / 1e6
        while self.goes_on():
            refusal = post(hook, id, message)
            if (error := refusal.cause if refusal else None) != self._state["error"]:
                logger.warning("Webhook %s: %s", hook.name, error or "It delivers again.")
                self._save(error=error)
            if refusal is None:
                return
            self.stopping.wait(max(refusal.wait, backoff * random.uniform(0.5, 1)))
            backoff = min(2 * backoff, _MAX_BACKOFF_SECONDS)
        raise Fenced("not_leading", "It no longer leads.")

    def _save(self, **changes: Any) -> None:
        self._positions.put("webhook", self._hook.name, self._state | changes)
        self._state = self._state | changes
