"""One learner's loop: it gives the engine events from the log and the workers, and carries out
the effects, from its restore until it stops or is fenced.

Effects become durable in one transaction at a time, with the offsets of the labels and commands
that led to them. So, after a crash:

- before a commit, none of it happened, and the successor reads those labels and commands again;
- after an example was committed but before its profiles were, the stored queue says what was due;
- during a job, only the worker's time is lost.

After any error a learner is dropped whole. It never goes on from memory that the log may lack.
"""

import sqlite3
import time
from collections.abc import Callable
from contextlib import ExitStack, closing

from streamer.engine import groups
from streamer.engine.context import Mode, Wait
from streamer.engine.effects import Effects
from streamer.engine.engine import Engine
from streamer.errors import BadState, Fenced, Unavailable
from streamer.induction.teacher.conditions import encoder_name
from streamer.log.interface import Log, TransactionalWriter, behind
from streamer.protocol.envelope import decoding
from streamer.protocol.stored import offsets_that_hold
from streamer.runtime.learner.dispatcher import CommandDispatcher
from streamer.runtime.learner.feed import Feed
from streamer.runtime.learner.intake import LabelIntake
from streamer.runtime.learner.outbox import Outbox
from streamer.runtime.learner.pool import WorkerPool
from streamer.runtime.learner.restore import restore
from streamer.runtime.learner.scratch import Scratch
from streamer.runtime.learner.worker import vectors_path
from streamer.runtime.metrics import Metrics
from streamer.settings import Settings
from streamer.values.records import Offsets

_BATCH = 1000
_COMMIT_SECONDS = 0.5
_IDLE_COMMIT_SECONDS = 60
_TOPICS_SECONDS = 60
_SAMPLE_SECONDS = 1
_TRICKLE_SECONDS = 0.03
"""Beside a live feed, labels that trickle in share a fetch, which leaves the scorer more time."""


