"""Keeps the feed's subjects current while a person or a webhook wants them."""

import logging
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

from streamer.discovery.sample import Vectors
from streamer.errors import StreamerError, Unavailable
from streamer.log.interface import Log
from streamer.protocol.models import Snapshot
from streamer.protocol.ranges import TimeRange
from streamer.runtime.child_process import ONE_THREAD
from streamer.runtime.loops import Loop
from streamer.settings import Settings
from streamer.values.times import format_time

logger = logging.getLogger(__name__)

_PAUSE_FACTOR = 20
"""After a search it pauses for this many times the CPU time, so it takes under 5% of a core."""
_WANTED_SECONDS = 86_400
_ENCODED_TEXTS = 500
_TICK_SECONDS = 1.0

Result = dict[str, Any]


class DiscoveryRefresher(Loop):
    """One search runs at a time, each in a new process, so its memory is returned."""

    name = "discovery"

    def __init__(self, log: Log, settings: Settings, snapshot: Callable[[], Snapshot]) -> None:
        super().__init__()
        self._log, self._settings, self._snapshot = log, settings, snapshot
        self._vectors = Vectors(settings, _ENCODED_TEXTS)
        self._searching = threading.RLock()
        self._latest: tuple[Result, object, object] | None = None
        """With the decisions that it follows, and the inputs that it was made from."""
        self._wanted_until = self._due = 0.0

    def watch(self, known: Result | None = None) -> Result | None:
        """The latest result, unless it is `known`, or a person's decision has outdated it."""
        if time.monotonic() > self._wanted_until:
            self._latest = None
        self._wanted_until, latest = time.monotonic() + _WANTED_SECONDS, self._latest
        if latest is None or latest[0] is known:
            return None
        return latest[0] if latest[1] == self._decisions() else None

    def current(self, fresh: bool = False) -> Result:
        """As `watch`, but it waits for a search if it must."""
        if (result := self.watch()) and not fresh:
            return result
        with self._searching:
            return (None if fresh else self.watch()) or self._refresh()

    def search(self, times: TimeRange, everything: bool) -> Result:
        at = format_time(time.time_ns() // 10**9 * 10**6)
        with self._searching:
            job = pickle.dumps((self._settings, times, everything, self._vectors))
            outcome, vectors, seconds = pickle.loads(self._in_worker(job))
            if not (times or everything):
                self._vectors, self._due = vectors, time.monotonic() + _PAUSE_FACTOR * seconds
        if isinstance(outcome, StreamerError):
            raise outcome
        return {"at": at, **outcome}

    def run(self) -> None:
        while self.goes_on():
            try:
                if self._due < time.monotonic() < self._wanted_until:
                    self._refresh_if_changed()
            except StreamerError as error:
                self._due = time.monotonic() + _PAUSE_FACTOR * (_TICK_SECONDS + self.age)
                if self.progress.failed(error) and self.goes_on():
                    logger.warning("The subjects cannot be refreshed: %s", error)
            self.stopping.wait(_TICK_SECONDS)

    def _refresh_if_changed(self) -> None:
        with self._searching:
            if not self._latest or self._latest[1:] != (self._decisions(), self._inputs()):
                self._refresh()

    def _refresh(self) -> Result:
        decisions, inputs = self._decisions(), self._inputs()
        self._latest = self.search(TimeRange(), everything=False), decisions, inputs
        self.progress.succeeded()
        return self._latest[0]

    def _decisions(self) -> object:
        snapshot = self._snapshot()
        profiles = {name for name, profile in snapshot.published.items() if profile.scores}
        return profiles, snapshot.dismissed, self._log.erasures()

    def _inputs(self) -> object:
        versions = [profile.version for profile in self._snapshot().published.values()]
        return versions, self._log.ends(self._settings.topics.feeds)

    def _in_worker(self, job: bytes) -> bytes:
        command = [sys.executable, "-P", "-m", "streamer.runtime.discovery.worker"]
        deadline = time.monotonic() + self._settings.learner.job_timeout_seconds
        # In a session of its own, the worker is not reached by Ctrl-C.
        with subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | ONE_THREAD,
            start_new_session=True,
        ) as worker:
            finished = threading.Event()

            def end_when_late() -> None:
                while not finished.wait(0.2):
                    if self.stopping.is_set() or time.monotonic() > deadline:
                        worker.kill()

            threading.Thread(target=end_when_late, daemon=True).start()
            try:
                output, _ = worker.communicate(job)
            finally:
                finished.set()
        if worker.returncode:
            detail = "The search for subjects failed, or outlasted learner.job_timeout_seconds."
            raise Unavailable("discovery_failed", detail)
        return output
