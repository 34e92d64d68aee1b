"""What the engine asks of whoever runs it."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from streamer.engine.scheduling.jobs import Job
from streamer.engine.state.waiting import ReceivedLabel
from streamer.engine.storage import Changes
from streamer.errors import BadInput
from streamer.values.records import Record

Reply = dict[str, Any]


class Measurement(NamedTuple):
    """An increase of a counter or an observation of a histogram, by its name in `Metrics`."""

    metric: str
    labels: tuple[str, ...] = ()
    value: float = 1


@dataclass
class Effects:
    """Write `records` to the engine's storage before the next event.

    Make them durable all or none, with the dead letters and the replies. Jobs may start earlier,
    since their results only come back as events.
    """

    records: Changes = field(default_factory=dict)
    jobs: dict[int, Job] = field(default_factory=dict)
    """By the number of the worker that is to run it. Answer each with `Engine.job_done`."""
    replies: dict[str, Reply | Exception] = field(default_factory=dict)
    """By request."""
    dead_letters: list[tuple[Record, BadInput]] = field(default_factory=list)
    ungraded: list[ReceivedLabel] = field(default_factory=list)
    """Labels whose document may have had a score. Answer with `Engine.grade` where it had."""
    learned: list[float] = field(default_factory=list)
    """When each label was read that every profile has now learned."""
    measurements: list[Measurement] = field(default_factory=list)
    must_restart: bool = False
    """Documents were erased. Replace the workers, and whatever else holds copies of records."""
