"""Settings of how records are read."""

from pydantic import PositiveInt

from streamer.section import Section


class InputSettings(Section):
    """How documents and labels are read."""

    max_record_bytes: PositiveInt = 1_000_000
    """The largest document or label."""
