"""Commands that rename, merge and delete profiles."""

from typing import Literal

from pydantic import Field

from streamer.values.edits import Change


class RenameProfile(Change):
    """Rename a profile, with its examples, edits and versions. Labels with the old name follow.

    Reply: `profile`, the new name; `documents`, how many have labels that named it; `warnings`.
    """

    after_labels = True
    command: Literal["rename_profile"] = "rename_profile"
    profile: str
    to: str


class MergeProfiles(Change):
    """Make one profile of several. A document is a yes if it was for any, else a no if for any.

    Reply, before the result is rebuilt: `profile`, `documents`, `warnings`.
    """

    after_labels = True
    command: Literal["merge_profiles"] = "merge_profiles"
    profiles: list[str] = Field(min_length=1, max_length=1000, fail_fast=True)
    into: str
    """A new name, or a profile that is then merged too."""


class DeleteProfile(Change):
    """Remove a profile, its versions and its answers, for good.

    Reply: `profile`; `documents`, how many have labels that named it; `warnings`.
    """

    after_labels = True
    command: Literal["delete_profile"] = "delete_profile"
    profile: str
