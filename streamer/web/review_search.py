"""Searches all kept documents for the review queue, for a fraction of a second at each request."""

import math
import random
import threading
import time
from collections.abc import Callable, Container
from itertools import islice

from streamer.abbreviations.expander import Expander
from streamer.labels.review import Candidate, CandidatePool, Reason
from streamer.log.interface import behind
from streamer.protocol.commands import LookUp
from streamer.protocol.ranges import MAX_SLICES, DocumentRange, RecordRange, slices
from streamer.runtime.daemon import Daemon
from streamer.text.search import Search
from streamer.values.answers import Answers
from streamer.values.profile import Profile
from streamer.values.records import Offsets

_SLICE_RECORDS = 5000
_SECONDS = 0.5
_SECONDS_WHILE_EMPTY = 3
_LOOKED_UP_AT_ONCE = 2000
_RECHECKED = 500
_MAX_ANSWERED = 200_000


class ReviewSearch:
    """One profile and search text. The topic is read in slices, in random order, so that a search
    that is not finished has seen every period. Once the ranking has changed, it is read again.
    """

    def __init__(self, daemon: Daemon, search: Search, share: float = 1) -> None:
        """`share` is the part of the usual memory that it may take."""
        http = daemon.settings.http
        limits = (math.ceil(share * n) for n in (http.recent_scores, http.recent_scores_bytes))
        documents, characters = limits
        self.pool = CandidatePool(documents, characters, random.Random())
        self.kept = 0
        """The records of the documents topic."""
        self.lock = threading.Lock()
        self._daemon, self._search = daemon, search
        self._pending: list[tuple[Offsets, Offsets]] = []
        self._end: Offsets = {}
        self._outdated = False
        self._passes = 0

    @property
    def searched(self) -> int:
        """The records that have been read at least once."""
        unread = sum(behind(*part) for part in self._pending) if self._passes == 1 else 0
        return max(0, self.kept - unread)

    def queue(
        self, profile: Profile, limit: int, taken: Container[str] = ()
    ) -> list[tuple[Candidate, Reason]]:
        glossary = self._daemon.snapshot().glossary
        self._outdated |= self.pool.use(profile, glossary)
        self._remove_answered(profile.name, list(self.pool.candidates))
        self._plan()
        expander, started = Expander(glossary), time.monotonic()
        checked = set(self.pool.candidates)

        def wanted(candidate: Candidate) -> bool:
            return self._search.finds(candidate.document, expander.expand)

        while self._pending:
            self._read(wanted, time.monotonic() + _SECONDS)
            self._remove_answered(profile.name, list(self.pool.candidates.keys() - checked), 0)
            checked = set(self.pool.candidates)
            if len(checked) >= limit or time.monotonic() > started + _SECONDS_WHILE_EMPTY:
                break
        return self.pool.queue(limit, taken)

    def _plan(self) -> None:
        """Add what has arrived since the last request, or start a new pass."""
        whole = DocumentRange(self._daemon.log, self._daemon.settings).records
        start, end = whole.positions, whole.end
        if self._outdated and not self._pending:
            self._outdated, self._passes = False, self._passes + 1
        else:
            start = {part: max(offset, self._end.get(part, 0)) for part, offset in start.items()}
        self._end, self.kept = end, whole.size
        self._pending += slices(start, end, _SLICE_RECORDS)
        random.shuffle(self._pending)
        # A feed that is faster than the search would make the list grow without end.
        del self._pending[2 * MAX_SLICES :]

    def _read(self, wanted: Callable[[Candidate], bool], deadline: float) -> None:
        log = self._daemon.log
        documents = DocumentRange(log, self._daemon.settings)
        while self._pending and time.monotonic() < deadline:
            records = documents.records = RecordRange(log, *self._pending[-1])
            for batch in documents.with_records():
                found = (
                    Candidate(d, (r.topic, r.partition, r.offset), r.timestamp) for r, d in batch
                )
                self.pool.add(filter(wanted, found))
                if time.monotonic() > deadline:
                    break
            self._pending[-1:] = [(records.positions, records.end)] if records.remaining else []

    def _remove_answered(self, profile: str, ids: list[str], rechecked: int = _RECHECKED) -> None:
        """The latest answered ones are looked up again, since an answer may have been undone."""
        answered = self.pool.answered
        ids = [*ids, *islice(reversed(answered), rechecked)]
        before = len(answered)
        for start in range(0, max(len(ids), 1), _LOOKED_UP_AT_ONCE):
            part = ids[start : start + _LOOKED_UP_AT_ONCE]
            stored = self._daemon.client.ask(LookUp(ids=part, machines=True))["answers"]
            for id in part:
                if id in stored and Answers.from_json(stored[id]).of(profile) is not None:
                    self.pool.mark_answered([id])
                elif id in answered:
                    del answered[id]
                    self._outdated = True
        # They may have crowded unanswered documents out of the pool.
        self._outdated |= len(answered) - before > len(self.pool.candidates)
        for id in list(islice(answered, max(0, len(answered) - _MAX_ANSWERED))):
            del answered[id]
