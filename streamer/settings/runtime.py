"""Settings of the scorer and the learner."""

from pathlib import Path
from typing import Literal

from pydantic import Field, PositiveFloat, PositiveInt

from streamer.settings.section import Section


class ScorerSettings(Section):
    """How the feed is consumed."""

    batch_size: PositiveInt = 512
    """The most documents scored and published together."""
    batch_seconds: float = Field(default=0.015, ge=0, le=1)
    """The least time between batches that are not full. It trades latency for CPU."""
    stall_seconds: PositiveFloat = 120
    """`/healthz` fails when a loop has not advanced for this long."""
    stuck_seconds: PositiveFloat = 30
    """`/readyz` fails when a loop has work and does none for this long."""


class HaltSettings(Section):
    """When the daemon stops reading a topic on which nearly every record fails."""

    enabled: bool = True
    """Without it, reading goes on however many records fail."""
    records: PositiveInt = 1000
    """How many recent records are judged."""
    ratio: float = Field(default=0.95, gt=0, le=1)
    """The share of them that must fail."""
    seconds: PositiveFloat = 60
    """Reading also stops when nothing but failures, at least 50, have come for this long."""


class LearnerSettings(Section):
    """When profiles and the glossary are learned, and what the learner holds."""

    workers: PositiveInt = 2
    """Worker processes for induction."""
    job_timeout_seconds: PositiveFloat = 300
    """A slower job is run again by a new worker, with twice the time."""
    window_size: PositiveInt = 64
    """A window closes when it holds this many new examples."""
    window_seconds: PositiveFloat = 0.1
    """A window closes when its first example is this old."""
    backlog_seconds: float = Field(default=10, ge=0)
    """How long a closed window may wait while a backlog of labels is being read."""
    rebuild_growth: PositiveFloat = 0.5
    """A profile is rebuilt when its positives or its examples have grown by this share."""
    recount_seconds: PositiveFloat = 30
    """The least time from an update to the recount of its rules' support."""
    versions: PositiveInt = 20
    """Learned versions kept of each profile. People's stay, up to 500."""
    max_profiles: PositiveInt = 1000
    """A label that would create a profile beyond this is refused. Retired ones do not count."""
    answered_texts: int = Field(default=50_000, ge=0)
    """Texts that keep a person's answer. The oldest lapse first, corrections last."""
    max_waiting_labels: PositiveInt = 100_000
    """Labels that may wait for their document. Further ones are refused."""
    waiting_seconds: PositiveFloat = 86_400
    """A label that has waited this long for its document becomes a dead letter."""
    feed: Literal["all", "sample"] = "all"
    """`all`, or a `sample` of 200 documents a second. Labels then need their text or `source`, and
    scores are not graded."""
    recent_documents: PositiveInt = 100_000
    """Documents kept on disk so that a label can name one by id."""
    recent_documents_bytes: PositiveInt = 1_000_000_000
    """Their greatest total size."""
    recent_documents_seconds: PositiveFloat = 7 * 86_400
    """How long they are kept."""
    glossary_documents: int = Field(default=2000, ge=0)
    """Recent documents that update the glossary. 0 turns that off."""
    glossary_seconds: PositiveFloat = 30
    """The pause between updates, at least 50 times the last one's CPU time. Doubled documents end
    it."""
    scratch_dir: Path | None = None
    """The learner's working files. By default, the temporary folder."""
    max_command_bytes: PositiveInt = 64_000_000
    """The largest command, such as an import or the texts of `abbreviations learn`."""
    reply_seconds: PositiveFloat = 60
    """A command fails when the learner has neither answered nor advanced for this long."""
