"""Tells a loop that works from one that only turns: is work waiting, and is any being done?"""

import time
from collections.abc import Callable
from typing import NamedTuple

from streamer.errors import StreamerError

DISK_REASONS = ("disk_full", "disk_error")
_LASTING_REASONS = (*DISK_REASONS, "no_encoder")
NO_PROGRESS = "no_progress"
_QUIET_SECONDS = 5


class Problem(NamedTuple):
    reason: str
    detail: str


class ProgressCheck:
    """A loop reports its errors and successes, and the monitor reports its backlog."""

    def __init__(self, name: str, clock: Callable[[], float] = time.monotonic) -> None:
        self.name = name
        self.error: StreamerError | None = None
        """The last one, until the loop works again."""
        self._clock = clock
        self._failing_since = self._failed_at = self._advanced_at = clock()
        self._mark: object = None
        self._backlog = ""

    def failed(self, error: StreamerError) -> bool:
        """Returns whether the cause is a new one, and so worth a line in the log."""
        previous, self._failed_at = self.error, self._clock()
        if previous is None:
            self._failing_since = self._failed_at
        self.error = error
        return previous is None or previous.reason != error.reason

    def succeeded(self) -> None:
        self.error = None

    def ran(self) -> None:
        """A turn without an error. A failing loop has those too, so only a run of them counts."""
        if self.error and self._clock() - self._failed_at > _QUIET_SECONDS:
            self.error = None

    def observe(self, waiting: int, what: str, mark: object) -> None:
        """`mark` is any value that changes when some of the waiting work is done."""
        if not waiting or not self._backlog or mark != self._mark:
            self._advanced_at = self._clock()
        self._mark, self._backlog = mark, f"{waiting:,} {what} wait" if waiting else ""

    def problem(self, limit: float) -> Problem | None:
        """A full disk or a missing model does not pass by itself, so it counts at once."""
        now, error = self._clock(), self.error
        is_idle = bool(self._backlog) and now - self._advanced_at >= limit
        if error and (
            is_idle or error.reason in _LASTING_REASONS or now - self._failing_since >= limit
        ):
            return Problem(error.reason, f"The {self.name} is stuck. {error}")
        if is_idle:
            idle = f"none was done in {now - self._advanced_at:.0f} seconds"
            return Problem(NO_PROGRESS, f"The {self.name} is stuck: {self._backlog}, and {idle}.")
        return None
