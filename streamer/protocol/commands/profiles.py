"""Commands on profiles and their versions. Edits of rules are in `values.edits`."""

from typing import Any, Literal

from pydantic import Field

from streamer.values.edits import BaseCommand, Change


class CreateProfile(Change):
    """Start a profile, which matches by its keywords and description at once.

    Reply: `profile`, its name without spaces around it, and `version`.
    """

    after_labels = True
    command: Literal["create_profile"] = "create_profile"
    profile: str
    keywords: list[str] = Field(default_factory=list, max_length=10_000, fail_fast=True)
    description: str = ""
    by: str | None = None
    """Who starts it."""


class Freeze(Change):
    """Stop or resume learning, of one profile or of all. Reply: `profiles`, their names.

    Freezing all is a pause, which `resume` undoes. Unfreezing all also unfreezes those that an
    import or a rollback froze, and then the reply has `warnings` that name them.
    """

    needs_log = False
    command: Literal["freeze"] = "freeze"
    profile: str | None = None
    frozen: bool = True


class Resume(Change):
    """Undo the freezing of all profiles. Reply: `profiles`, those it unfroze; `still_frozen`."""

    command: Literal["resume"] = "resume"


class Rebuild(Change):
    """Learn one profile, or all, afresh. Reply, once done: `profiles`, their names."""

    after_labels = True
    command: Literal["rebuild"] = "rebuild"
    profile: str | None = None


class ListVersions(BaseCommand):
    """Reply: `versions`, newest first, each with `version`, `at` (RFC 3339), `cause`, `by` and
    `profile`, in its stored form."""

    role = "read"
    command: Literal["list_versions"] = "list_versions"
    profile: str
    evidence: bool = False
    """Include each version's word evidence, which is large."""


class RollBack(Change):
    """Publish a kept version again, as a new one.

    Reply: `profile`, `version`, and `warnings` if it drops a later edit.
    """

    command: Literal["roll_back"] = "roll_back"
    profile: str
    version: int
    freeze: bool = True
    """Without it, the next induction moves the rules on again."""


class ImportProfiles(Change):
    """Add or replace profiles from an export. Reply: `profiles`, their names; any `warnings`."""

    after_labels = True
    needs_log = False
    command: Literal["import_profiles"] = "import_profiles"
    export: dict[str, Any]
    freeze: bool = True
    """Without it, the examples held here replace the imported rules once they are enough."""


class Summarize(BaseCommand):
    """Reply: `members` and `others`, the examples' scores counted in 100 equal bins;
    `member_strengths` and `other_strengths`, the same for the value that the threshold is compared
    with; `documents`, the `title` and start of the `text` of the rules' examples, by id."""

    role = "read"
    command: Literal["summarize"] = "summarize"
    profile: str
