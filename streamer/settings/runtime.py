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
    """The least time between the starts of two batches, unless the first was full. Each batch has
    a fixed cost, so under a steady feed this trades a little latency for much CPU."""
    stall_seconds: PositiveFloat = 120
    """`/healthz` fails when a loop has not advanced for this long."""
    stuck_seconds: PositiveFloat = 30
    """A loop that has work waiting and does none for this long is stuck: `/readyz` fails, and
    `/v1/status` and `streamer_stuck` give the cause."""


class HaltSettings(Section):
    """When the daemon stops reading a topic on which nearly every record fails."""

    enabled: bool = True
    """Without it, every record that fails becomes a dead letter, however many do."""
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
    """A worker that takes longer over one job is replaced, and the job is run again. The
    replacement gets twice as long for its first job."""
    window_size: PositiveInt = 64
    """A window closes when it holds this many new examples."""
    window_seconds: PositiveFloat = 0.1
    """A window closes when its first example is this old."""
    backlog_seconds: float = Field(default=10, ge=0)
    """How long a closed window may wait while a backlog of labels is being read."""
    rebuild_growth: PositiveFloat = 0.5
    """A profile is rebuilt when its positives or its examples have grown by this share."""
    recount_seconds: PositiveFloat = 30
    """How often the support of rules is brought up to date where no induction did it."""
    versions: PositiveInt = 20
    """Versions that learning made which are kept of each profile. Those that people made all stay,
    up to 500."""
    max_profiles: PositiveInt = 1000
    """A label that would create a profile beyond this is refused. Retired ones do not count."""
    answered_texts: int = Field(default=50_000, ge=0)
    """How many texts get a person's answer whatever the rules say. Beyond it the oldest get the
    rules' scores again, corrections last. Every replica holds a digest of each."""
    max_waiting_labels: PositiveInt = 100_000
    """Labels that may wait for their document. Further ones are refused."""
    waiting_seconds: PositiveFloat = 86_400
    """A label that has waited this long for its document becomes a dead letter."""
    feed: Literal["all", "sample"] = "all"
    """`sample` reads at most 200 documents a second and no scores, so the learner's cost stays flat
    under any feed. Labels must then carry their text or `source`, and scores are not graded."""
    recent_documents: PositiveInt = 100_000
    """Documents kept on disk so that a label can name one by id."""
    recent_documents_bytes: PositiveInt = 1_000_000_000
    """The most text that those documents may hold together."""
    recent_documents_seconds: PositiveFloat = 7 * 86_400
    """How long those documents are kept."""
    glossary_documents: int = Field(default=2000, ge=0)
    """Recent documents from which the glossary is updated. 0 turns learning from the feed off."""
    glossary_seconds: PositiveFloat = 30
    """The pause between updates of the glossary, or 50 times the last one's length if that is more.
    An update comes sooner when the recent documents have doubled."""
    scratch_dir: Path | None = None
    """Where the learner keeps its working files. By default, the system's temporary folder."""
    max_command_bytes: PositiveInt = 64_000_000
    """The largest command, such as an import or the texts of `abbreviations learn`."""
    reply_seconds: PositiveFloat = 60
    """A command fails when the learner has neither answered nor advanced for this long."""
