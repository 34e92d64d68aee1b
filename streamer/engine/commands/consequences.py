"""What a command drops or changes of people's decisions, beyond what it names."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from streamer.abbreviations.glossary import Glossary
from streamer.protocol.commands import Command, MergeProfiles, RemoveGroup, RenameProfile
from streamer.rules.groups import Groups
from streamer.rules.syntax import format_rule
from streamer.text.analyser import analyser_of
from streamer.values.edits import AddRule, MarkRule, SetOptions
from streamer.values.profile import Profile

_ENTRIES_NAMED = 10


class Decisions(NamedTuple):
    profiles: Mapping[str, Profile]
    groups: Groups
    glossary: Glossary


def consequences(command: Command, before: Decisions, after: Decisions) -> Iterator[str]:
    if isinstance(command, AddRule | MarkRule):
        yield from _of_pins(before.profiles[command.profile], after.profiles[command.profile])
    if isinstance(command, SetOptions):
        yield from _of_options(before.profiles[command.profile], after.profiles[command.profile])
    if isinstance(command, MergeProfiles) and command.into in before.profiles.keys() - set(
        command.profiles
    ):
        yield f"{command.into} is a profile too, and is merged with the others for good."
    if not isinstance(command, RenameProfile | RemoveGroup):
        yield from _of_groups(command, before, after)
    if after.glossary is not before.glossary:
        yield from _of_glossary(before.glossary, after.glossary)


def _of_pins(before: Profile, after: Profile) -> Iterator[str]:
    kept = {rule.id: rule.weight for rule in (*after.controls.pinned, *after.controls.disabled)}
    for rule in before.controls.pinned:
        text = format_rule(rule, analyser_of(before))
        if rule.id not in kept:
            yield f"`{text}` is no longer pinned. It is lost unless learning finds it again."
        elif kept[rule.id] != rule.weight:
            yield f"The pinned rule `{text}` had the weight {rule.weight:g}, now {kept[rule.id]:g}."


def _of_options(before: Profile, after: Profile) -> Iterator[str]:
    old, new = before.controls, after.controls
    if old.precision and not new.precision:
        yield f"{after.name} no longer aims for a precision of {old.precision:g}."
    if old.threshold is not None and new.threshold is None and before.method == after.method:
        yield f"{after.name} loses the threshold of {old.threshold:g} that a person set."


def _of_groups(command: Command, before: Decisions, after: Decisions) -> Iterator[str]:
    for name, old in before.groups.items():
        if (new := after.groups.get(name)) is None:
            yield f"The group {name} is removed."
            continue
        members = [member for member in sorted(before.profiles) if member in old]
        if isinstance(command, MergeProfiles) and command.into in new:
            members = [member for member in members if member not in command.profiles]
        if lost := [each for each in members if each not in new or each not in after.profiles]:
            yield f"The group {name} loses {', '.join(lost)}."
        if old.precision and not new.precision:
            yield f"The group {name} no longer asks for a precision of {old.precision:g}."


def _of_glossary(before: Glossary, after: Glossary) -> Iterator[str]:
    changes = []
    for key, old in before.entries.items():
        new = after.entries.get(key)
        if old.source == "person" and (new and (new.long, new.status)) != (old.long, old.status):
            was = "is blocked" if old.status == "blocked" else f"stands for “{old.long}”"
            changes.append(f"A person decided that {old.short} {was}. That is lost.")
    yield from changes[:_ENTRIES_NAMED]
    if len(changes) > _ENTRIES_NAMED:
        yield f"So are {len(changes) - _ENTRIES_NAMED:,} more such entries."
