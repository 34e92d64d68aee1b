"""Settings of scoring."""

from pydantic import Field

from streamer.settings.section import Section


class ScoringSettings(Section):
    """How documents are scored, and what a score message holds."""

    floor: float = Field(default=0.05, ge=0, le=1)
    """Profiles that score below this are left out of `scores`."""
    semantic: bool = False
    """Let `teacher.encoder` decide the documents that words leave in doubt. It is much slower."""
