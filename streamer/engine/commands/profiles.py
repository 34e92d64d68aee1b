"""Handlers of the commands on profiles and their versions."""

from collections.abc import Iterable
from dataclasses import replace

from streamer.engine import groups
from streamer.engine.commands.handler import Later, handle
from streamer.engine.context import Wait
from streamer.engine.effects import Reply
from streamer.engine.scheduling.jobs import SummarizeProfile
from streamer.engine.scheduling.queue import Kind
from streamer.engine.state.state import State
from streamer.errors import BadInput
from streamer.induction.bans import AbbreviationBans
from streamer.labels.changes import empty_profile
from streamer.protocol import commands
from streamer.rules import export_file, freezing, installing
from streamer.rules.edits import apply_edit, edit_warnings, unread_field_warnings
from streamer.rules.groups import import_groups
from streamer.rules.keywords import with_keywords
from streamer.rules.syntax import parse_rule
from streamer.settings.paths import paths_by_name
from streamer.text.analyser import analyser_of
from streamer.values.edits import AddRule, BanTerm, MarkRule, ProfileEdit
from streamer.values.names import check_name
from streamer.values.profile import Profile, Rule


@handle.register
def create_profile(command: commands.CreateProfile, state: State) -> Reply:
    settings, name = state.context.settings, command.profile.strip()
    if len(command.by or "") > settings.input.max_name_length:
        raise BadInput("bad_name", f"`by` has over {settings.input.max_name_length} characters.")
    check_name(name, "profile", state.profiles, settings.input.max_name_length)
    state.profiles.check_room(1)
    profile = replace(empty_profile(name, settings.rules), epoch=state.profiles.next_epoch())
    profile = with_keywords(profile, command.keywords, command.description)
    state.edit(profile, "created", state.context.author or command.by)
    state.training.rebuild([name])
    return _current_version(state, name)


@handle.register
def edit_profile(command: ProfileEdit, state: State) -> Reply:
    before = state.profiles.find(command.profile)
    after = apply_edit(before, command)
    if isinstance(command, BanTerm) or before.withheld:
        after = AbbreviationBans(state.glossary).without_forbidden(after)
    state.profiles.check_room(before.controls.retired and not after.controls.retired)
    if state.edit(after, _cause(command)) and _needs_rebuild(before, after):
        state.training.rebuild([after.name])
    reply, warnings = _current_version(state, after.name), list(edit_warnings(before, after))
    if isinstance(command, AddRule):
        rule = Rule(parse_rule(command.text, analyser_of(after)), 0)
        warnings += unread_field_warnings(rule, paths_by_name(state.context.settings.input.fields))
        reply["rule"] = rule.id
    return reply | _warnings(warnings)


@handle.register
def freeze(command: commands.Freeze, state: State) -> Reply:
    profiles = _one_or_all(state, command.profile)
    if command.profile is None or not command.frozen:
        state.profiles.paused = command.frozen
    change = freezing.paused if command.profile is None else freezing.frozen
    for profile in profiles:
        if command.frozen:
            state.edit(change(profile), "frozen")
        else:
            state.edit(freezing.unfrozen(profile), "unfrozen")
    warnings = [] if command.frozen else freezing.unfreezing_warnings(profiles)
    return {"profiles": [profile.name for profile in profiles]} | _warnings(warnings)


@handle.register
def resume(command: commands.Resume, state: State) -> Reply:
    state.profiles.paused = False
    profiles = list(map(freezing.resumed, _one_or_all(state, None)))
    return {
        "profiles": [p.name for p in profiles if state.edit(p, "resumed")],
        "still_frozen": [p.name for p in profiles if p.status == "frozen"],
    }


