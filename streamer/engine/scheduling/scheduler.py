"""Gives the queue's work to idle workers, in the order of its kinds.

- Beside a feed, worker 0 is kept for short jobs, so that no window waits for a long one. It takes
  one only if a command waits for it, and no label has come for a second. A steady flow of labels
  needs no other worker, so the others can end and free their memory.
- Jobs with the sample of the feed go to the teacher's worker.
- Background work keeps to the `Budget`, unless a command waits for it.
"""

import logging
from dataclasses import replace
from math import ceil
from typing import NamedTuple

from streamer.engine.context import Context
from streamer.engine.scheduling import jobs
from streamer.engine.scheduling.jobs import TEACHER, Job, Outcome, Trained
from streamer.engine.scheduling.queue import Entry, Kind, Queue
from streamer.engine.scheduling.training import Training
from streamer.engine.state.examples import Examples

logger = logging.getLogger(__name__)

QUIET_SECONDS = 1.0
"""Labels no longer count as flowing after this long."""
PROFILES_PER_JOB = 16
_URGENT = Kind.UPDATE, Kind.QUERY
_LONG = Kind.REBUILD, Kind.GLOSSARY, Kind.TEACH, Kind.CALIBRATE
_REVIEW_SECONDS = 0.25
"""While the queue stays as it is, only time can make an entry ready."""
_METRIC_LABELS = {
    Kind.UPDATE: "incremental",
    Kind.REBUILD: "full",
    Kind.TEACH: "taught",
    Kind.GLOSSARY: "glossary",
}


class _Task(NamedTuple):
    entries: list[Entry]
    counts: list[tuple[int, int]]
    """For each entry's profile, its positives and negatives when the job began."""


