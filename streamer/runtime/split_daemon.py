"""The role `all` as two processes, so that the scorer has an interpreter to itself.

The child is a daemon in the role `scorer` with no server. The parent is one that does not score,
and answers the probes and `/metrics` for both. Either ends with the other.
"""

import atexit
import gc
import multiprocessing
import signal
import threading
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from multiprocessing.connection import Connection
from typing import NamedTuple

from prometheus_client import Metric

from streamer.errors import StreamerError
from streamer.log.interface import Log
from streamer.runtime.child_process import exit_with_parent, start_with_blocked_signals
from streamer.runtime.daemon import Daemon
from streamer.runtime.loops import Loop
from streamer.settings import Settings

OpenLog = Callable[[Settings], Log]

_REPORT_SECONDS = 0.2
_METRICS_SECONDS = 3
_STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}


class _Request(NamedTuple):
    is_learner_ready: bool
    wants_metrics: bool
    stop: bool


class _Report(NamedTuple):
    unhealthy: str | None = None
    unready: str | None = "The scorer is starting."
    metrics: list[Metric] | None = None
    failure: Exception | None = None


class SplitDaemon(Daemon):
    def __init__(
        self, log: Log, settings: Settings, open_log: OpenLog, start_logging: Callable[[str], None]
    ) -> None:
        """The child calls both functions, so they must be picklable."""
        super().__init__(log, settings)
        self._child_arguments = settings, open_log, start_logging, gc.get_threshold()
        self._child: _ScorerProcess | None = None

    def unhealthy(self) -> str | None:
        return super().unhealthy() or (self._child.report.unhealthy if self._child else None)

    def unready(self) -> str | None:
        return super().unready() or (self._child.report.unready if self._child else None)

    def collect(self) -> Iterable[Metric]:
        return _merged(super().collect(), self._child.metrics() if self._child else [])

    def _scoring_loop(self) -> Loop:
        self._child = _ScorerProcess(self._child_arguments, lambda: not self._awaits_learner())
        return self._child


class _ScorerProcess(Loop):
    """Asks the child how it is, again and again. A child that hangs shows as this loop's age."""

    name = "scorer"

    def __init__(self, arguments: tuple[object, ...], is_learner_ready: Callable[[], bool]) -> None:
        """Returns once the child has subscribed, or raises the reason why it cannot."""
        super().__init__()
        self.report = _Report()
        self._is_learner_ready = is_learner_ready
        self._metrics: list[Metric] = []
        self._wants_metrics = threading.Event()
        self._has_metrics = threading.Event()
        self._scraping = threading.Lock()
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, *arguments), name="scorer")
        try:
            start_with_blocked_signals(self._process, _STOP_SIGNALS)
        finally:
            theirs.close()
        # After a second Ctrl-C nothing stops the child, and the exit would wait for it.
        atexit.register(self._end)
        try:
            self._receive()
        except BaseException:
            self._end()
            raise

    def metrics(self) -> list[Metric]:
        """The last ones, if the child does not answer in time."""
        with self._scraping:
            self._has_metrics.clear()
            self._wants_metrics.set()
            self._has_metrics.wait(_METRICS_SECONDS)
            return self._metrics

    def run(self) -> None:
        goes_on = True
        while goes_on:
            if wants_metrics := self._wants_metrics.wait(_REPORT_SECONDS):
                self._wants_metrics.clear()
            goes_on = self.goes_on()
            with suppress(OSError):  # Receiving then says that it has died.
                self._pipe.send(_Request(self._is_learner_ready(), wants_metrics, not goes_on))
            self._receive()

    def join(self, timeout: float | None = None) -> None:
        super().join(timeout)
        self._end()

    def _receive(self) -> None:
        try:
            report = self.report = self._pipe.recv()
        except (EOFError, OSError):
            self._process.join(1)
            detail = f"The scorer's process has died, with status {self._process.exitcode}."
            raise ScorerDied("scorer_died", detail) from None
        if report.failure:
            raise report.failure
        if report.metrics is not None:
            self._metrics = report.metrics
            self._has_metrics.set()

    def _end(self) -> None:
        atexit.unregister(self._end)
        self._process.kill()
        self._process.join()


class ScorerDied(StreamerError):
    """As a crash of the whole daemon would, it calls for a restart."""


class _ScorerDaemon(Daemon):
    is_learner_ready = False

    def start(self) -> None:
        """The parent has prepared the log, and tries again if it is unavailable."""
        self._start_loops()

    def _awaits_learner(self) -> bool:
        return not self.is_learner_ready


def _serve(
    pipe: Connection,
    settings: Settings,
    open_log: OpenLog,
    start_logging: Callable[[str], None],
    thresholds: tuple[int, ...],
) -> None:
    exit_with_parent()
    gc.set_threshold(*thresholds)
    start_logging(settings.log_level)
    settings = settings.model_copy(update={"role": "scorer"})
    failure = None
    try:
        with closing(open_log(settings)) as log:
            daemon = _ScorerDaemon(log, settings)
            daemon.start()
            try:
                _answer(pipe, daemon)
            finally:
                daemon.stop()
    except Exception as error:
        if not isinstance(error, StreamerError | EOFError | ConnectionError):
            raise
        failure = error
    with suppress(OSError):
        pipe.send(_Report(failure=failure))


def _answer(pipe: Connection, daemon: _ScorerDaemon) -> None:
    pipe.send(_Report())
    while not (request := pipe.recv()).stop and not daemon.wait(0):
        daemon.is_learner_ready = request.is_learner_ready
        metrics = list(daemon.collect()) if request.wants_metrics else None
        pipe.send(_Report(daemon.unhealthy(), daemon.unready(), metrics))


def _merged(of_parent: Iterable[Metric], of_child: list[Metric]) -> Iterable[Metric]:
    """Counts and the use of memory add up. Of any other gauge, the worse value counts."""
    by_name = {family.name: family for family in of_child}
    for family in of_parent:
        adds_up = family.type != "gauge" or family.name.endswith(("_bytes", "_open_fds"))
        worse = min if family.name == "streamer_log_reachable" else max
        samples = {(s.name, *s.labels.items()): s for s in family.samples}
        for sample in by_name[family.name].samples if family.name in by_name else ():
            key = (sample.name, *sample.labels.items())
            if own := samples.get(key):
                values = own.value, sample.value
                is_sum = adds_up and not sample.name.endswith("_created")
                sample = own._replace(value=sum(values) if is_sum else worse(values))
            samples[key] = sample
        family.samples = list(samples.values())
        yield family
