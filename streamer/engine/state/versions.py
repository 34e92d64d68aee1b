"""The earlier versions of each profile, for comparison and rollback."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from streamer.engine.context import Context
from streamer.protocol.models import split_evidence
from streamer.protocol.stored import describe_version, evidence_name, kept_version
from streamer.rules.export import evidence_to_json, profile_from_json
from streamer.values.profile import Profile

_AUTOMATIC_CAUSES = ("learned", "rebuilt", "taught")
_MAX_MADE_BY_PEOPLE = 500


class Origin(NamedTuple):
    at: float
    cause: str
    by: str | None


class _Kept(NamedTuple):
    number: int
    origin: Origin
    evidence: str | None
    """The digest of its word evidence, which the versions between two rebuilds share."""


class Versions:
    """Those that learning made thin out with age. Those that people made stay."""

    def __init__(self, context: Context) -> None:
        self._journal = context.journal
        self._limit = context.settings.learner.versions
        self._kept: dict[str, tuple[_Kept, ...]] = {}
        for key, entry in self._journal.stored("version"):
            number, name = key.split("/", 1)
            origin = Origin(entry["at"], entry["cause"], entry.get("by"))
            kept = _Kept(int(number), origin, entry["profile"].get("evidence_digest"))
            self._kept[name] = tuple(sorted((*self._kept.get(name, ()), kept), key=lambda k: k[0]))

    def add(self, profile: Profile, origin: Origin) -> None:
        name, stored = profile.name, split_evidence(profile)
        digest, kept = stored.get("evidence_digest"), self._kept.get(name, ())
        if digest and all(other.evidence != digest for other in kept):
            evidence = evidence_to_json(profile.evidence)
            self._journal.put("version_evidence", evidence_name(name, digest), evidence)
        entry = origin._asdict() | {"profile": stored}
        self._journal.put("version", f"{profile.version}/{name}", entry)
        kept = self._kept[name] = (*kept, _Kept(profile.version, origin, digest))
        automatic = [each for each in kept if each.origin.cause.endswith(_AUTOMATIC_CAUSES)]
        if len(kept) - len(automatic) > _MAX_MADE_BY_PEOPLE:
            self._drop(name, next(each for each in kept if each not in automatic))
        while len(automatic) > self._limit:
            self._drop(name, automatic.pop(version_to_drop([k.origin.at for k in automatic])))

    def describe(self, name: str, with_evidence: bool) -> list[dict[str, Any]]:
        """Newest first."""
        return [self._entry(name, kept, with_evidence) for kept in self._kept.get(name, ())[::-1]]

    def get(self, name: str, number: int) -> Profile:
        kept = kept_version({each.number: each for each in self._kept.get(name, ())}, number)
        return profile_from_json(self._entry(name, kept, True)["profile"])

    def origin(self, name: str) -> Origin | None:
        """Of the current version."""
        return self._kept[name][-1].origin if self._kept.get(name) else None

    def take(self, name: str) -> list[tuple[Profile, Origin]]:
        """Remove a profile's versions, and return them oldest first."""
        kept = self._kept.get(name, ())
        taken = [(self.get(name, each.number), each.origin) for each in kept]
        for each in kept:
            self._drop(name, each)
        self._kept.pop(name, None)
        return taken

    def rewrite(self, name: str, change: Callable[[Profile], Profile]) -> None:
        versions = (self.get(name, kept.number) for kept in self._kept.get(name, ()))
        if any(change(version) != version for version in versions):
            for version, origin in self.take(name):
                self.add(change(version), origin)

    def _entry(self, name: str, kept: _Kept, with_evidence: bool) -> dict[str, Any]:
        entry = self._journal.get("version", f"{kept.number}/{name}")
        if with_evidence and kept.evidence:
            key = evidence_name(name, kept.evidence)
            entry["profile"]["evidence"] = self._journal.get("version_evidence", key)
        return describe_version(kept.number, entry)

    def _drop(self, name: str, dropped: _Kept) -> None:
        others = self._kept[name] = tuple(each for each in self._kept[name] if each is not dropped)
        self._journal.delete("version", f"{dropped.number}/{name}")
        if dropped.evidence and all(other.evidence != dropped.evidence for other in others):
            self._journal.delete("version_evidence", evidence_name(name, dropped.evidence))


def version_to_drop(times: Sequence[float]) -> int:
    """Which version to drop, given when each was made, oldest first.

    A busy profile gets several versions a second, so keeping only the last few would leave nothing
    to go back to. The newer half stays, and the older half thins out with age.
    """

    def gap_relative_to_age(n: int) -> float:
        return (times[n + 1] - times[n - 1]) / (abs(times[-1] - times[n - 1]) + 1)

    return min(range(1, len(times) // 2), key=gap_relative_to_age, default=0)