class Scheduler:
    def __init__(
        self, context: Context, queue: Queue, training: Training, examples: Examples
    ) -> None:
        self._context = context
        self._queue = queue
        self._training = training
        self._examples = examples
        self._workers = range(context.settings.learner.workers)
        self._tasks: dict[int, _Task] = {}
        self._last_was_urgent = False
        self._reviewed: object = None
        if context.mode == "live":  # The worker that takes the windows reads the examples early.
            queue.add(Entry(Kind.QUERY, "start", 0, context.now, job=Job()))

    def pending_profiles(self) -> int:
        """How many profiles have anything left to learn."""
        names = set(filter(self._training.is_learning, self._training.window.profiles))
        for entry in self._queue:
            if entry.kind not in (Kind.QUERY, Kind.RECOUNT):
                names.update(entry.job.profiles if entry.job else [entry.name])
        return len(names)

    def backlog(self) -> int:
        """The work that runs or should: all but what the schedule itself holds back."""
        waiting = self._queue.waiting.values()
        return len(self._queue.running) + sum(not each.background for each in waiting)

    def step(self) -> None:
        context, queue, window = self._context, self._queue, self._training.window
        is_idle = not any(task.entries[0].kind == Kind.UPDATE for task in self._tasks.values())
        if window.is_due(context.now, context.is_behind, is_idle):
            self._training.close_window()
        only_queries = context.mode == "read" or (context.is_behind and window.is_open)
        review = only_queries, set(queue.awaited), context.now // _REVIEW_SECONDS
        if self._reviewed == (queue.changes, review):
            return
        for worker in (*self._workers[1:], 0, TEACHER):
            if worker not in self._tasks:
                self._fill(worker, [Kind.QUERY] if only_queries else self._kinds_for(worker))
        self._reviewed = queue.changes, review
        if window.unlearned:
            context.effects.learned += window.learned(self._training.oldest_unlearned())

    def finish(self, worker: int, outcome: Outcome) -> None:
        context, queue, task = self._context, self._queue, self._tasks.pop(worker)
        first = task.entries[0]
        valid = [pair for pair in zip(*task, strict=True) if queue.finish(pair[0])]
        if first.kind not in _URGENT:
            queue.budget.charge(outcome.cpu_seconds, first.background, context.now)
        queue.cpu_seconds[first.kind] += outcome.cpu_seconds
        priority = "background" if first.background else "foreground"
        context.measure("worker_cpu", priority, value=outcome.cpu_seconds)
        if worker == TEACHER and not outcome.failure:
            if outcome.warning and not self._training.teacher_warning:
                logger.warning("%s", outcome.warning)
            self._training.teacher_warning = outcome.warning
        effect = "failed" if outcome.failure else "unchanged" if valid else "discarded"
        for entry, counts in valid:
            if outcome.failure:
                self._retry(entry, outcome.failure)
            elif outcome.result is None:
                queue.add(entry)
            elif entry.job:
                queue.results[entry.name] = outcome.result
            elif isinstance(result := outcome.result, Trained):
                effect = "changed" if self._training.install(entry, result, counts) else effect
        queue.jobs_done += not outcome.failure
        if label := _METRIC_LABELS.get(first.kind):
            if not outcome.failure:
                context.measure("induction", label, value=outcome.seconds)
            if outcome.failure or not first.job:
                context.measure("inductions", effect)

    def _retry(self, entry: Entry, failure: str) -> None:
        # After repeated failures a profile is rebuilt alone, so that it cannot fail the others.
        is_alone = entry.kind == Kind.UPDATE and entry.failures
        self._queue.retry(replace(entry, kind=Kind.REBUILD) if is_alone else entry, failure)

    def _kinds_for(self, worker: int) -> list[Kind]:
        if worker:
            return list(_LONG)
        is_alone = len(self._workers) == 1
        if self._context.mode != "live" and not is_alone:
            return list(Kind)
        is_quiet = self._context.now - self._training.window.last_arrival >= QUIET_SECONDS
        others = [*_LONG, Kind.RECOUNT] if is_alone else [Kind.RECOUNT]
        awaited = [k for k in _LONG if is_quiet and k in self._queue.awaited and k not in others]
        # Windows never run out under a steady flow of labels, so the two take turns.
        turns = [*others, *_URGENT] if self._last_was_urgent else [*_URGENT, *others]
        return [*turns, *awaited]

    def _fill(self, worker: int, kinds: list[Kind]) -> None:
        ready = [
            entry
            for entry in self._queue.waiting.values()
            if entry.kind in kinds and self._is_ready(entry, worker)
        ]
        if worker == TEACHER and self._holds_teaching_back():
            ready = [entry for entry in ready if entry.kind != Kind.TEACH or not entry.background]
        if not ready:
            return
        first = min(ready, key=lambda entry: (kinds.index(entry.kind), entry.background))
        entries = self._sharing_a_job(first, ready)
        for entry in entries:
            self._queue.start(entry)
        counts = [self._examples.counts.of(entry.name) for entry in entries]
        self._tasks[worker] = _Task(entries, counts)
        self._last_was_urgent = first.kind in _URGENT if worker == 0 else self._last_was_urgent
        self._context.effects.jobs[worker] = first.job or self._job(first.kind, entries)
        if first.kind in _METRIC_LABELS:
            self._context.measure("queue_wait", value=max(0, self._context.now - first.due))

    def _holds_teaching_back(self) -> bool:
        """Plain rebuilds get the budget first: one job of teaching can spend it for minutes."""
        queue = self._queue
        has_rebuilds = any(
            e.kind == Kind.REBUILD and e.background and not e.failures for e in queue
        )
        return has_rebuilds and Kind.TEACH not in queue.awaited

    def _is_ready(self, entry: Entry, worker: int) -> bool:
        queue, now = self._queue, self._context.now
        with_sample = entry.job.with_sample if entry.job else entry.kind == Kind.TEACH
        if with_sample != (worker == TEACHER) or entry.key in queue.running:
            return False
        if (new := self._examples.renaming_to) and (entry.kind != Kind.UPDATE or entry.name == new):
            return False
        # Teaching follows the plain rebuild, but must not wait for the budget on its account.
        is_before = queue.has if entry.background else queue.is_imminent
        if entry.kind == Kind.TEACH and is_before(entry.name, Kind.REBUILD):
            return False
        if entry.kind in queue.awaited and not entry.failures:
            return True
        is_budgeted = entry.background and self._context.mode == "live"
        return entry.due <= now and not (is_budgeted and queue.budget.is_spent(now))

    def _sharing_a_job(self, first: Entry, ready: list[Entry]) -> list[Entry]:
        if first.job or (first.failures and first.kind != Kind.UPDATE):
            return [first]
        alike = [e for e in ready if (e.kind, e.background) == (first.kind, first.background)]
        if first.kind == Kind.UPDATE:
            return alike
        # Rebuilds come in smaller jobs towards the end, so that all workers finish together.
        share = ceil(len(alike) / (2 * len(self._workers))) if first.kind == Kind.REBUILD else None
        return [entry for entry in alike if not entry.failures][:share][:PROFILES_PER_JOB]

    def _job(self, kind: Kind, entries: list[Entry]) -> Job:
        names = tuple(entry.name for entry in entries)
        if kind == Kind.UPDATE:
            return jobs.UpdateProfiles(
                names, tuple(self._training.progress[n].learned for n in names)
            )
        if kind == Kind.RECOUNT:
            return jobs.RecountProfiles(names)
        return jobs.RebuildProfiles(names, with_sample=kind == Kind.TEACH)
