"""The current profiles, and their former names."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from streamer.engine.context import Context
from streamer.engine.position import Position
from streamer.engine.state.versions import Origin, Versions
from streamer.errors import BadInput
from streamer.labels.renaming import NewNames, followed
from streamer.protocol.models import Snapshot, split_evidence
from streamer.rules.export import evidence_to_json
from streamer.values.names import appearance
from streamer.values.profile import Profile, find_profile


class Profiles(Mapping[str, Profile]):
    def __init__(self, context: Context, models: Snapshot, position: Position) -> None:
        self.versions = Versions(context)
        self.former_names = dict(models.progress.former_names)
        """The present name of each profile that was renamed or merged."""
        self.paused = models.progress.frozen
        """Whether all learning is frozen, that of later profiles too."""
        self.scoring_since = dict(position.scoring_since)
        """When each profile last began to score."""
        self.epoch = position.epoch
        """Orders the creation of profiles among the labels. See `Answers.given`."""
        self._context = context
        self._current = dict(models.published)

    def __getitem__(self, name: str) -> Profile:
        return self._current[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._current)

    def __len__(self) -> int:
        return len(self._current)

    def find(self, name: str) -> Profile:
        return find_profile(self._current, name, self.former_names)

    def present_names(self, names: Iterable[str]) -> dict[str, str]:
        """For each of a label's names that is no profile's, the one that it stands for.

        That is a profile's present name, or the first spelling of one that looks the same.
        """
        unknown = [name for name in names if name not in self._current]
        known = self.former_names | {name: name for name in self._current} if unknown else {}
        by_look = {appearance(name): present for name, present in known.items()}
        return {
            n: known.get(n) or by_look.setdefault(appearance(n), n.strip() or n) for n in unknown
        }

    def next_epoch(self) -> int:
        self.epoch += 1
        return self.epoch

    def check_room(self, added: int) -> None:
        limit = self._context.settings.learner.max_profiles
        if added and sum(not p.controls.retired for p in self._current.values()) + added > limit:
            raise BadInput(
                "too_many_profiles",
                f"This would make more than {limit:,} profiles. Retire some, or raise "
                "learner.max_profiles.",
            )

    def publish(
        self, profile: Profile, cause: str, by: str | None = None, least_version: int = 0
    ) -> bool:
        """Make it current. Returns whether it differs in more than counts, and got a version."""
        context, current = self._context, self._current.get(profile.name)
        is_new = current is None or _versioned_fields(current) != _versioned_fields(profile)
        version = (current.version if current else 0) + is_new
        is_new, version = is_new or least_version > version, max(version, least_version)
        profile = replace(profile, version=version)
        if profile.scores and not (current and current.scores):
            self.scoring_since.setdefault(profile.name, context.now)
        elif not profile.scores:
            self.scoring_since.pop(profile.name, None)
        if profile != current:
            self._store(profile, current)
        if is_new:
            self.versions.add(profile, Origin(context.now, cause, by or context.author))
        self.former_names.pop(profile.name, None)
        return is_new

    def rename(self, names: NewNames, result: Profile | None, cause: str) -> None:
        """Replace the named profiles by the result. It takes over their versions.

        The first one's versions keep their numbers, and those of any others follow them.
        """
        journal, first = self._context.journal, next(iter(names))
        last, since = self._current[first].version, self.scoring_since.get(first)
        taken = {name: self.versions.take(name) for name in names}
        for name in names:
            journal.delete("profile", name)
            if self._current.pop(name).evidence:
                journal.delete("evidence", name)
            self.scoring_since.pop(name, None)
        self.former_names = followed(self.former_names, names)
        if result is None:
            return
        for name, versions in taken.items():
            for profile, origin in versions:
                if name != first:
                    last, said = last + 1, f"{name}, version {profile.version}: {origin.cause}"
                    profile, origin = replace(profile, version=last), origin._replace(cause=said)
                self.versions.add(replace(profile, name=result.name), origin)
        if since is not None:
            self.scoring_since[result.name] = since
        self.publish(result, cause, least_version=last + 1)

    def _store(self, profile: Profile, current: Profile | None) -> None:
        """The word evidence is large and changes only at rebuilds, so it has its own record."""
        journal = self._context.journal
        if profile.evidence and not (current and current.evidence == profile.evidence):
            journal.put("evidence", profile.name, evidence_to_json(profile.evidence))
        elif current and current.evidence and not profile.evidence:
            journal.delete("evidence", profile.name)
        journal.put("profile", profile.name, split_evidence(profile))
        self._current[profile.name] = profile


def _versioned_fields(profile: Profile) -> tuple[object, ...]:
    rules = [(rule.conditions, rule.weight) for rule in profile.rules]
    rest = replace(profile, version=0, rules=(), warming="", positives=0, negatives=0)
    return rules, rest, bool(profile.warming)
