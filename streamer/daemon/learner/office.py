"""Stands by until this process leads, runs a learner while it does, and then stands by again."""

import logging
import time
from contextlib import ExitStack, closing

from streamer.daemon.learner.loop import Learner
from streamer.daemon.learner.outbox import Outbox
from streamer.daemon.learner.scratch import Scratch, scratch_errors
from streamer.daemon.learner.tenure import Tenure
from streamer.daemon.loops import Loop
from streamer.daemon.metrics import Metrics
from streamer.daemon.precedence import Precedence
from streamer.errors import Fenced, Unavailable
from streamer.log.interface import Candidacy, Log
from streamer.settings import Settings

logger = logging.getLogger(__name__)

_PAUSE_SECONDS = 1.0


class Office(Loop):
    name = "learner"

    def __init__(
        self, log: Log, settings: Settings, metrics: Metrics, precedence: Precedence, resident: bool
    ) -> None:
        """A `resident` learner belongs to a daemon. Another serves one command and leaves."""
        super().__init__()
        self.learner: Learner | None = None
        self.ready = False
        """Whether the state is restored, or another process leads."""
        self._log = log
        self._settings = settings
        self._metrics = metrics
        self._precedence = precedence
        self._resident = resident
        self._standing_by_for = ""

    def run(self) -> None:
        with closing(self._log.candidacy()) as candidacy:
            while self.goes_on():
                try:
                    if candidacy.leads(0.5 if self.ready else 0.05):
                        self.ready = False
                        self._serve(candidacy)
                    elif not self.ready and self._log.has_learner():
                        # On Kafka that may be this very process, a moment before it is told.
                        self.ready = not (self._resident and candidacy.leads(1))
                except (Fenced, Unavailable) as error:
                    if not self._resident and isinstance(error, Unavailable):
                        raise  # Someone waits at a terminal.
                    if not self.stopping.is_set() and error.reason != self._standing_by_for:
                        logger.warning("The learner stands by: %s", error)
                    self._standing_by_for = error.reason
                    # The pause lets a fenced learner hear that it no longer leads.
                    self.stopping.wait(_PAUSE_SECONDS)

    def _serve(self, candidacy: Candidacy) -> None:
        def tick() -> None:
            if not (self.goes_on() and candidacy.leads()):
                raise Fenced("not_leading", "it no longer leads")

        log, settings, metrics = self._log, self._settings, self._metrics
        began = time.monotonic()
        with scratch_errors(), ExitStack() as cleanup:
            cleanup.callback(self._step_down)
            journal = cleanup.enter_context(closing(candidacy.journal()))
            scratch = cleanup.enter_context(closing(Scratch(settings.learner.scratch_dir)))
            outbox = Outbox(log, settings, metrics)
            tenure = Tenure(log, settings, metrics, scratch, outbox, self._precedence)
            learner = self.learner = Learner(tenure, journal, tick, cleanup)
            self.ready, self._standing_by_for = True, ""
            metrics.learner_active.set(1)
            if self._resident:
                logger.info("The learner is active; restored in %.1f s", time.monotonic() - began)
                learner.stay()
            while self.goes_on():
                tick()
                learner.step()
            learner.finish()

    def _step_down(self) -> None:
        self.learner = None
        metrics = self._metrics
        for gauge in (metrics.learner_active, metrics.pending_labels, metrics.waiting_labels):
            gauge.set(0)
        metrics.halted.labels(self._settings.topics.labels).set(0)
