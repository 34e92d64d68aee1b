"""What a replica remembers between requests for the review queue."""

import threading
import time
from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

T = TypeVar("T")

_FULL_SEARCHES = 6
_MAX_ENTRIES = 256
_IDLE_SECONDS = 120
_HOLD_SECONDS = 300


class Searches(Generic[T]):
    """A search in use is never dropped for another, since it would start again and never finish.

    Search number n gets 6 / n of the usual memory, so all 256 take 29 times that of one.
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._lock = clock, threading.Lock()
        self._by_last_use: dict[tuple[str, ...], tuple[float, T]] = {}

    def get(self, key: tuple[str, ...], start: Callable[[float], T]) -> T:
        """`start` makes a new search, given its share of the usual memory."""
        with self._lock:
            kept, now = self._by_last_use, self._clock()
            known = kept.pop(key, None)
            for other, (used, _) in list(kept.items()):
                if len(kept) >= (_FULL_SEARCHES if now - used > _IDLE_SECONDS else _MAX_ENTRIES):
                    del kept[other]
            search = known[1] if known else start(min(1, _FULL_SEARCHES / (len(kept) + 1)))
            kept[key] = now, search
            return search


class Holds:
    """The documents that each reviewer of a profile was given last."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._lock = clock, threading.Lock()
        self._given: dict[tuple[str, str], tuple[float, frozenset[str]]] = {}

    def of_others(self, profile: str, reviewer: str) -> set[str]:
        with self._lock:
            since = self._clock() - _HOLD_SECONDS
            return {
                id
                for (name, other), (at, ids) in self._given.items()
                if name == profile and other != reviewer and at > since
                for id in ids
            }

    def give(self, profile: str, reviewer: str, ids: Iterable[str]) -> None:
        with self._lock:
            self._given.pop((profile, reviewer), None)
            self._given[profile, reviewer] = self._clock(), frozenset(ids)
            if len(self._given) > _MAX_ENTRIES:
                del self._given[next(iter(self._given))]
