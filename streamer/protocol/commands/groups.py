"""Commands on groups of profiles."""

from typing import Literal

from pydantic import Field

from streamer.values.edits import Change


class SetGroup(Change):
    """Create a group, or change what is given. Reply, once it is calibrated: `group`, and
    `overruled`, the documents on which a later yes now stands in place of an earlier one."""

    after_labels = True
    needs_log = False
    command: Literal["set_group"] = "set_group"
    name: str
    profiles: list[str] | None = Field(default=None, max_length=100_000, fail_fast=True)
    all: bool = False
    """Take every profile, later ones too, in place of `profiles`."""
    precision: float | None = None
    """The share of choices that should be right. 0 goes back to the default threshold."""


class RemoveGroup(Change):
    """Remove a group. Its profiles and their labels stay. Reply: `name`."""

    command: Literal["remove_group"] = "remove_group"
    name: str
