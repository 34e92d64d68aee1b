"""All the work that is due, of every kind. Health, `status`, `settle` and the metrics read it.

A piece of work is an entry under its kind and a name, which for most kinds is a profile's. It is
waiting, running, or both, if it came due again after its job began. It leaves the queue only when
a job has done it, or when it is cancelled.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import chain
from typing import Any

from streamer.engine.context import Context, Wait
from streamer.engine.scheduling.budget import Budget
from streamer.engine.scheduling.jobs import Job
from streamer.errors import Unavailable

ATTEMPTS = 4
"""Whoever waits for an entry is told of a failure when it has failed this often in a row."""
_MAX_BACKOFF_SECONDS = 60


class Kind(IntEnum):
    """In order of priority."""

    UPDATE = 0
    QUERY = 1
    REBUILD = 2
    GLOSSARY = 3
    TEACH = 4
    CALIBRATE = 5
    RECOUNT = 6


@dataclass(frozen=True, slots=True)
class Entry:
    kind: Kind
    name: str
    ticket: int
    """Orders the requests. Work that follows from a job takes that job's ticket, so whoever waits
    for all the tickets so far gets their consequences too, and is not held up by later labels."""
    due: float
    background: bool = False
    """It runs within the budget for background work, unless someone waits for it."""
    failures: int = 0
    failure: str = ""
    job: Job | None = None
    """Given where a caller waits for the result. For a profile's work, the scheduler makes it."""

    @property
    def key(self) -> tuple[Kind, str]:
        return self.kind, self.name


class Queue:
    def __init__(self, context: Context) -> None:
        self.waiting: dict[tuple[Kind, str], Entry] = {}
        self.running: dict[tuple[Kind, str], Entry] = {}
        self.awaited: set[Kind] = set()
        """The kinds that a command has waited for in this step."""
        self.results: dict[str, object] = {}
        """Of entries that brought their job, until the caller takes them."""
        self.changes = 0
        self.jobs_done = 0
        self.cpu_seconds = dict.fromkeys(Kind, 0.0)
        """Of the jobs that have ended."""
        self.budget = Budget()
        self._context = context
        self._tickets = 0

    def __iter__(self) -> Iterator[Entry]:
        return chain(self.running.values(), self.waiting.values())

    def has(self, name: str, *kinds: Kind) -> bool:
        return any((kind, name) in self.waiting or (kind, name) in self.running for kind in kinds)

    def is_imminent(self, name: str, *kinds: Kind) -> bool:
        """Whether any of this work runs, or waits for nothing but a worker."""
        waiting = (self.waiting.get((kind, name)) for kind in kinds)
        is_running = any((kind, name) in self.running for kind in kinds)
        return is_running or any(entry and not entry.background for entry in waiting)

    def next_ticket(self) -> int:
        self._tickets += 1
        return self._tickets

    def add(self, entry: Entry) -> None:
        """One that already waits keeps its place and the earlier ticket."""
        if old := self.waiting.get(entry.key):
            failed = max(old, entry, key=lambda each: each.failures)
            entry = replace(
                failed,
                ticket=min(old.ticket, entry.ticket),
                due=failed.due if failed.failures else min(old.due, entry.due),
                background=old.background and entry.background,
            )
        if entry != old:
            self.waiting[entry.key] = entry
            self.changes += 1

    def start(self, entry: Entry) -> None:
        self.running[entry.key] = self.waiting.pop(entry.key)
        self.changes += 1

    def finish(self, entry: Entry) -> bool:
        """Its job has ended. False if it was interrupted or cancelled, so the result is void."""
        self.changes += 1
        return self.running.get(entry.key) is entry and bool(self.running.pop(entry.key))

    def retry(self, entry: Entry, failure: str) -> None:
        failures = entry.failures + 1
        if entry.job and failures >= ATTEMPTS:
            self.results[entry.name] = _failed(failure)
        else:
            due = self._context.now + min(_MAX_BACKOFF_SECONDS, 2 ** min(entry.failures, 10) - 1)
            self.add(replace(entry, failures=failures, failure=failure, due=due))

    def interrupt(self, name: str, *kinds: Kind) -> None:
        """Its running jobs began from a profile that is outdated, so their work waits again."""
        for kind in kinds:
            if entry := self.running.pop((kind, name), None):
                self.add(replace(entry))
                self.changes += 1

    def cancel(self, name: str, *kinds: Kind) -> list[Entry]:
        self.interrupt(name, *kinds)
        cancelled = [entry for kind in kinds if (entry := self.waiting.pop((kind, name), None))]
        self.changes += len(cancelled)
        return cancelled

    def wait_for(self, kinds: Collection[Kind]) -> Wait[None]:
        """Until the work of these kinds that is due now is done, with what follows from it."""
        last, seen = self._tickets, None
        while True:
            if seen != self.changes:
                seen = self.changes
                left = [entry for entry in self if entry.kind in kinds and entry.ticket <= last]
                if not left:
                    return
                if failing := next((each for each in left if each.failures >= ATTEMPTS), None):
                    raise _failed(failing.failure)
            self.awaited.update(kinds)
            yield

    def run(self, kind: Kind, jobs: Sequence[Job], background: bool = False) -> Wait[list[Any]]:
        """The results of these jobs, which may run side by side."""
        names = []
        for job in jobs:
            ticket = self.next_ticket()
            names.append(str(ticket))
            self.add(Entry(kind, names[-1], ticket, self._context.now, background, job=job))
        while any(name not in self.results for name in names):
            yield
        results = [self.results.pop(name) for name in names]
        if failure := next((each for each in results if isinstance(each, Unavailable)), None):
            raise failure
        return results


def _failed(failure: str) -> Unavailable:
    cause = failure.splitlines()[0]
    detail = f"Learning failed {ATTEMPTS} times ({cause}); see the learner's log."
    return Unavailable("induction_failed", detail)
