"""The window in which new examples gather. Times are passed in."""

from collections import deque
from collections.abc import Iterable

from streamer.settings.runtime import LearnerSettings


class Window:
    """All profiles share the open window. Closing it makes those that it concerns due."""

    def __init__(self, settings: LearnerSettings, closed: int) -> None:
        self.closed = closed
        """The sequence number of the last example of a closed window."""
        self.profiles: set[str] = set()
        """Those for which the open window has an answer."""
        self.last_arrival = self._closed_at = self._opened_at = float("-inf")
        self._settings = settings
        self._last = closed
        self._unlearned: deque[tuple[int, float]] = deque()

    @property
    def is_open(self) -> bool:
        return self._last > self.closed

    @property
    def unlearned(self) -> int:
        return len(self._unlearned)

    def add(self, sequence: int, profiles: Iterable[str], read_at: float, now: float) -> None:
        if not self.is_open:
            self._opened_at = now
        self._last, self.last_arrival = sequence, now
        self.profiles.update(profiles)
        self._unlearned.append((sequence, read_at))

    def is_due(self, now: float, backlog: bool, idle: bool = False) -> bool:
        """Behind a backlog it stays open longer: one large induction beats many small ones.

        Examples gather only to share a job, so after a quiet spell an `idle` worker need not wait.
        """
        age = abs(now - self._opened_at)  # The clock may have been set back.
        if not self.is_open or (backlog and age < self._settings.backlog_seconds):
            return False
        is_full = self._last - self.closed >= self._settings.window_size
        waited = abs(now - self._closed_at) if idle else age
        return is_full or waited >= self._settings.window_seconds

    def close(self, now: float) -> set[str]:
        """Returns the profiles that it concerns."""
        profiles, self.profiles = self.profiles, set()
        if self.is_open:
            self.closed, self._closed_at = self._last, now
        return profiles

    def learned(self, sequence: int) -> list[float]:
        """When each label was read that is now learned for the first time."""
        times = []
        while self._unlearned and self._unlearned[0][0] <= sequence:
            times.append(self._unlearned.popleft()[1])
        return times
