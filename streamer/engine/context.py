"""What every part of the engine shares."""

from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from streamer.engine.effects import Effects, Measurement
from streamer.engine.storage import Journal
from streamer.settings import Settings

T = TypeVar("T")
Wait = Generator[None, None, T]
"""Work that spans several steps of the engine. It yields whenever it has to wait."""

Mode = Literal["live", "batch", "read"]
"""`live` serves a feed, and keeps background work to a budget. `batch` serves one caller, who waits
for all the work. `read` runs no job but a query, so its records need not be kept."""


@dataclass
class Context:
    settings: Settings
    mode: Mode
    encoder: str
    """The sentence encoder that the teacher can use here, or "" for none."""
    journal: Journal
    now: float
    """Of the last tick, in seconds since the epoch."""
    is_behind: bool = False
    """More labels are on their way, so what is learned now would only be learned again."""
    author: str | None = None
    """Who sent the command that is being applied."""
    effects: Effects = field(default_factory=Effects)

    def measure(self, metric: str, *labels: str, value: float = 1) -> None:
        self.effects.measurements.append(Measurement(metric, labels, value))
