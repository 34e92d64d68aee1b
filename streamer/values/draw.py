"""A verdict that was recorded before its document was answered, so it is out of sample."""

import base64
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, NamedTuple

import orjson
from pydantic import Field, TypeAdapter

from streamer.errors import BadInput

Stratum = Literal["match", "near", "far"]
"""Matches or choices, the others that come close, and the rest."""
STRATA: tuple[Stratum, ...] = ("match", "near", "far")
MAX_TOKEN_LENGTH = 4000
_FORMAT = "1"

_Share = Annotated[float, Field(ge=0, le=1)]


class Subject(NamedTuple):
    """What is measured."""

    kind: Literal["profile", "group"]
    name: str

    @staticmethod
    def of(profile: str | None, group: str | None) -> "Subject":
        if (profile is None) == (group is None):
            raise BadInput("bad_parameter", "Name either a `profile` or a `group`.")
        return Subject("group", group) if group is not None else Subject("profile", profile or "")


class Basis(NamedTuple):
    """What a verdict was made with, to tell later whether it still describes its subject."""

    edits: str = ""
    """A digest of what people had decided."""
    version: int = 0
    examples: int = 0


@dataclass(frozen=True, slots=True)
class Draw:
    subject: Subject
    basis: Basis
    at: int
    """When the verdict was made, in microseconds."""
    chosen: str | None
    """The profile if it matched, or the member that the group chose."""
    method: Literal["strata", "uniform"]
    """How the document came to be answered."""
    is_near: bool = False
    shares: tuple[_Share, _Share, _Share] = (0, 0, 0)
    """By `strata`: the share of the feed in each of `STRATA`."""

    @property
    def stratum(self) -> Stratum:
        return "match" if self.chosen is not None else "near" if self.is_near else "far"

    def renamed(self, names: Mapping[str, str | None]) -> "Draw | None":
        """None if its profile is gone or merged, since the verdict was then another's."""
        targets = list(names.values())
        names = {old: new if targets.count(new) == 1 else None for old, new in names.items()}
        kind, name = self.subject
        new_name = names.get(name, name) if kind == "profile" else name
        chosen = self.chosen and names.get(self.chosen, self.chosen)
        if new_name is None or (self.chosen and not chosen):
            return None
        return replace(self, subject=Subject(kind, new_name), chosen=chosen)

    def to_json(self) -> list[Any]:
        verdict = self.at, self.chosen, self.method, self.is_near, self.shares
        return [tuple(self.subject), tuple(self.basis), *verdict]

    @staticmethod
    def from_json(values: list[Any]) -> "Draw":
        return _DRAW.validate_python(dict(zip(Draw.__match_args__, values, strict=True)))

    def to_token(self) -> str:
        """The `audit` of a review item. It is opaque, so that the verdict sways nobody."""
        return _FORMAT + base64.urlsafe_b64encode(orjson.dumps(self.to_json())).decode()

    @staticmethod
    def from_token(token: str) -> "Draw | None":
        """None for any other text: a file of labels may have an `audit` column of its own."""
        with suppress(ValueError, TypeError):
            if token.startswith(_FORMAT):
                return Draw.from_json(orjson.loads(base64.urlsafe_b64decode(token[1:])))
        return None


_DRAW = TypeAdapter(Draw)


class Graded(NamedTuple):
    """A draw, with what people's standing answers say of it."""

    draw: Draw
    right: bool
    """It has a `chosen` profile, and the answer for that is yes."""
    belongs: bool | None
    """Whether the profile, or any member of the group, has a yes. None if that is left open."""
