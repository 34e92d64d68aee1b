"""What is known about one document's membership of each profile."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from streamer.values.profile import Profile


@dataclass(frozen=True, slots=True)
class Answers:
    """The answers that stand after all of a document's labels."""

    yes: frozenset[str] = frozenset()
    no: frozenset[str] = frozenset()
    complete: bool = False
    """No for every profile that is not named here. For a later one that is only a hint."""
    forgotten: frozenset[str] = frozenset()
    """Profiles with no answer in spite of `complete`."""
    epoch: int = field(default=0, compare=False)
    """With `complete`: a profile with a higher epoch did not exist when this was given."""
    authors: tuple[tuple[str, str | None], ...] = field(default=(), compare=False)
    """Of a published text: who answered for each profile, and under "" for all others."""

    @staticmethod
    def from_given(given: Mapping[str, bool | None], complete: bool, epoch: int = 0) -> "Answers":
        return _given_answers(tuple(given.items()), complete, epoch if complete else 0)

    @staticmethod
    def from_json(fields: Mapping[str, Any]) -> "Answers":
        yes, no, forgotten = (tuple(fields[name]) for name in ("yes", "no", "forgotten"))
        authors = tuple(fields.get("authors", {}).items())
        return _shared_answers(
            yes, no, fields["complete"], forgotten, fields.get("epoch", 0), authors
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "yes": sorted(self.yes),
            "no": sorted(self.no),
            "complete": self.complete,
            "forgotten": sorted(self.forgotten),
            **({"epoch": self.epoch} if self.epoch else {}),
            **({"authors": dict(self.authors)} if self.authors else {}),
        }

    def over(self, other: "Answers") -> "Answers":
        """These answers, and the other's for the profiles that have none here."""
        names = {name for each in (self, other) for name in each.yes | each.no | each.forgotten}
        given = {name: (other if self.of(name) is None else self).of(name) for name in names}
        return Answers.from_given(
            given, self.complete or other.complete, max(self.epoch, other.epoch)
        )

    def renamed(self, names: Mapping[str, str | None]) -> "Answers":
        """None deletes a name. A yes for any part of a merged profile outweighs a no."""
        if names.keys().isdisjoint((*self.yes, *self.no, *self.forgotten, *dict(self.authors))):
            return self
        given: dict[str, bool | None] = {}
        for old, answer in ((self.forgotten, None), (self.no, False), (self.yes, True)):
            given |= {new: answer for name in old if (new := names.get(name, name))}
        authors = ((names.get(name, name), by) for name, by in self.authors)
        kept = tuple((name, by) for name, by in authors if name is not None)
        return replace(Answers.from_given(given, self.complete, self.epoch), authors=kept)

    def __bool__(self) -> bool:
        return self.complete or bool(self.yes or self.no)

    def of(self, profile: str, implied_negatives: bool = False) -> bool | None:
        """What a profile learns. `implied_negatives` reads a yes elsewhere as a no here."""
        if profile in self.yes:
            return True
        if profile in self.forgotten:
            return None
        if self.complete or profile in self.no or (implied_negatives and self.yes):
            return False
        return None

    def given(self, profile: Profile) -> bool | None:
        """What was really answered for a profile: a list says nothing of a later profile."""
        if self.complete and profile.epoch > self.epoch and profile.name not in self.yes:
            return None
        return self.of(profile.name)

    def author(self, profile: str) -> str | None:
        authors = dict(self.authors)
        return authors.get(profile, authors.get(""))

    def given_for(self, profiles: Iterable[Profile]) -> "Answers":
        """With no answer for those of the profiles that came later."""
        later = {profile.name for profile in profiles if self.given(profile) is None}
        return replace(self, forgotten=self.forgotten | later) if self.complete else self


@lru_cache(maxsize=4096)
def _given_answers(
    given: tuple[tuple[str, bool | None], ...], complete: bool, epoch: int
) -> Answers:
    yes, no, forgotten = (
        tuple(name for name, answer in given if answer is wanted) for wanted in (True, False, None)
    )
    if complete:
        return _shared_answers(yes, (), True, forgotten, epoch)
    return _shared_answers(yes, no, False, (), 0)


@lru_cache(maxsize=4096)
def _shared_answers(
    yes: tuple[str, ...],
    no: tuple[str, ...],
    complete: bool,
    forgotten: tuple[str, ...],
    epoch: int,
    authors: tuple[tuple[str, str | None], ...] = (),
) -> Answers:
    """Most examples have one of a few answers, so they share one object."""
    return Answers(frozenset(yes), frozenset(no), complete, frozenset(forgotten), epoch, authors)
