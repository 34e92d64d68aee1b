"""Reads what the learner has stored straight from the log, so that no learner is needed."""

from collections.abc import Iterator, Mapping
from typing import Any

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


def stored_rows(log: Log, topic: str, *kinds: str) -> Iterator[Row]:
    """Oldest first. A later row replaces an earlier one of the same kind and name."""
    table = Table(topic)
    prefix = tuple(orjson.dumps([kind])[:-1] for kind in kinds) or b""
    for records in RecordRange.whole(log, [topic]):
        wanted = (record for record in records if (record.key or b"").startswith(prefix))
        yield from filter(None, map(table.read, wanted))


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
    for entry in versions:
        if entry["version"] == version:
            return profile_from_json(entry["profile"])
    kept = ", ".join(map(str, sorted(entry["version"] for entry in versions)))
    raise BadInput("unknown_version", f"Version {version} is not kept. These are: {kept}.")


def offsets_that_hold(stored: list[Any], ids: Mapping[str, str]) -> Offsets:
    """The position's offsets in the topics that still have these ids. Format 2 stored none."""
    return {
        (topic, partition): offset
        for topic, partition, offset, *id in stored
        if topic in ids and id in ([], [ids[topic]])
    }
