"""What the parts of a learner share, from its election until it fails or stops."""

from dataclasses import dataclass

from streamer.daemon.learner.outbox import Outbox
from streamer.daemon.learner.scratch import Scratch
from streamer.daemon.metrics import Metrics
from streamer.daemon.precedence import Precedence
from streamer.log.interface import Log
from streamer.settings import Settings


@dataclass(frozen=True, slots=True)
class Tenure:
    log: Log
    settings: Settings
    metrics: Metrics
    scratch: Scratch
    outbox: Outbox
    precedence: Precedence
