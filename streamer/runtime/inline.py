"""The engine with its records in memory and its jobs in the calling thread, for `Model`."""

import time
import uuid
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import orjson

from streamer.engine.effects import Effects, Reply
from streamer.engine.engine import Engine
from streamer.engine.scheduling.jobs import Job, Outcome
from streamer.engine.storage import MemoryStorage
from streamer.engine.worker import WorkerState
from streamer.induction.teacher.conditions import encoder_name
from streamer.induction.teacher.vector_cache import open_vectors
from streamer.protocol.commands import Command, Settle
from streamer.protocol.models import MODEL_KINDS, Snapshot
from streamer.protocol.table import Row
from streamer.settings import Settings


class InlineLearner:
    def __init__(self, settings: Settings, storage: MemoryStorage) -> None:
        learner = settings.learner.model_copy(update={"workers": 1})
        self._settings = settings.model_copy(update={"learner": learner})
        self.storage = storage
        self._has_warned = False
        self._restore()

    def _restore(self) -> None:
        settings, storage = self._settings, self.storage
        self.engine = Engine(settings, storage, time.time(), "batch", encoder_name(settings))
        stored = ((kind, *item[1:]) for kind in MODEL_KINDS for item in storage.items(kind))
        rows = (Row(kind, name, orjson.loads(value)) for kind, name, value in stored)
        self.snapshot = Snapshot().after("", rows)
        """What a daemon's scorers would have read."""
        self._workers: dict[int, WorkerState] = {}

    @contextmanager
    def transaction(self) -> Iterator[Engine]:
        """For events that must all be taken, or none. Call `settle` afterwards."""
        self.engine.tick(time.time())
        with self.engine.state.transaction():
            yield self.engine

    def ask(self, command: Command) -> Reply:
        """The reply, as JSON would carry it."""
        reply: Reply = orjson.loads(orjson.dumps(self._run(command)))
        return reply

    def settle(self) -> None:
        """Do all the work that is due."""
        self._run(Settle(batch="", recount=True))
        if (problems := self._run(Settle()).get("warnings")) and not self._has_warned:
            self._has_warned = True
            warnings.warn(problems[0], stacklevel=4)

    def _run(self, command: Command) -> Reply:
        request, reply = uuid.uuid4().hex, None
        try:
            self.engine.tick(time.time())
            self.engine.command(request, command)
            while reply is None:
                effects = self.engine.effects()
                self._store(effects)
                reply = effects.replies.get(request)
                for worker, job in effects.jobs.items():
                    # Work that is handed back stays due, so a read does none that it can avoid.
                    self.engine.job_done(
                        worker, self._work(worker, job) if reply is None else Outcome()
                    )
                self.engine.tick(time.time())
        except BaseException:  # As a daemon would after a crash. What was due stays due.
            self._restore()
            raise
        if isinstance(reply, Exception):
            raise reply
        return reply

    def _store(self, effects: Effects) -> None:
        self.storage.write(effects.records)
        changes = (change for change in effects.records.items() if change[0][0] in MODEL_KINDS)
        rows = (Row(*key, value and orjson.loads(value)) for key, value in changes)
        self.snapshot = self.snapshot.after("", rows)
        if effects.must_restart:
            self._workers.clear()

    def _work(self, worker: int, job: Job) -> Outcome:
        if worker not in self._workers:
            vectors = partial(open_vectors, self._settings)
            self._workers[worker] = WorkerState(self.storage, self._settings, vectors)
        return self._workers[worker].run(job)
