"""Many seeded crashes of a daemon on the embedded log, each in the middle of a write.

A crash comes at the n-th writing statement of the scorer or of the learner, or a moment later, so
that some land inside a commit. The daemons are forked from one process that has the imports.
"""

import logging
import multiprocessing
import os
import signal
import sqlite3
import threading
import time
from itertools import count
from math import inf
from pathlib import Path
from random import Random
from typing import Any
from unittest.mock import patch

from streamer.log.open import open_log
from streamer.runtime.daemon import Daemon
from streamer.settings import Settings
from tools.faults.audit import Audit
from tools.faults.scenario import Scenario, without_encoder
from tools.faults.workload import Workload

logger = logging.getLogger(__name__)

_STATEMENTS = {"scorer": 25, "learner": 16}
"""About as many as each makes of one share of the feed."""
_IDLE_SECONDS = 0.5
_IDLE = 3
"""The exit code of a daemon that ran out of work before its statement. It is not counted."""


def with_crashes(
    folder: Path, workload: Workload, crashes: int, seed: int, seconds: float = inf
) -> Audit:
    sections = {"scorer": {"batch_size": 4}, "learner": {"scratch_dir": folder}}
    settings = without_encoder(Settings.model_validate({"data_dir": folder / "data", **sections}))
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__])
    random, feed, deadline = Random(seed), workload.feed, time.monotonic() + seconds
    with Scenario(settings, folder, workload) as scenario:
        first = scenario.replicas.add().wait_ready()
        scenario.create_profiles()
        scenario.learn_glossary_from_feed()
        scenario.replicas.stop(first)
        for n in range(crashes):
            if time.monotonic() > deadline:
                logger.warning("Out of time after %d crashes. The rest of the feed follows.", n)
                scenario.send(feed[len(feed) * n // crashes :])
                break
            scenario.send(feed[len(feed) * n // crashes : len(feed) * (n + 1) // crashes])
            loop = random.choice(list(_STATEMENTS))
            statement, delay = random.randint(1, _STATEMENTS[loop]), random.choice([0, 0.002])
            # Every learner writes its epoch, so the retry does crash.
            for point in ((loop, statement, delay * random.random()), ("learner", 2, 0)):
                daemon = context.Process(target=_live, args=(settings, *point))
                daemon.start()
                daemon.join()
                if daemon.exitcode != _IDLE:
                    break
            if daemon.exitcode != -signal.SIGKILL:
                raise RuntimeError(f"Daemon {n} ended by itself, with {daemon.exitcode}.")
            if n % 10 == 9:
                logger.info("Crash %d of %d", n + 1, crashes)
                scenario.read_models()
        scenario.replicas.add().wait_ready()
        return scenario.finish()


def _live(settings: Settings, loop: str, fatal: int, delay: float) -> None:
    os.setpgid(0, 0)  # So that its workers die with it.
    statements, connect = count(1), sqlite3.connect

    def crash() -> None:
        os.killpg(os.getpid(), signal.SIGKILL)

    def trace(statement: str) -> None:
        is_write = statement.startswith(("BEGIN IMMEDIATE", "INSERT", "DELETE", "COMMIT"))
        if is_write and threading.current_thread().name == loop and next(statements) == fatal:
            threading.Timer(delay, crash).start() if delay else crash()

    def traced(path: Any, **options: Any) -> sqlite3.Connection:
        connection: sqlite3.Connection = connect(path, **options)
        if "log.sqlite" in str(path):
            # Readers commit too, so a connection is traced from its first write on.
            connection.set_trace_callback(
                lambda sql: connection.set_trace_callback(trace) if "synchronous" in sql else None
            )
        return connection

    with patch.object(sqlite3, "connect", traced):
        daemon = Daemon(open_log(settings), settings)
        daemon.start()
        while daemon.unready() and not daemon.wait(0):
            time.sleep(0.02)
        if daemon.wait(_IDLE_SECONDS):
            daemon.stop()
    for worker in multiprocessing.active_children():
        worker.kill()
    os._exit(_IDLE)
