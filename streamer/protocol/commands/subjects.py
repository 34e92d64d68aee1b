"""Commands on discovered subjects."""

from typing import Literal

from pydantic import Field

from streamer.values.edits import Change


class DismissSubject(Change):
    """Leave the subject with these keywords out of `discover` and of alerts. Reply: `dismissed`,
    the keywords of every dismissed subject."""

    needs_log = False
    command: Literal["dismiss_subject"] = "dismiss_subject"
    keywords: list[str] = Field(max_length=1000, fail_fast=True)
    undo: bool = False
    """Show it again."""
