"""People's edits of groups, and groups as JSON."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from pydantic import TypeAdapter, ValidationError

from streamer.errors import BadInput, BadState
from streamer.rules import choice
from streamer.values.group import Calibration, Group
from streamer.values.names import check_name
from streamer.values.profile import Profile, find_profile

STORED_SCHEMA = 1
MAX_GROUPS = 100
_GROWTH = 1.2
"""A group is calibrated again when the labels have grown by this factor."""
_ANSWERS_WHILE_WAITING = 40
MIN_FEED = 100
"""A smaller sample says too little of the feed."""

Groups = Mapping[str, Group]


def edited_group(
    groups: Groups,
    profiles: Mapping[str, Profile],
    name: str,
    members: Sequence[str] | None,
    all_profiles: bool,
    precision: float | None,
) -> Group:
    """The group with what is given, and the rest as it was. A precision of 0 asks for none."""
    if name not in groups:
        check_name(name, "group", groups)
    if name not in groups and len(groups) >= MAX_GROUPS:
        raise BadInput("too_many_groups", f"There may be {MAX_GROUPS} groups. Remove one first.")
    if precision is not None and not 0 <= precision < 1:
        raise BadInput("bad_option", "A precision is a share below 1, such as 0.95.")
    if (members and all_profiles) or not (members or all_profiles or name in groups):
        raise BadInput("bad_group", "Name the group's profiles, or else take all of them.")
    for member in members or ():
        find_profile(profiles, member)
    if members and len(set(members)) < 2:
        raise BadInput("bad_group", "A group chooses between two profiles or more.")
    group = groups.get(name, Group(name))
    if members or all_profiles:
        group = replace(group, members=tuple(sorted(set(members))) if members else None)
    if precision is not None:
        group = replace(group, precision=precision or None)
    return replace(group, calibration=Calibration())


def find_group(groups: Groups, name: str) -> Group:
    if name not in groups:
        raise BadInput("unknown_group", f"There is no group named {name!r}.")
    return groups[name]


def renamed_groups(groups: Groups, names: Mapping[str, str | None]) -> dict[str, Group]:
    """After profiles were renamed, merged or, where the new name is None, deleted."""

    def renamed(group: Group) -> Group:
        if group.members is None:
            return group
        members = {names.get(member, member) for member in group.members}
        return replace(group, members=tuple(sorted(filter(None, members))))

    return {name: renamed(group) for name, group in groups.items()}


def members_of(group: Group, profiles: Mapping[str, Profile]) -> list[Profile]:
    """Those that are not retired, by name."""
    return [p for name, p in sorted(profiles.items()) if name in group and not p.controls.retired]


def needs_calibration(
    group: Group, profiles: Mapping[str, Profile], labels: int, feed: int = 0
) -> bool:
    """`feed` is the size of the feed's sample. While all its members are frozen, a group stays."""
    last = group.calibration
    # While its precision is not backed, one audit's answers may change that, so they are enough.
    is_waiting = last.feed is None or (group.precision is not None and not is_kept(group))
    step = min((_GROWTH - 1) * last.labels, _ANSWERS_WHILE_WAITING if is_waiting else math.inf)
    has_more_feed = last.feed is not None and feed >= max(2 * last.feed, MIN_FEED)
    if last.cutoff and labels < last.labels + max(step, 1) and not has_more_feed:
        return False
    members = members_of(group, profiles)
    return any(not (last.cutoff and member.controls.frozen) for member in members)


def is_kept(group: Group) -> bool:
    """Whether it asks for a precision, and held-out answers back that."""
    cutoff = group.calibration.cutoff
    return bool(group.precision and cutoff and cutoff.answers and not cutoff.warning)


def describe_group(group: Group, profiles: Mapping[str, Profile]) -> dict[str, Any]:
    """The group as people and their programs see it."""
    cutoff = group.calibration.cutoff
    return {
        "name": group.name,
        "all": group.members is None,
        "profiles": [member.name for member in members_of(group, profiles)],
        "retired": sorted(n for n, p in profiles.items() if n in group and p.controls.retired),
        "precision": group.precision,
        "kept": is_kept(group),
        "threshold": choice.threshold(group),
        "held_out": cutoff and asdict(cutoff),
    }


def describe_groups(groups: Groups, profiles: Mapping[str, Profile]) -> list[dict[str, Any]]:
    return [describe_group(group, profiles) for _, group in sorted(groups.items())]


def group_to_json(group: Group) -> dict[str, Any]:
    """The form in which it is stored and exported."""
    return {"schema": STORED_SCHEMA, **asdict(group)}


def group_from_json(stored: Mapping[str, Any]) -> Group:
    if (schema := stored.get("schema")) != STORED_SCHEMA:
        detail = f"A stored group has schema {schema!r}; this release reads {STORED_SCHEMA}."
        raise BadState("unknown_schema", detail)
    return TypeAdapter(Group).validate_python(stored)


def import_groups(
    export: Mapping[str, Any], groups: Groups, profiles: Mapping[str, Profile]
) -> Groups:
    """These groups and those of an export. `profiles` includes the export's own."""
    entries, merged = export.get("groups", []), dict(groups)
    if not isinstance(entries, list):
        raise BadInput("bad_export", "groups: expected a list")
    for index, entry in enumerate(entries):
        try:
            read = group_from_json({"schema": STORED_SCHEMA, **entry})
            edited_group(merged, profiles, read.name, None, True, read.precision)
            for member in read.members or ():
                find_profile(profiles, member)
        except (TypeError, ValidationError):
            detail = "expected a group as `streamer rules export` writes it"
            raise BadInput("bad_export", f"groups[{index}]: {detail}") from None
        except (BadInput, BadState) as error:
            raise BadInput("bad_export", f"groups[{index}]: {error.detail}") from None
        # The exporter's count of labels means nothing here.
        merged[read.name] = replace(read, calibration=replace(read.calibration, labels=0))
    return merged
