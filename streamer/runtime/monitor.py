"""Compares each loop's positions with the log's end offsets: for the lag, and to see it stuck."""

import logging
from collections.abc import Mapping
from typing import TYPE_CHECKING

from streamer.errors import Unavailable
from streamer.log.interface import Log
from streamer.protocol.follower import Follower
from streamer.runtime.loops import Loop
from streamer.runtime.memory import release_free_memory
from streamer.runtime.metrics import Metrics
from streamer.runtime.progress import NO_PROGRESS, Problem, ProgressCheck
from streamer.runtime.scorer import ScorerLoop
from streamer.settings import Settings
from streamer.values.profile import Profile
from streamer.values.records import Offsets

if TYPE_CHECKING:
    from streamer.runtime.learner.supervisor import LearnerSupervisor

logger = logging.getLogger(__name__)

_INTERVAL_SECONDS = 2.0


class Monitor(Loop):
    name = "monitor"

    def __init__(
        self,
        log: Log,
        settings: Settings,
        metrics: Metrics,
        follower: Follower,
        scorer: ScorerLoop | None,
        supervisor: "LearnerSupervisor | None",
    ) -> None:
        super().__init__()
        self.labels_behind = 0
        """On the replica that leads. The learner's own count stands still while it is stuck."""
        self._log = log
        self._settings = settings
        self._metrics = metrics
        self._follower = follower
        self._scorer = scorer
        self._supervisor = supervisor
        self._inputs = [topic.name for topic in settings.all_topics() if topic.kind == "input"]
        self._following = ProgressCheck("follower")
        self._training = ProgressCheck("trainer")
        limit = settings.scorer.stuck_seconds
        self._limits = {loop.progress: limit for loop in (scorer, supervisor) if loop}
        self._limits[self._following] = limit
        self._limits[self._training] = limit + settings.learner.job_timeout_seconds
        self._reported: dict[str, str] = {}
        for check in self._limits:
            metrics.stuck.labels(check.name, NO_PROGRESS).set(0)
        self._expired = dict.fromkeys(self._inputs, 0)
        self._counted: Mapping[str, Profile] = {}

    def problems(self) -> dict[str, Problem]:
        """By the name of the loop that is stuck."""
        found = {check.name: check.problem(limit) for check, limit in self._limits.items()}
        return {name: problem for name, problem in found.items() if problem}

    def run(self) -> None:
        while self.goes_on():
            if self._follower.failure:
                raise self._follower.failure
            self._measure_backlogs()
            self._report_problems()
            self._count_expired()
            self._follow_models()
            release_free_memory()
            self.stopping.wait(min(_INTERVAL_SECONDS, self._settings.scorer.stuck_seconds / 2))

    def _measure_backlogs(self) -> None:
        settings = self._settings
        try:
            ends = self._log.ends([*self._inputs, settings.commands_topic, settings.models_topic])
            self._log.maintain()
        except Unavailable as error:
            if self.progress.failed(error):
                logger.warning("The log does not answer: %s", error)
        else:
            if self.progress.error:
                logger.info("The log answers again")
            self.progress.succeeded()
            self._observe(ends)
        self._metrics.log_reachable.set(not self.progress.error)

    def _observe(self, ends: Offsets) -> None:
        def lag(positions: Offsets, topic: str | None = None) -> int:
            held = ((p, at) for p, at in positions.items() if topic in (None, p[0]))
            return sum(max(0, ends.get(partition, at) - at) for partition, at in held)

        scorer, supervisor = self._scorer, self._supervisor
        scored = scorer.consumed if scorer else {}
        learned = supervisor.consumed if supervisor else {}
        for topic in self._inputs:
            self._metrics.lag.labels(topic).set(lag(scored | learned, topic))
        self.labels_behind = lag(learned, self._settings.topics.labels)
        # A halted topic is reported as that.
        if scorer:
            waiting = 0 if scorer.breaker.halted else lag(scored)
            scorer.progress.observe(waiting, "documents", scored)
        if supervisor:
            learner = supervisor.learner
            waiting = 0 if learner and learner.intake.breaker.halted else lag(learned)
            supervisor.progress.observe(waiting, "labels and commands", learned)
            backlog, done = learner.job_counts if learner else (0, 0)
            self._training.observe(backlog, "jobs", done)
        followed = {(self._settings.models_topic, 0): 0} | self._follower.positions
        what = f"records of {self._settings.models_topic}, perhaps behind an open transaction,"
        self._following.observe(lag(followed), what, followed)

    def _report_problems(self) -> None:
        problems = self.problems()
        for name, reason in self._reported.items():
            if name not in problems:
                logger.info("The %s works again", name)
            if name not in problems or problems[name].reason != reason:
                self._metrics.stuck.labels(name, reason).set(0)
        for name, problem in problems.items():
            if self._reported.get(name) != problem.reason:
                logger.error("%s", problem.detail)
            self._metrics.stuck.labels(name, problem.reason).set(1)
        self._reported = {name: problem.reason for name, problem in problems.items()}

    def _count_expired(self) -> None:
        totals = {**self._expired, **self._log.expired()}
        for topic, total in totals.items():
            self._metrics.expired.labels(topic).inc(total - self._expired.get(topic, 0))
        self._expired = totals

    def _follow_models(self) -> None:
        snapshot = self._follower.snapshot
        published = snapshot.published
        in_use = [name for name, profile in published.items() if not profile.controls.retired]
        self._metrics.follow_models(in_use, snapshot.groups)
        self._metrics.follow_quality(snapshot)
        for name, profile in published.items():
            if profile is not self._counted.get(name):
                rules = 0 if profile.controls.retired else len(profile.rules)
                self._metrics.profile_rules.labels(name).set(rules)
                self._metrics.profile_version.labels(name).set(profile.version)
        for name in self._counted.keys() - published.keys():
            self._metrics.profile_rules.remove(name)
            self._metrics.profile_version.remove(name)
        self._counted = published
