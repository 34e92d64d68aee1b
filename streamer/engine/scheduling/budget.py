"""How much CPU time background work may take. Times are passed in."""

_SHARE = 0.1
"""Of one core."""
_BURST_SECONDS = 30
"""The most unused CPU time that is saved up."""


class Budget:
    """Foreground jobs never wait for it, but they spend it too.

    They are charged at most one burst more than background jobs have taken, so the background
    always keeps half of the share.
    """

    def __init__(self) -> None:
        self._spent_until = 0.0
        """When the CPU time that was charged has been earned: each second takes 1 / `_SHARE`."""
        self._foreground_lead = 0.0
        """How much more CPU time foreground jobs have been charged than background ones."""

    def is_spent(self, now: float) -> bool:
        return self._spent_until > now

    def charge(self, cpu_seconds: float, background: bool, now: float) -> None:
        if background:
            self._foreground_lead = max(0, self._foreground_lead - cpu_seconds)
        else:
            cpu_seconds = min(cpu_seconds, _BURST_SECONDS - self._foreground_lead)
            self._foreground_lead += cpu_seconds
        saved_since = now - _BURST_SECONDS / _SHARE
        self._spent_until = max(self._spent_until, saved_since) + cpu_seconds / _SHARE
