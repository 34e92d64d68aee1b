"""Commands on the glossary. Edits of its entries are in `values.edits`."""

from typing import Literal

from pydantic import Field

from streamer.values.edits import Change


class LearnGlossary(Change):
    """Learn the glossary. A list that is left out stays as it was last given.

    Reply, once it is live: `version`.
    """

    needs_log = False
    command: Literal["learn_glossary"] = "learn_glossary"
    texts: list[str] = Field(max_length=1_000_000, fail_fast=True)
    reference: list[str] | None = Field(default=None, max_length=1_000_000, fail_fast=True)
    acronyms: list[str] | None = Field(default=None, max_length=1_000_000, fail_fast=True)
    codes: list[str] | None = Field(default=None, max_length=1_000_000, fail_fast=True)


class ImportGlossary(Change):
    """Add or replace entries from the text of a CSV file. Reply: `version`, `notes`."""

    needs_log = False
    command: Literal["import_glossary"] = "import_glossary"
    csv: str
    overwrite: bool = True
    """If false, a file that would change a person's entry is refused with `entry_exists`."""


class ApproveSuggestions(Change):
    """Approve the suggestions that have an expansion. Reply: `version`, `notes`, `approved`."""

    command: Literal["approve_suggestions"] = "approve_suggestions"
    min_confidence: float = Field(default=0, ge=0, le=1)
