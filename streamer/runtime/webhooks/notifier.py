"""Runs the webhooks on the replica whose learner is active, so that they fail over with it."""

import logging
import time
from collections.abc import Callable
from contextlib import ExitStack, closing

from streamer.errors import Unavailable
from streamer.protocol.positions import Positions
from streamer.runtime.discovery.refresher import DiscoveryRefresher
from streamer.runtime.loops import Loop
from streamer.runtime.webhooks.alerts import record_alerts
from streamer.runtime.webhooks.sender import Sender, SenderContext

logger = logging.getLogger(__name__)

_TICK_SECONDS = 0.5
_STOP_SECONDS = 5


class Notifier(Loop):
    name = "notifier"

    def __init__(
        self, context: SenderContext, discovery: DiscoveryRefresher, learner: Callable[[], object]
    ) -> None:
        """`learner` gives None unless this replica leads, and another object each time it does."""
        super().__init__()
        self._context, self._discovery, self._learner = context, discovery, learner
        self._hooks = context.settings.output.webhooks
        self._began = time.time_ns() // 10**6

    def run(self) -> None:
        while self.goes_on():
            try:
                if learner := self._learner():
                    self._serve(learner)
            except Unavailable as error:
                if self.progress.failed(error):
                    logger.warning("The webhooks wait for the log: %s", error)
            self.stopping.wait(_TICK_SECONDS)

    def _serve(self, learner: object) -> None:
        context, recorded = self._context, None
        with ExitStack() as cleanup:
            positions = cleanup.enter_context(closing(Positions(context.log, context.settings)))
            senders = [Sender(hook, context, positions, self._began) for hook in self._hooks]
            for hook, sender in zip(self._hooks, senders, strict=True):
                context.metrics.webhook_lag.labels(hook.name).set_function(sender.lag_seconds)
                sender.start()
                cleanup.callback(sender.join, _STOP_SECONDS / len(senders))
            for sender in senders:
                cleanup.callback(sender.stopping.set)
            while self.goes_on() and self._learner() is learner:
                if failure := next((sender.failure for sender in senders if sender.failure), None):
                    raise failure
                wants_alerts = any(hook.events != {"matches"} for hook in self._hooks)
                if wants_alerts and (result := self._discovery.watch(recorded)):
                    record_alerts(positions, result, time.time_ns() // 1000)
                    recorded = result
                self.stopping.wait(_TICK_SECONDS)