@handle.register
def rebuild(command: commands.Rebuild, state: State) -> Later:
    profiles = _one_or_all(state, command.profile)
    names = [profile.name for profile in profiles if state.training.is_learning(profile.name)]
    if profiles and not names:
        which = "Every profile" if command.profile is None else f"{command.profile!r}"
        raise BadInput("frozen", f"{which} is frozen or retired, so nothing can be rebuilt.")
    state.training.rebuild(names)
    return Later({"profiles": names}, state.training.wait_until_learned(Kind.TEACH))


@handle.register
def summarize(command: commands.Summarize, state: State) -> Later:
    job = SummarizeProfile((state.profiles.find(command.profile).name,))

    def summary() -> Wait[Reply]:
        [result] = yield from state.queue.run(Kind.QUERY, [job])
        state.profiles.find(command.profile)
        return dict(result)

    return Later({}, summary())


@handle.register
def list_versions(command: commands.ListVersions, state: State) -> Reply:
    name = state.profiles.find(command.profile).name
    return {"versions": state.profiles.versions.describe(name, command.evidence)}


@handle.register
def roll_back(command: commands.RollBack, state: State) -> Reply:
    current = state.profiles.find(command.profile)
    old = state.profiles.versions.get(current.name, command.version)
    profile = installing.rolled_back(old, current, command.freeze)
    warnings = install(state, profile, f"rolled back to {command.version}")
    state.training.mark_up_to_date(profile.name)
    version = (current if command.dry_run else state.profiles[current.name]).version
    return {"profile": current.name, "version": version} | _warnings(warnings)


@handle.register
def import_profiles(command: commands.ImportProfiles, state: State) -> Reply:
    settings, warnings = state.context.settings, []
    profiles = export_file.import_profiles(command.export, settings.input.language)
    for read in profiles:
        current = state.profiles.get(read.name)
        profile = installing.imported(read, current, command.freeze, settings.rules)
        warnings += install(
            state, profile, "imported", least_version=0 if current else read.version
        )
    groups.publish(state, import_groups(command.export, state.groups, state.profiles))
    for profile in profiles:
        state.training.mark_up_to_date(profile.name, (profile.positives, profile.negatives))
    return {"profiles": [profile.name for profile in profiles]} | _warnings(warnings)


def install(
    state: State, profile: Profile, cause: str, by: str | None = None, least_version: int = 0
) -> list[str]:
    """Put a whole profile in the place of the current one, if any. Returns what that loses."""
    profiles, current = state.profiles, state.profiles.get(profile.name)
    if current is None:
        check_name(profile.name, "profile", profiles, state.context.settings.input.max_name_length)
    profiles.check_room(not profile.controls.retired and (not current or current.controls.retired))
    warnings = installing.replacement_warnings(profile, current)
    profile = replace(profile, epoch=current.epoch if current else profiles.next_epoch())
    state.edit(freezing.paused(profile) if profiles.paused else profile, cause, by, least_version)
    return warnings


def _warnings(warnings: Iterable[str]) -> Reply:
    return {"warnings": listed} if (listed := list(warnings)) else {}


def _one_or_all(state: State, name: str | None) -> list[Profile]:
    return list(map(state.profiles.find, sorted(state.profiles) if name is None else [name]))


def _current_version(state: State, name: str) -> Reply:
    return {"profile": name, "version": state.profiles[name].version}


def _cause(edit: ProfileEdit) -> str:
    """How the list of versions names the edit."""
    match edit:
        case MarkRule(mark=action):
            return f"{action} rule"
        case BanTerm(banned=False):
            return "allow term"
    return str(edit.model_dump()["command"]).replace("_", " ")


def _needs_rebuild(before: Profile, after: Profile) -> bool:
    """A threshold, a retirement and a pin leave the best rules for the examples as they were."""
    old, new = before.controls, after.controls
    limits = [
        (c.method, c.precision, c.negations, c.rules_only, c.disabled, c.banned, c.half_life)
        for c in (old, new)
    ]
    weights = [{rule.id: rule.weight for rule in p.rules} for p in (before, after)]
    return limits[0] != limits[1] or weights[0] != weights[1] or len(new.pinned) < len(old.pinned)
