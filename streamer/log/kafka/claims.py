"""Keeps two applications from learning each other's labels and showing each other's scores.

Each notes the topics that it uses, and looks at the others' notes only when its own change. So the
newcomer is refused, and never the application that was there.
"""

from collections.abc import Sequence
from contextlib import closing
from typing import Any

from streamer.errors import BadSettings
from streamer.log.kafka.cluster import Cluster
from streamer.log.kafka.notes import Notes
from streamer.log.kafka.topics import create_missing
from streamer.settings import Settings
from streamer.values.records import Topic

_KIND = "topics"
_ROLES = ("labels", "scores")


def create_and_claim(cluster: Cluster, notes: Notes, topics: Sequence[Topic]) -> None:
    """Each claims before it creates, so of two that start together one sees the other's claim."""
    settings, claim = cluster.settings, _claim(cluster.settings)
    check_claims(cluster, notes)
    create_missing(cluster, topics, dry_run=True)
    own = [Topic(settings.models_topic, "state"), Topic(settings.commands_topic, "queue")]
    create_missing(cluster, own)
    before = notes.read(_KIND).get(settings.application_id)
    if before == claim:
        create_missing(cluster, topics)
        return
    notes.write(_KIND, {settings.application_id: claim})
    try:
        if not {claim[role] for role in _ROLES} <= set(create_missing(cluster, topics)):
            _check_others(cluster)
    except BaseException:
        notes.write(_KIND, {settings.application_id: before})
        raise


def check_claims(cluster: Cluster, notes: Notes) -> None:
    settings, claim = cluster.settings, _claim(cluster.settings)
    found = cluster.describe([settings.models_topic, *(claim[role] for role in _ROLES)])
    if settings.models_topic in found and notes.read(_KIND).get(settings.application_id) == claim:
        return
    if found.keys() - {settings.models_topic}:
        _check_others(cluster)


def _claim(settings: Settings) -> dict[str, Any]:
    return {role: getattr(settings.topics, role) for role in ("documents", *_ROLES)}


def _check_others(cluster: Cluster) -> None:
    """One that has stopped may be succeeded on its own feed, to start afresh or from a backup."""
    settings, own = cluster.settings, _claim(cluster.settings)
    with closing(Notes(cluster, _models_of_others(cluster))) as notes:
        claims = notes.read(_KIND)
    for other, theirs in sorted(claims.items()):
        shared = [role for role in _ROLES if theirs[role] == own[role]]
        if shared and theirs["documents"] == own["documents"]:
            is_scoring = "scores" in shared and cluster.members(f"{other}.scorers")
            shared = ["scores"] if is_scoring else []
        if shared:
            advice = " and ".join(f'topics.{r} = "{settings.application_id}.{r}"' for r in shared)
            raise BadSettings(
                "shared_topic",
                f"The application {other} already uses {' and '.join(own[r] for r in shared)}. "
                f"Give this one its own, such as {advice}. If {other} is gone for good, delete "
                f"its topic {other}.models.",
            )


def _models_of_others(cluster: Cluster) -> list[str]:
    """Those that this user may read. Some services do not report the operations."""
    visible = set(cluster.ask("list the topics", lambda admin: admin.list_topics()))
    names = [
        name
        for name in visible - {cluster.settings.models_topic}
        if name.endswith(".models") and f"{name.removesuffix('.models')}.commands" in visible
    ]
    found = cluster.describe(names) if names else {}
    return [n for n, topic in found.items() if "READ" in (topic["authorized_operations"] or "READ")]