class Learner:
    def __init__(
        self,
        log: Log,
        settings: Settings,
        metrics: Metrics,
        mode: Mode,
        writer: TransactionalWriter | None,
        tick: Callable[[], None],
        cleanup: ExitStack,
    ) -> None:
        """With no writer it takes no commands from the log, and keeps nothing that it does."""
        self._log, self._settings, self._metrics, self._mode = log, settings, metrics, mode
        self._writer = writer
        self._outbox = Outbox(log, settings, metrics)
        scratch = self._scratch = cleanup.enter_context(
            closing(Scratch(settings.learner.scratch_dir))
        )
        engine = self._engine = self._restore(tick)
        if writer and (not settings.teacher.enabled or settings.teacher.encoder == "none"):
            vectors_path(settings, scratch.path).unlink(missing_ok=True)
        topics = settings.topics
        self._ids = log.topic_ids(
            [*topics.feeds, topics.scores, topics.labels, settings.commands_topic]
        )
        start = offsets_that_hold(engine.state.restored.offsets, self._ids)
        self._topics_due = 0.0
        self._follow_topics()
        self._feed = cleanup.enter_context(closing(Feed(log, settings, scratch, start)))
        self._pool = cleanup.enter_context(closing(WorkerPool(scratch.path, settings, metrics)))
        self.intake = LabelIntake(log, settings, metrics, engine, self._feed)
        self.dispatcher = CommandDispatcher(engine, self._read_labels)
        self._labels, self._commands = settings.topics.labels, settings.commands_topic
        inputs = [self._labels, self._commands] if writer else [self._labels]
        if writer:
            self.dispatcher.restore(scratch.records)
        self.consumed: Offsets = {p: at for p, at in start.items() if p[0] in inputs}
        self.job_counts = 0, 0
        """How many jobs run or should, and how many have been done."""
        self._reader = cleanup.enter_context(closing(log.reader(inputs, self.consumed)))
        self._labels_behind = 0
        self._timeout = self._read_due = 0.0
        self._recorded_offsets, self._recorded_consumed = start, self.consumed
        self._committed_at = time.monotonic()
        self._carry_out()  # Clients learn from the first progress which commands it takes.

    @property
    def has_work(self) -> bool:
        state = self._engine.state
        return bool(state.published_progress.profiles_pending or groups.next_due(state))

    def step(self) -> Effects:
        self._follow_topics()
        has_few_labels = self._read_inputs()
        # New answers go to a worker, and out to the scorers, before the feed is read on.
        if has_few_labels and not self.dispatcher.is_busy:
            self._carry_out()
        self.intake.follow_feed()
        self._tick()
        for worker, outcome in self._pool.finished():
            self._engine.job_done(worker, outcome)
        self.dispatcher.advance()
        effects = self._carry_out()
        self._timeout = self._poll_timeout()
        return effects

    def clear_scratch(self) -> None:
        """After an erasure, since the restore has read the records that it replaced too."""
        self._scratch.db.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")

    def finish(self) -> None:
        """Commit what was read. A successor would read it again, so this only saves work."""
        self._committed_at = float("-inf")
        self._carry_out()

    def _restore(self, tick: Callable[[], None]) -> Engine:
        log, settings, storage = self._log, self._settings, self._scratch.records
        ends = log.ends([settings.state_topic])
        try:
            restore(log, [self._outbox.models, self._outbox.state], storage, tick)
            with decoding(settings.state_topic):
                encoder = encoder_name(settings)
                return Engine(settings, storage, time.time(), self._mode, encoder)
        except BadState:
            # A learner that was paused here may have read half of what its successor wrote.
            if log.ends([settings.state_topic]) != ends:
                raise Fenced("fenced", "Another learner has taken over.") from None
            raise

    def _follow_topics(self) -> None:
        """The sample must not outlive a retention that somebody has set for the feed."""
        log, settings = self._log, self._settings
        if time.monotonic() < self._topics_due:
            return
        if log.topic_ids(self._ids) != self._ids:
            raise Unavailable("topic_replaced", "A topic was deleted and made again.")
        limits = list(map(log.chosen_retention, settings.topics.feeds))
        if "recent_documents_seconds" in settings.learner.model_fields_set:
            limits.append(settings.learner.recent_documents_seconds)
        self._engine.state.sample.seconds = min((n for n in limits if n is not None), default=None)
        self._topics_due = time.monotonic() + _TOPICS_SECONDS

    def _tick(self) -> None:
        self._engine.tick(time.time(), self._labels_behind, self._feed.has_more)

    def _read_inputs(self) -> bool:
        """Returns whether a few labels came, and no backlog."""
        window_size = self._settings.learner.window_size
        only = None if self.intake.wants_labels else [self._commands]
        if self._feed.is_flowing and not self._feed.has_more:
            time.sleep(max(0, self._read_due - time.monotonic()))
        records = self._reader.poll(_BATCH, self._timeout, only)
        self._tick()
        labels = [record for record in records if record.topic == self._labels]
        if 0 < len(labels) < window_size:
            self._read_due = time.monotonic() + _TRICKLE_SECONDS
        taken = self.intake.take(labels) and not self.intake.breaker.halted
        for record in records:
            if record.topic == self._commands:
                self.dispatcher.take(record)
        positions = self._reader.positions()
        self.consumed = self.consumed | {
            p: at for p, at in positions.items() if taken or p[0] == self._commands
        }
        if len(labels) >= window_size or self._labels_behind:
            ends = self._log.ends([self._labels])
            self._labels_behind = behind(self.consumed, ends) if taken else 0
            self._tick()
        return bool(labels) and not self._labels_behind

    def _read_labels(self) -> Wait[None]:
        """Until every label that was sent before now is an example, or waits for its document."""
        ends = self._log.ends([self._labels])
        while behind(self.consumed, ends):
            if self.intake.breaker.halted:
                raise Unavailable("halted", self.intake.breaker.halted)
            yield
        yield from self.intake.wait_for_lookups()
        # A command's own learner is short-lived, and the teacher needs all of the feed. A daemon
        # waits only for a moment, and only while it has too little to teach at all.
        is_batch = self._mode == "batch"
        is_short = self._mode == "live" and not self._engine.state.sample.is_enough
        if (is_batch or is_short) and self._engine.wants_sample:
            ends, last = self._feed.ends(), time.monotonic() + _SAMPLE_SECONDS
            while not self._feed.has_read(ends) and (is_batch or time.monotonic() < last):
                yield

    def _carry_out(self) -> Effects:
        engine, offsets = self._engine, self._feed.starts | self.consumed
        age = time.monotonic() - self._committed_at
        heartbeat = (
            self.dispatcher.has_records
            or (self.dispatcher.is_busy and age >= _COMMIT_SECONDS)
            or (offsets != self._recorded_offsets and age >= _IDLE_COMMIT_SECONDS)
        )
        stored = sorted((topic, n, at, self._ids[topic]) for (topic, n), at in offsets.items())
        effects = engine.effects(stored, heartbeat)
        for reply in effects.replies.values():
            if isinstance(reply, sqlite3.OperationalError):
                raise reply  # A full disk may have undone earlier labels too.
        if effects.records:
            self._recorded_offsets, self._recorded_consumed = offsets, self.consumed
        if effects.records or effects.jobs or engine.state.queue.jobs_done != self.job_counts[1]:
            self.job_counts = engine.scheduler.backlog(), engine.state.queue.jobs_done
        self._scratch.records.write(effects.records)
        self._scratch.db.commit()
        for worker, job in effects.jobs.items():
            self._pool.start(worker, job)
        self.intake.grade_later(effects.ungraded)
        self._metrics.pending_labels.set(engine.state.training.window.unlearned)
        self.dispatcher.add_to(effects)
        self._commit_if_due(effects, age)
        return effects

    def _commit_if_due(self, effects: Effects, age: float) -> None:
        outbox = self._outbox
        outbox.add(effects)
        is_due = outbox.is_awaited or len(outbox.records) >= 5 * _BATCH or age >= _COMMIT_SECONDS
        if self._writer and outbox.records and is_due:
            revision = self._engine.state.published_progress.revision
            outbox.commit(self._writer, self._recorded_consumed, revision)
            self._committed_at = time.monotonic()

    def _poll_timeout(self) -> float:
        """How long the next poll may wait. Labels and commands end it early; nothing else does."""
        if self._feed.has_more:
            return 0
        if self._pool.is_awaited or self.dispatcher.is_reading or self.intake.is_searching:
            return 0.005
        if self._pool.is_busy or self.dispatcher.is_busy:
            return 0.02
        if self._engine.state.training.window.is_open or self._mode != "live":
            return 0.05
        return 1 if self.intake.is_quiet and not self._outbox.records else 0.125
