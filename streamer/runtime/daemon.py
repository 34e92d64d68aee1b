"""The daemon: its loops, and what the HTTP server asks of them."""

import sys
import threading
import time
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

from prometheus_client import Metric

from streamer.errors import BadSettings, Unavailable
from streamer.log.interface import Log
from streamer.protocol.client import Client
from streamer.protocol.models import ScorerCache, Snapshot
from streamer.runtime.discovery.refresher import DiscoveryRefresher
from streamer.runtime.loops import Loop
from streamer.runtime.metrics import Metrics
from streamer.runtime.monitor import Monitor
from streamer.runtime.scorer import ScorerLoop
from streamer.runtime.starter import Starter
from streamer.runtime.webhooks.notifier import Notifier
from streamer.runtime.webhooks.sender import SenderContext
from streamer.scoring.scorer import Scorer
from streamer.settings import Settings

if TYPE_CHECKING:
    from streamer.runtime.learner.supervisor import LearnerSupervisor

_STOP_SECONDS = 25
_SWITCH_SECONDS = 0.0005
"""How long a thread waits before it asks for the interpreter's lock. Python's own wait is 5 ms."""


class Daemon:
    def __init__(self, log: Log, settings: Settings) -> None:
        self.log = log
        self.settings = settings
        self.metrics = Metrics()
        self.client = Client(log, settings)
        self.discovery = DiscoveryRefresher(log, settings, self.snapshot)
        self._starter = Starter(self._prepare_and_start)
        self._loops: list[Loop] = []
        self._side_loops: list[Loop] = []
        """They wait for workers and receivers, so their age says nothing of the daemon's health."""
        self._scoring: ScorerLoop | None = None
        self._supervisor: LearnerSupervisor | None = None
        self._monitor: Monitor | None = None
        self._scorers = ScorerCache(settings.scoring)
        self._compiling = threading.Lock()

    def start(self) -> None:
        """If the log cannot be used for now, it returns all the same, and starts when it can."""
        if not self.settings.brokers and self.settings.role != "all":
            raise BadSettings("bad_setting", "The embedded log takes one daemon, in the role all.")
        if not self._starter.attempt():
            self._starter.start()

    def _prepare_and_start(self) -> None:
        self.log.prepare(self.settings.all_topics())
        self._start_loops()

    def _start_loops(self) -> None:
        log, settings, metrics = self.log, self.settings, self.metrics
        sys.setswitchinterval(_SWITCH_SECONDS)
        scoring = self._scoring_loop() if settings.role != "learner" else None
        if settings.role != "scorer":
            # Imported here, since a process that only scores needs none of it in memory.
            from streamer.runtime.learner.supervisor import LearnerSupervisor

            self._supervisor = LearnerSupervisor(log, settings, metrics, in_daemon=True)
        self._monitor = Monitor(
            log, settings, metrics, self.client.follower, self._scoring, self._supervisor
        )
        self._loops = [loop for loop in (scoring, self._supervisor, self._monitor) if loop]
        for loop in self._loops:
            metrics.loop_age.labels(loop.name).set_function(partial(getattr, loop, "age"))
            loop.start()
        self._side_loops = [self.discovery]
        if settings.output.webhooks and (supervisor := self._supervisor):
            context = SenderContext(log, settings, metrics, self.snapshot)
            self._side_loops.append(Notifier(context, self.discovery, lambda: supervisor.learner))
        for loop in self._side_loops:
            loop.start()

    def _scoring_loop(self) -> Loop:
        self._scoring = ScorerLoop(self.log, self.settings, self.metrics, self._restored_scorer)
        return self._scoring

    def collect(self) -> Iterable[Metric]:
        """As a collector of Prometheus's client does."""
        return self.metrics.registry.collect()

    def wait(self, timeout: float) -> bool:
        """Whether a loop has failed for good, now or within the time."""
        deadline = time.monotonic() + timeout
        while not self._failure() and (left := deadline - time.monotonic()) > 0:
            time.sleep(min(left, 0.25))
        return self._failure() is not None

    def stop(self) -> None:
        """Finish the batch and leave. Raises the error that ended a loop, if one did."""
        self._starter.stopping.set()
        if self._starter.progress.error:
            self._starter.join(_STOP_SECONDS)
        loops = [*self._loops, *self._side_loops]
        for loop in loops:
            loop.stopping.set()
        deadline = time.monotonic() + _STOP_SECONDS
        for loop in loops:
            loop.join(max(0, deadline - time.monotonic()))
        self.client.close()
        if failure := self._failure():
            raise failure

    def snapshot(self) -> Snapshot:
        """The profiles and the glossary that this replica scores with."""
        if not (self._monitor and self.client.follower.restored):
            raise Unavailable("restoring", self._cause() or "The profiles are still being read.")
        return self.client.follower.snapshot

    def labels_behind(self) -> int:
        reported = self.snapshot().progress.labels_behind
        is_stuck = self._monitor and "learner" in self._monitor.problems()
        return (
            max(reported, self._monitor.labels_behind) if self._monitor and is_stuck else reported
        )

    def scorer(self) -> Scorer:
        with self._compiling:
            return self._scorers.scorer(self.snapshot())

    def unhealthy(self) -> str | None:
        """Why the process should be restarted, if it should."""
        for loop in self._loops:
            if loop.failure or loop.age > self.settings.scorer.stall_seconds:
                return f"The {loop.name} loop has not advanced for {loop.age:.0f} seconds."
        return None

    def unready(self) -> str | None:
        """Why the daemon cannot do its work now, if it cannot."""
        if cause := self._cause():
            return cause
        if not self._monitor:
            return "The daemon is starting."
        if not self.client.follower.restored or (self._supervisor and not self._supervisor.ready):
            error = self._supervisor and self._supervisor.progress.error
            return f"The state is being restored. {error or ''}".strip()
        learner = self._supervisor and self._supervisor.learner
        halts = (self._scoring and self._scoring.breaker, learner and learner.intake.breaker)
        return next((halt.halted for halt in halts if halt and halt.halted), None)

    def _restored_scorer(self) -> Scorer | None:
        follower = self.client.follower
        if not follower.restored:
            return None
        # Only the learner can tell a first start from the loss of the models topic.
        is_doubtful = not follower.snapshot.progress.revision and self._awaits_learner()
        return None if is_doubtful else self.scorer()

    def _awaits_learner(self) -> bool:
        return self._supervisor is not None and not self._supervisor.ready

    def _cause(self) -> str | None:
        """What keeps work from being done, if anything is known to."""
        if error := self._starter.progress.error:
            return f"Waiting to start. {error}"
        if not self._monitor:
            return None
        if error := self._monitor.progress.error:
            return f"The log does not answer. {error}"
        return " ".join(problem.detail for problem in self._monitor.problems().values()) or None

    def _failure(self) -> Exception | None:
        loops = self._starter, *self._loops, *self._side_loops
        return next((loop.failure for loop in loops if loop.failure), None)
