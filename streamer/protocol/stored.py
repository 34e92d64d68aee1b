"""Reads what the learner has stored straight from the log, so that no learner is needed."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

import orjson

from streamer.errors import BadInput
from streamer.log.interface import Log
from streamer.protocol.ranges import RecordRange
from streamer.protocol.table import Row, Table
from streamer.rules.export import profile_from_json
from streamer.settings import Settings
from streamer.values.profile import Profile
from streamer.values.records import Offsets
from streamer.values.times import format_time

T = TypeVar("T")


def stored_rows(log: Log, topic: str, *kinds: str) -> Iterator[Row]:
    """Oldest first. A later row replaces an earlier one of the same kind and name."""
    table = Table(topic)
    prefix = tuple(orjson.dumps([kind])[:-1] for kind in kinds) or b""
    records = RecordRange.whole(log, [topic]).each()
    return filter(None, (table.read(r) for r in records if (r.key or b"").startswith(prefix)))


def stored_values(log: Log, topic: str, *kinds: str) -> dict[str, dict[str, Any]]:
    """The present values, by kind and name."""
    values: dict[str, dict[str, Any]] = {}
    for kind, name, value, _ in stored_rows(log, topic, *kinds):
        values.setdefault(kind, {})[name] = value
        if value is None:
            del values[kind][name]
    return values


def stored_versions(log: Log, settings: Settings, profile: str) -> list[dict[str, Any]]:
    """The kept versions, as the command `list_versions` gives them, but oldest first."""
    kept, evidence = {}, {}
    for row in stored_rows(log, settings.state_topic, "version", "version_evidence"):
        key, name = row.name.split("/", 1)
        if name == profile and row.kind == "version":
            kept[int(key)] = row.value
        elif name == profile:
            evidence[key] = row.value
    for entry in filter(None, kept.values()):
        entry["profile"]["evidence"] = evidence.get(entry["profile"].get("evidence_digest"))
    return [describe_version(number, entry) for number, entry in sorted(kept.items()) if entry]


def evidence_name(profile: str, digest: str) -> str:
    """Of the record with the word evidence of some kept versions."""
    return f"{digest}/{profile}"


def describe_version(number: int, entry: dict[str, Any]) -> dict[str, Any]:
    return {"by": None} | entry | {"version": number, "at": format_time(int(entry["at"] * 1e6))}


def find_version(versions: list[dict[str, Any]], version: int) -> Profile:
    stored = {entry["version"]: entry["profile"] for entry in versions}
    return profile_from_json(kept_version(stored, version))


def kept_version(kept: Mapping[int, T], version: int) -> T:
    if version not in kept:
        others = ", ".join(map(str, sorted(kept)))
        raise BadInput("unknown_version", f"Version {version} is not kept. These are: {others}.")
    return kept[version]


def offsets_that_hold(stored: list[Any], ids: Mapping[str, str]) -> Offsets:
    """The position's offsets in the topics that still have these ids. Format 2 stored none."""
    return {
        (topic, partition): offset
        for topic, partition, offset, *id in stored
        if topic in ids and id in ([], [ids[topic]])
    }
