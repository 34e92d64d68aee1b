"""A person's edit of one profile or of the glossary. Each is also a command to the learner."""

from typing import ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field

from streamer.values.profile import Method
from streamer.values.roles import Role


class BaseCommand(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )

    role: ClassVar[Role] = "admin"
    """The least role that may send it over HTTP."""
    after_labels: ClassVar[bool] = False
    """The learner first reads the labels that were sent before it."""
    needs_log: ClassVar[bool] = True
    """False if it makes sense before anything is stored, so the command line may start a log."""

    @property
    def only_reads(self) -> bool:
        return self.role == "read" or getattr(self, "dry_run", False)


class Change(BaseCommand):
    """A command that changes something. Its reply has `warnings` if that drops a decision."""

    dry_run: bool = False
    """Only reply, always with `warnings`, and change nothing."""


class ProfileEdit(Change):
    """Changes one profile. Reply: `profile`, `version`, and `warnings` if there are any."""

    profile: str


class AddRule(ProfileEdit):
    """Add a pinned rule from its text. Reply: `profile`, `version`."""

    command: Literal["add_rule"] = "add_rule"
    text: str
    weight: float | None = None
    """By default, enough for the rule to match on its own."""


class MarkRule(ProfileEdit):
    """Pin or disable a rule, or release it to learning again. Reply: `profile`, `version`.

    `enable` undoes `disable`, and so does `release`: a rule that was pinned is pinned again.
    """

    command: Literal["mark_rule"] = "mark_rule"
    rule: str
    """The rule's id."""
    mark: Literal["pin", "disable", "enable", "release"]


class BanTerm(ProfileEdit):
    """Keep a word or phrase out of learned rules, or allow it. Reply: `profile`, `version`."""

    command: Literal["ban_term"] = "ban_term"
    term: str
    banned: bool = True


class SetOptions(ProfileEdit):
    """Set the options that are given. Reply: `profile`, `version`."""

    command: Literal["set_options"] = "set_options"
    threshold: float | None = Field(default=None, ge=0, le=1)
    precision: float | None = Field(default=None, ge=0, lt=1)
    """Keep the threshold where it gives this. 0 goes back to the default threshold."""
    negations: bool | None = None
    rules_only: bool | None = None
    """Score by the rules alone, without word evidence."""
    method: Method | None = None
    retired: bool | None = None
    half_life: float | None = Field(default=None, ge=0)
    """In seconds: the age at which an example counts half. 0 turns fading off."""


class EditGlossary(Change):
    """Set, approve, block or remove entries. Reply: `version`, `notes`."""

    needs_log = False
    command: Literal["edit_glossary"] = "edit_glossary"
    action: Literal["set", "approve", "block", "remove"]
    shorts: list[str] = Field(min_length=1, max_length=100_000, fail_fast=True)
    long: str | None = None
    """The expansion, for `set`."""
    overwrite: bool = True
    """If false, `set` refuses with `entry_exists` where there is an active or blocked entry."""
