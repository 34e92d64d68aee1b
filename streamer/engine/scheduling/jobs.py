"""What a worker is asked to do. Examples, profiles and the sample it reads from the storage."""

from dataclasses import dataclass, field

from streamer.abbreviations.glossary import Glossary
from streamer.values.profile import Profile

TEACHER = -1
"""The number of the worker that holds the sample of the feed. The others count from 0."""


@dataclass(frozen=True)
class Job:
    """The plain job only has the worker read the examples."""

    profiles: tuple[str, ...] = ()
    """The names of the profiles that it works on."""
    with_sample: bool = field(default=False, kw_only=True)
    """The teacher's worker runs it."""


@dataclass(frozen=True)
class UpdateProfiles(Job):
    """Gives `Trained`."""

    learned: tuple[int, ...] = ()
    """For each profile, the sequence number after which its window begins."""


@dataclass(frozen=True)
class RebuildProfiles(Job):
    """Gives `Trained`."""


@dataclass(frozen=True)
class RecountProfiles(Job):
    """Brings the support of their rules up to date. Gives `Trained`."""


@dataclass(frozen=True)
class SummarizeProfile(Job):
    """Gives the reply to `Summarize`."""


@dataclass(frozen=True)
class ScoreHeldOut(Job):
    """Scores one fold of the examples with each profile, as learned without that fold."""

    fold: int = 0
    folds: int | None = None
    """By default, as many as a group's calibration takes."""


@dataclass(frozen=True)
class ScoreSample(Job):
    """Gives the scores and the matches, by profile and document, of part of the feed's sample."""

    ids: tuple[str, ...] = ()


@dataclass(frozen=True)
class InduceGlossary(Job):
    texts: list[str] | None = None
    """None stands for the recent documents."""
    sources: dict[str, list[str]] = field(default_factory=dict)
    """The `reference`, `acronyms` or `codes` that replace the stored ones."""


@dataclass(frozen=True)
class FindAffectedProfiles(Job):
    """Gives the names of those that should be rebuilt if this glossary replaces the stored one."""

    glossary: Glossary = field(default_factory=Glossary)


@dataclass(frozen=True)
class Trained:
    """The profiles that a job changed, and the sequence number of the last example it saw."""

    profiles: list[Profile]
    sequence: int


@dataclass(frozen=True, slots=True)
class Outcome:
    """With no result and no failure, the job has done a part of its work and must run again."""

    result: object = None
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    """Since the worker's last outcome, so its start counts towards its first job."""
    failure: str | None = None
    warning: str = ""
    """Why the sentence encoder is not in use, if it should be."""
