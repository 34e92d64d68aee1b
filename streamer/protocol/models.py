"""What the learner publishes for every replica: profiles, groups, glossary, answers, progress."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from streamer.abbreviations.glossary import Glossary, glossary_from_json
from streamer.evaluation.quality import current_quality
from streamer.protocol.envelope import decoding
from streamer.protocol.table import Row
from streamer.rules.basis import basis_of
from streamer.rules.export import evidence_from_json, profile_from_json, profile_to_json
from streamer.rules.groups import Groups, find_group, group_from_json
from streamer.scoring.answered import AnsweredTexts
from streamer.settings.scoring import ScoringSettings
from streamer.values.answers import Answers
from streamer.values.draw import Basis, Subject
from streamer.values.evidence import NO_EVIDENCE, WordEvidence
from streamer.values.group import Group
from streamer.values.profile import Profile, find_profile

if TYPE_CHECKING:
    from streamer.scoring.scorer import Scorer

T = TypeVar("T")

MODEL_KINDS = "evidence", "profile", "group", "glossary", "answered", "dismissed", "progress"
"""The kinds of records in the models topic. All others are in the state topic."""


@dataclass(frozen=True)
class Progress:
    """How far the learner has come."""

    revision: int = 0
    """Grows with each change to the models topic, and while the learner works on a command."""
    labels_behind: int = 0
    profiles_pending: int = 0
    frozen: bool = False
    """Whether all learning is frozen, that of profiles yet to be created too."""
    counts: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """Each profile's positives and negatives. They change far more often than its rules."""
    former_names: Mapping[str, str] = field(default_factory=dict)
    """The present name of each profile that was renamed or merged."""
    format: int = 0
    """That of the commands which the learner takes."""
    quality: Mapping[str, Mapping[str, dict[str, Any]]] = field(default_factory=dict)
    """By kind and name, of the profiles and groups that have answers to random draws."""


@dataclass(frozen=True)
class Snapshot:
    """The models topic, as of one moment."""

    published: Mapping[str, Profile] = field(default_factory=dict)
    """The profiles as they were stored. It stays the same object until one of them changes."""
    glossary: Glossary = field(default_factory=Glossary)
    progress: Progress = field(default_factory=Progress)
    answered: AnsweredTexts = field(default_factory=AnsweredTexts)
    groups: Groups = field(default_factory=dict)
    evidence: Mapping[str, WordEvidence] = field(default_factory=dict)
    """By profile. It is published before the profile that first uses it."""
    dismissed: Sequence[Sequence[str]] = ()
    """The keywords of each subject that a person dismissed."""

    @cached_property
    def profiles(self) -> Mapping[str, Profile]:
        """The profiles by name, in order, with their current counts of examples."""
        current = dict(sorted(self.published.items()))
        for name, (positives, negatives) in self.progress.counts.items():
            if name in current:
                current[name] = replace(current[name], positives=positives, negatives=negatives)
        return current

    def profile(self, name: str) -> Profile:
        """Raises `BadInput` if there is none."""
        return find_profile(self.profiles, name, self.progress.former_names)

    def basis(self, subject: Subject) -> Basis:
        """Raises `BadInput` if there is no such profile or group."""
        if subject.kind == "group":
            find_group(self.groups, subject.name)
        else:
            self.profile(subject.name)
        counts = self.progress.counts
        return basis_of(subject, self.published, self.groups, lambda name: counts.get(name, ()))

    def quality(self, subject: Subject) -> dict[str, Any]:
        known = self.progress.quality.get(subject.kind, {}).get(subject.name)
        return known or current_quality((), self.basis(subject))

    def scorer(self, settings: ScoringSettings, previous: "Scorer | None" = None) -> "Scorer":
        """One that gives what a daemon with these models would publish."""
        from streamer.scoring.scorer import (
            Scorer,  # It loads numpy, which most commands never need.
        )

        profiles, groups = self.published.values(), self.groups.values()
        return Scorer(profiles, self.glossary, settings, previous, self.answered, groups)

    def after(self, topic: str, rows: Iterable[Row]) -> "Snapshot":
        profiles: list[Row] = []
        changed_evidence: dict[str, WordEvidence | None] = {}
        answers: dict[str, Answers | None] = {}
        changed_groups: dict[str, Group | None] = {}
        glossary, progress, dismissed = self.glossary, self.progress, self.dismissed
        for row in rows:
            with decoding(topic, row.offset):
                if row.kind == "profile":
                    profiles.append(row)
                elif row.kind == "evidence":
                    changed_evidence[row.name] = with_evidence_read(row).value
                elif row.kind == "answered":
                    answers[row.name] = row.value and Answers.from_json(row.value)
                elif row.kind == "group":
                    changed_groups[row.name] = row.value and group_from_json(row.value)
                elif row.kind == "glossary":
                    glossary = glossary_from_json(row.value)
                elif row.kind == "dismissed":
                    dismissed = row.value
                else:
                    # 0.2.0 also stored counts of graded scores.
                    progress = Progress(**{k: v for k, v in row.value.items() if k != "graded"})
        evidence = _updated(self.evidence, changed_evidence)
        changed: dict[str, Profile | None] = {}
        for _, name, stored, offset in profiles:
            with decoding(topic, offset):
                if not (digest := stored and stored.get("evidence_digest")):
                    changed[name] = stored and profile_from_json(stored)
                # Otherwise the evidence is a later version's, and that version follows.
                elif name in evidence and evidence[name].digest == digest:
                    changed[name] = replace(profile_from_json(stored), evidence=evidence[name])
        published, groups = _updated(self.published, changed), _updated(self.groups, changed_groups)
        answered = self.answered
        if answers or progress.former_names != self.progress.former_names:
            answered = answered.updated(answers, progress.former_names)
        return Snapshot(published, glossary, progress, answered, groups, evidence, dismissed)


class ScorerCache:
    """Compiles a scorer only when the profiles, the groups or the glossary have changed."""

    def __init__(self, settings: ScoringSettings) -> None:
        self._settings = settings
        self._snapshot = Snapshot()
        self._scorer: Scorer | None = None

    def scorer(self, now: Snapshot) -> "Scorer":
        then, parts = self._snapshot, ("published", "glossary", "groups")
        if not self._scorer or any(getattr(then, n) is not getattr(now, n) for n in parts):
            self._scorer = now.scorer(self._settings, self._scorer)
        elif self._scorer.answered is not now.answered:
            self._scorer = self._scorer.with_answers(now.answered)
        self._snapshot = now
        return self._scorer


def with_evidence_read(row: Row) -> Row:
    """Word evidence as a value. All of it as dicts at once would double a scorer's memory."""
    if row.kind == "evidence" and isinstance(row.value, dict):
        return row._replace(value=evidence_from_json(row.value))
    return row


def split_evidence(profile: Profile) -> dict[str, Any]:
    """The stored form of a profile, with a digest in place of its word evidence."""
    stored = profile_to_json(replace(profile, evidence=NO_EVIDENCE))
    return stored | {"evidence_digest": profile.evidence.digest} if profile.evidence else stored


def _updated(values: Mapping[str, T], changes: Mapping[str, T | None]) -> Mapping[str, T]:
    """The same object if nothing changed. None deletes."""
    if not changes:
        return values
    return {name: value for name, value in {**values, **changes}.items() if value is not None}
