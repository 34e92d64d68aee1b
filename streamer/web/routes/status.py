"""The status that the console polls."""

from typing import Any

from fastapi import APIRouter, Response

from streamer.protocol.models import Snapshot
from streamer.runtime.daemon import Daemon
from streamer.values.draw import Subject
from streamer.values.profile import Profile
from streamer.web.errors import json_response
from streamer.web.routes.profiles import ProfileSummary
from streamer.web.routes.quality import Quality
from streamer.web.schemas import Schema


class ProfileStatus(ProfileSummary):
    rule_count: int
    quality: Quality


class Overview(Schema):
    profiles: list[ProfileStatus]
    frozen: bool
    """Whether all learning is frozen."""
    labels_behind: int
    glossary_version: int
    suggested_entries: int
    """Glossary entries that wait for approval."""
    problem: str | None
    """Why this replica is unhealthy, not ready, or stuck with work waiting."""


def routes(daemon: Daemon) -> APIRouter:
    router = APIRouter(prefix="/v1")

    @router.get("/status", response_model=Overview)
    def get_status() -> Response:
        """The profiles without their rules, and the learner's progress. Cheap enough to poll."""
        snapshot = daemon.snapshot()
        progress, entries = snapshot.progress, snapshot.glossary.entries.values()
        return json_response(
            {
                "profiles": [_status(profile, snapshot) for profile in snapshot.profiles.values()],
                "frozen": progress.frozen,
                "labels_behind": daemon.labels_behind(),
                "glossary_version": snapshot.glossary.version,
                "suggested_entries": sum(entry.status == "suggested" for entry in entries),
                "problem": daemon.unhealthy() or daemon.unready(),
            }
        )

    return router


def _status(profile: Profile, snapshot: Snapshot) -> dict[str, Any]:
    return {
        "name": profile.name,
        "version": profile.version,
        "status": profile.status,
        "status_detail": profile.warming,
        "positives": profile.positives,
        "negatives": profile.negatives,
        "rule_count": len(profile.rules),
        "quality": snapshot.quality(Subject("profile", profile.name)),
    }
