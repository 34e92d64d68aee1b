"""How much CPU time background work may take. Times are passed in."""

_SHARE = 0.1
"""Of one core."""
_BURST_SECONDS = 30
"""The most unused CPU time that is saved up."""


class Budget:
    """Foreground jobs never wait for it, but they spend it too.

    They are charged at most one burst between two background jobs, so those are never starved.
    """

    def __init__(self) -> None:
        self._spent_until = 0.0
        """When the CPU time that was charged has been earned: each second takes 1 / `_SHARE`."""
        self._foreground_seconds = 0.0

    def is_spent(self, now: float) -> bool:
        return self._spent_until > now

    @property
    def is_foreground_busy(self) -> bool:
        """Whether foreground jobs have taken a whole burst since the last background job."""
        return self._foreground_seconds >= _BURST_SECONDS

    def charge(self, cpu_seconds: float, background: bool, now: float) -> None:
        if background:
            self._foreground_seconds = 0
        else:
            before = self._foreground_seconds
            self._foreground_seconds = min(before + cpu_seconds, _BURST_SECONDS)
            cpu_seconds = self._foreground_seconds - before
        saved_since = now - _BURST_SECONDS / _SHARE
        self._spent_until = max(self._spent_until, saved_since) + cpu_seconds / _SHARE
