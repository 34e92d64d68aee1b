"""Commands on the unlabelled documents that the teacher learns from."""

from typing import Any, Literal

from pydantic import Field

from streamer.values.edits import Change


class AddUnlabelled(Change):
    """Offer document messages to the sample of the feed, without scoring them.

    Reply, once the profiles are taught: `sample`, its size, and `warnings`.
    """

    after_labels = True
    command: Literal["add_unlabelled"] = "add_unlabelled"
    documents: list[dict[str, Any]] = Field(max_length=50_000, fail_fast=True)
    more: bool = False
    """Another such command follows, so do not teach yet."""
