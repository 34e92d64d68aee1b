"""A spawned process that runs one job at a time, and is replaced when it dies or hangs."""

import gc
import multiprocessing
import os
import signal
import sqlite3
import time
import traceback
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Literal

from streamer.engine.scheduling.jobs import Job, Outcome
from streamer.runtime.child_process import ONE_THREAD, exit_with_parent, start_with_blocked_signals
from streamer.runtime.learner.recent import recent_texts
from streamer.runtime.learner.scratch import ScratchStorage
from streamer.runtime.memory import release_free_memory
from streamer.settings import Settings

# Forking is unsafe beside threads, and on macOS once the numeric libraries are loaded.
START_METHOD: Literal["spawn"] = "spawn"
_LONG_JOB_SECONDS = 0.25
"""After a shorter one, the next would spend too much of its time on getting the memory back."""


def vectors_path(settings: Settings, scratch: Path) -> Path:
    """Where the encoder's vectors are cached. On Kafka, a new learner computes them again."""
    return (scratch.parent if settings.brokers else settings.data_dir) / "vectors.db"


class Worker:
    """The process starts with the first job, and again with the first after it has ended."""

    def __init__(self, scratch: Path, settings: Settings, niceness: int) -> None:
        self._arguments = (scratch, settings, niceness, gc.get_threshold())
        self._timeout = self._first_timeout = settings.learner.job_timeout_seconds
        # A pipe blocks while the other end does not read, so a thread does the talking.
        self._io_thread = ThreadPoolExecutor(1, "worker")
        self._child: tuple[BaseProcess, Connection] | None = None
        self._running: Future[Outcome] | None = None
        self._started_at = 0.0

    @property
    def job_seconds(self) -> float:
        return time.monotonic() - self._started_at

    def start(self, job: Job) -> None:
        _, pipe = self._child = self._child or self._spawn()
        self._started_at = time.monotonic()
        self._running = self._io_thread.submit(_exchange, pipe, job)

    def outcome(self) -> Outcome | None:
        """How the job ended, or None while it runs."""
        assert self._running
        if self._running.done():
            outcome = self._running.result()
        elif self.job_seconds > self._timeout:
            outcome = Outcome(failure=f"the job took more than {self._timeout:g} seconds")
            # It may have been only slow, and its replacement must read the examples first.
            self._timeout *= 2
        else:
            return None
        if outcome.failure:
            self.end_process()
        else:
            self._timeout = self._first_timeout
        return outcome

    def close(self) -> None:
        self.end_process()
        self._io_thread.shutdown()

    def _spawn(self) -> tuple[BaseProcess, Connection]:
        os.environ.update(ONE_THREAD)
        context = multiprocessing.get_context(START_METHOD)
        ours, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(theirs, *self._arguments), daemon=True)
        start_with_blocked_signals(process, {signal.SIGINT})
        theirs.close()
        return process, ours

    def end_process(self) -> None:
        if self._child:
            process, pipe = self._child
            process.kill()
            process.join()
            self._io_thread.submit(pipe.close)
            self._child = None


def _exchange(pipe: Connection, job: Job) -> Outcome:
    try:
        pipe.send(job)
        outcome: Outcome = pipe.recv()
    except (EOFError, OSError):
        return Outcome(failure="the worker died")
    return outcome


def _serve(
    pipe: Connection, scratch: Path, settings: Settings, niceness: int, thresholds: tuple[int, ...]
) -> None:
    exit_with_parent()
    os.nice(niceness)
    gc.set_threshold(*thresholds)
    from streamer.engine.worker import WorkerState
    from streamer.induction.teacher.vector_cache import open_vectors

    db = sqlite3.connect(scratch)
    state = WorkerState(
        ScratchStorage(db),
        settings,
        partial(open_vectors, settings, vectors_path(settings, scratch)),
        partial(recent_texts, db, settings.learner.glossary_documents),
    )
    reported = 0.0
    while True:
        try:
            job = pipe.recv()
        except (EOFError, OSError):
            return
        began = time.perf_counter()
        try:
            outcome = replace(state.run(job), seconds=time.perf_counter() - began)
        except Exception as error:
            # The message could quote a document, so only the kind and the place are told.
            frames = "".join(traceback.format_tb(error.__traceback__))
            outcome = Outcome(failure=f"{type(error).__name__}\n{frames}")
        spent = time.process_time()
        pipe.send(replace(outcome, cpu_seconds=spent - reported))
        reported = spent
        if outcome.seconds > _LONG_JOB_SECONDS:
            release_free_memory()
