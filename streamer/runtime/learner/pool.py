"""Runs the engine's jobs on worker processes."""

import logging
import time
from collections.abc import Iterator
from pathlib import Path

from streamer.engine.scheduling.jobs import TEACHER, Job, Outcome
from streamer.runtime.learner.worker import Worker
from streamer.runtime.metrics import Metrics
from streamer.settings import Settings

logger = logging.getLogger(__name__)

_NICENESS = 10
"""Of all workers but the first, which takes the windows: scoring and windows go before rebuilds."""
_IDLE_SECONDS = 120
"""Those others end when they have had no job for this long, which frees their memory."""


class WorkerPool:
    def __init__(self, scratch: Path, settings: Settings, metrics: Metrics) -> None:
        numbers = *range(settings.learner.workers), TEACHER
        self._workers = {n: Worker(scratch, settings, _NICENESS if n else 0) for n in numbers}
        self._metrics = metrics
        self._running: set[int] = set()
        self._idle_since: dict[int, float] = {}

    @property
    def is_busy(self) -> bool:
        return bool(self._running)

    @property
    def is_awaited(self) -> bool:
        """Whether the worker that takes the windows has a job."""
        return 0 in self._running

    def start(self, number: int, job: Job) -> None:
        self._running.add(number)
        self._idle_since.pop(number, None)
        self._workers[number].start(job)

    def finished(self) -> Iterator[tuple[int, Outcome]]:
        now = time.monotonic()
        for number in [n for n, since in self._idle_since.items() if now - since > _IDLE_SECONDS]:
            del self._idle_since[number]
            self._workers[number].end_process()
        for number in sorted(self._running):
            if outcome := self._workers[number].outcome():
                self._running.remove(number)
                if number:
                    self._idle_since[number] = now
                if outcome.failure:
                    logger.error(
                        "Replacing a worker, whose job will run again: %s", outcome.failure
                    )
                    self._metrics.worker_restarts.inc()
                yield number, outcome

    def close(self) -> None:
        for worker in self._workers.values():
            worker.close()
