"""Runs the engine's jobs on worker processes."""

import logging
import time
from collections.abc import Iterator
from pathlib import Path

from streamer.engine.scheduling.jobs import (
    TEACHER,
    FindAffectedProfiles,
    InduceGlossary,
    Job,
    Outcome,
)
from streamer.runtime.learner.worker import Worker
from streamer.runtime.metrics import Metrics
from streamer.settings import Settings

logger = logging.getLogger(__name__)

_NICENESS = 10
"""Of all workers but the first, which takes the windows: scoring and windows go before rebuilds."""
_IDLE_SECONDS = 120
"""Those others end when they have had no job for this long, which frees their memory."""
_WINDOW_SECONDS = 1
_GLOSSARY_IDLE_SECONDS = 3
"""On a young feed, one update of the glossary follows another."""


class WorkerPool:
    """A glossary is learned in a process of its own, which soon ends and frees the lexicon."""

    def __init__(self, scratch: Path, settings: Settings, metrics: Metrics) -> None:
        numbers = *range(settings.learner.workers), TEACHER
        self._workers = {n: Worker(scratch, settings, _NICENESS if n else 0) for n in numbers}
        self._for_glossary = {n: Worker(scratch, settings, _NICENESS) for n in numbers}
        self._metrics = metrics
        self._running: dict[int, Worker] = {}
        self._ends_at: dict[Worker, float] = {}

    @property
    def is_busy(self) -> bool:
        return bool(self._running)

    @property
    def is_awaited(self) -> bool:
        """Whether the worker that takes the windows has a job that may end at any moment."""
        return 0 in self._running and self._running[0].job_seconds < _WINDOW_SECONDS

    def start(self, number: int, job: Job) -> None:
        is_for_glossary = isinstance(job, InduceGlossary | FindAffectedProfiles)
        workers = self._for_glossary if is_for_glossary else self._workers
        worker = self._running[number] = workers[number]
        self._ends_at.pop(worker, None)
        worker.start(job)

    def finished(self) -> Iterator[tuple[int, Outcome]]:
        now = time.monotonic()
        for worker in [worker for worker, end in self._ends_at.items() if now > end]:
            del self._ends_at[worker]
            worker.end_process()
        for number, worker in sorted(self._running.items()):
            if outcome := worker.outcome():
                del self._running[number]
                if worker is self._for_glossary[number]:
                    self._ends_at[worker] = now + _GLOSSARY_IDLE_SECONDS
                elif number:
                    self._ends_at[worker] = now + _IDLE_SECONDS
                if outcome.failure:
                    logger.error(
                        "Replacing a worker, whose job will run again: %s", outcome.failure
                    )
                    self._metrics.worker_restarts.inc()
                yield number, outcome

    def close(self) -> None:
        for worker in (*self._workers.values(), *self._for_glossary.values()):
            worker.close()
