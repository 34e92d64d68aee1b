"""Profiles, their export and the comparison of their versions."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from streamer.protocol.commands import ListVersions
from streamer.protocol.stored import find_version
from streamer.rules.compare import compare
from streamer.rules.export import describe, export_profiles
from streamer.runtime.daemon import Daemon
from streamer.values.profile import Method, Profile, Scheme, Status
from streamer.web.errors import json_response
from streamer.web.schemas import FiredRule, HeldOut, Schema, Versioned

OptionalProfile = Annotated[
    str | None, Query(description="The name of one profile, in place of all.")
]


class Rule(FiredRule):
    support: int
    """The examples on which it fires."""
    precision: float | None
    """The share of positives among them."""
    positives: int
    negatives: int
    examples: list[str]
    pinned: bool = False


class Controls(Schema):
    """What people have decided."""

    method: Method | None
    threshold: float | None
    precision: float | None = None
    negations: bool
    rules_only: bool = False
    frozen: bool
    retired: bool
    disabled: list[Rule]
    banned: list[str]
    half_life: float | None = None
    """In seconds."""
    keywords: tuple[str, ...] = ()
    description: str = ""
    """With `keywords`: what the profile was started from, if anything."""


class ProfileSummary(Schema):
    name: str
    version: int
    status: Status
    status_detail: str
    """Why it is still warming up, if it is."""
    positives: int
    negatives: int


class ProfileDetail(ProfileSummary):
    taught_positives: int = 0
    taught_negatives: int = 0
    """With `taught_positives`: the unlabelled documents that the teacher added, if any."""
    method: Method
    threshold: float
    bias: float
    held_out: HeldOut | None = None
    controls: Controls
    rules: list[Rule]


class Profiles(Schema):
    profiles: list[ProfileDetail]


class StoredEvidence(Schema):
    weights: dict[str, float]
    words: dict[str, str]
    """By term: how it is written."""


class ExportedProfile(ProfileDetail):
    evidence: StoredEvidence | None = None
    adjustments: StoredEvidence | None = None
    scheme: Scheme
    features: list[str]
    language: str
    terms_version: int


class Export(Versioned):
    """The command `import_profiles` takes it back."""

    profiles: list[ExportedProfile]
    groups: list[dict[str, Any]] | None = None
    """Only in an export of all the profiles."""


class ReweightedRule(Rule):
    old_weight: float


class Change(Schema):
    old: Any
    new: Any


class Comparison(Schema):
    profile: str
    old_version: int
    new_version: int
    added: list[Rule]
    removed: list[Rule]
    reweighted: list[ReweightedRule]
    options: dict[str, Change]


def routes(daemon: Daemon) -> APIRouter:
    router = APIRouter(prefix="/v1")

    @router.get("/profiles", response_model=Profiles)
    def list_profiles(profile: OptionalProfile = None) -> Response:
        """The profiles with their rules."""
        return json_response({"profiles": list(map(describe, _selected(daemon, profile)))})

    @router.get("/profiles/export", response_model=Export)
    def get_export(profile: OptionalProfile = None) -> Response:
        """The profiles as versioned JSON, to keep or to import elsewhere."""
        groups = daemon.snapshot().groups if profile is None else None
        return json_response(export_profiles(_selected(daemon, profile), groups))

    @router.get("/profiles/comparison", response_model=Comparison)
    def compare_versions(profile: str, old: int, new: int | None = None) -> Response:
        """What differs between two kept versions of a profile. `new` defaults to the latest."""
        versions = daemon.client.ask(ListVersions(profile=profile))["versions"]
        new = versions[0]["version"] if new is None else new
        return json_response(compare(find_version(versions, old), find_version(versions, new)))

    return router


def _selected(daemon: Daemon, name: str | None) -> list[Profile]:
    """The profile that is named, or else all."""
    snapshot = daemon.snapshot()
    return list(snapshot.profiles.values()) if name is None else [snapshot.profile(name)]
