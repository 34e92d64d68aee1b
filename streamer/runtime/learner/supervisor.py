"""Stands by until this process leads, runs a learner while it does, and then stands by again."""

import logging
import time
from contextlib import ExitStack, closing

from streamer.engine.context import Mode
from streamer.errors import Fenced, Unavailable
from streamer.log.interface import LeaderElection, Log
from streamer.runtime.learner.loop import Learner
from streamer.runtime.learner.scratch import scratch_errors
from streamer.runtime.loops import Loop
from streamer.runtime.metrics import Metrics
from streamer.runtime.progress import DISK_REASONS
from streamer.settings import Settings
from streamer.values.records import Offsets

logger = logging.getLogger(__name__)

_PAUSE_SECONDS = 1.0


class LearnerSupervisor(Loop):
    name = "learner"

    def __init__(self, log: Log, settings: Settings, metrics: Metrics, in_daemon: bool) -> None:
        """Unless `in_daemon`, the learner serves one command of the command line."""
        super().__init__()
        self.learner: Learner | None = None
        self.ready = False
        """Whether the state is restored, or another process leads."""
        self._log = log
        self._settings = settings
        self._metrics = metrics
        self._in_daemon = in_daemon
        self._restored_at: Offsets = {}
        self._has_erased = False

    @property
    def consumed(self) -> Offsets:
        """Positions in the labels and commands. What a failing learner reads, it reads again."""
        learner = self.learner
        return learner.consumed if learner and not self.progress.error else self._restored_at

    def run(self) -> None:
        while self.goes_on():
            with closing(self._log.leader_election()) as election:
                self._take_part(election)

    def _take_part(self, election: LeaderElection) -> None:
        """Returns early to resign, so that a replica with room on its disk may take over."""
        while self.goes_on():
            try:
                if election.is_leader(0.5 if self.ready else 0.05):
                    self.ready = False
                    self._serve(election)
                elif self.ready:
                    self._restored_at = {}
                    self.progress.ran()
                elif self._log.has_learner():
                    # On Kafka that may be this very process, a moment before it is told.
                    self.ready = not (self._in_daemon and election.is_leader(1))
            except (Fenced, Unavailable) as error:
                if not self._in_daemon and isinstance(error, Unavailable):
                    raise  # A person waits at a terminal, so report it at once.
                if self.progress.failed(error) and not self.stopping.is_set():
                    logger.warning("The learner stands by: %s", error)
                # The pause lets a fenced learner hear that it no longer leads.
                self.stopping.wait(_PAUSE_SECONDS)
                if error.reason in DISK_REASONS and self._settings.brokers:
                    return

    def _serve(self, election: LeaderElection) -> None:
        def tick() -> None:
            if not (self.goes_on() and election.is_leader()):
                raise Fenced("not_leading", "it no longer leads")

        log, settings, metrics = self._log, self._settings, self._metrics
        began = time.monotonic()
        with scratch_errors(), ExitStack() as cleanup:
            cleanup.callback(self._step_down)
            writer = cleanup.enter_context(closing(election.transactional_writer()))
            mode: Mode = "live" if self._in_daemon else "batch"
            learner = self.learner = Learner(log, settings, metrics, mode, writer, tick, cleanup)
            if self._has_erased:
                learner.clear_scratch()
            self._has_erased = False
            inputs = [settings.topics.labels, settings.commands_topic]
            self.ready, self._restored_at = True, log.starts(inputs) | learner.consumed
            metrics.learner_active.set(1)
            if self._in_daemon:
                logger.info("The learner is active; restored in %.1f s", time.monotonic() - began)
            while self.goes_on() and not self._has_erased:
                tick()
                self._has_erased = learner.step().must_restart
                self.progress.ran()
            learner.finish()

    def _step_down(self) -> None:
        self.learner = None
        metrics = self._metrics
        for gauge in (metrics.learner_active, metrics.pending_labels, metrics.waiting_labels):
            gauge.set(0)
        metrics.halted.labels(self._settings.topics.labels).set(0)
