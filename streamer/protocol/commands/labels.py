"""Commands on labels."""

from datetime import datetime
from typing import Literal

from pydantic import AwareDatetime, Field, PositiveInt

from streamer.errors import BadInput
from streamer.formats.times import parse_time
from streamer.values.edits import BaseCommand, Change


class LookUp(BaseCommand):
    """Reply: `answers`, by id, of the examples among them: `yes`, `no`, `complete`, `forgotten`."""

    role = "read"
    command: Literal["look_up"] = "look_up"
    ids: list[str] = Field(max_length=5000, fail_fast=True)
    machines: bool = False
    """Also count machines' answers."""


class LabelSelection(BaseCommand):
    """The labels that meet every condition that is given."""

    profile: str | None = None
    """Of a label with `labels`, this selects only its answer for that profile."""
    by: str | None = None
    since: AwareDatetime | None = None
    until: AwareDatetime | None = None
    """The first moment after the range."""
    at: AwareDatetime | None = None
    """One moment, as `list_labels` gives it, in place of a range."""

    def time_range(self) -> tuple[int | None, int | None]:
        """In microseconds."""
        since, until, at = map(_microseconds, (self.since, self.until, self.at))
        if at is not None and (since, until) != (None, None):
            raise BadInput("bad_command", "Give `at`, or `since` and `until`, not both.")
        if since is not None and until is not None and since >= until:
            raise BadInput("bad_command", "The time range ends before it begins.")
        return (since, until) if at is None else (at, at + 1)


class ListLabels(LabelSelection):
    """List labels, by their documents' last label, newest first.

    Reply: `labels`, each a label message with its text and whether it `stands`; `next`, to pass
    as `after` for the next page, or null. With `profile`, each has `profile` and `match`.
    A label whose answer for a profile is not in force has `overruled`, the cause by profile. The
    first page also has `authors`, those of all labels.
    """

    role = "read"
    needs_log = False
    command: Literal["list_labels"] = "list_labels"
    ids: list[str] | None = Field(default=None, max_length=5000, fail_fast=True)
    """Only these documents, all in one page."""
    search: str = Field(default="", max_length=1000)
    """Whole words that the id, title or text must all hold, as written or expanded."""
    overruled: bool = False
    """Also list the kept labels that later ones have overruled."""
    suspect: bool = False
    """Only those that held-out scores contradict, the likeliest first, in one page. Each gains
    `suspect`: the `profile`, its `answer` and the `score`."""
    oldest_first: bool = False
    limit: int = Field(default=50, ge=1, le=5000)
    """A page ends with the document that reaches this many labels."""
    after: str | None = None
    max_characters: PositiveInt | None = None
    """Cut titles and texts to this length."""


class Retract(LabelSelection, Change):
    """Withdraw the labels that meet every given condition, as if they had never been sent.

    Reply, once the profiles are rebuilt: `retracted`, their number.
    """

    role = "label"
    after_labels = True
    command: Literal["retract"] = "retract"
    id: str | None = None
    """Only the labels of this document."""


class Settle(BaseCommand):
    """Wait until all the labels sent so far are learned.

    Reply, for the labels of `batch`: the numbers `applied`, `repeated`, `waiting` and `refused`;
    `refusals`, a few of the reasons; `frozen`, the profiles they name that cannot learn.
    """

    role = "label"
    after_labels = True
    command: Literal["settle"] = "settle"
    batch: str | None = None
    recount: bool = True
    """With `batch`: also wait until the support of every rule is up to date."""
    taught: bool = False
    """Also wait for the teacher. The reply has `warnings` if its encoder cannot be used."""


def _microseconds(moment: datetime | None) -> int | None:
    return parse_time(moment.isoformat()) if moment else None
