"""Putting a profile from an export, or an earlier version, in the place of the current one."""

from dataclasses import replace

from streamer.rules.freezing import frozen, unfrozen
from streamer.rules.syntax import format_condition, format_rule
from streamer.settings.rules import RuleSettings
from streamer.text.analyser import analyser_of
from streamer.values.periods import format_duration
from streamer.values.profile import USUAL_THRESHOLDS, Controls, Profile

_DECISIONS_NAMED = 5


def imported(
    profile: Profile, current: Profile | None, freeze: bool, settings: RuleSettings
) -> Profile:
    profile = _with_edited_threshold(replace(profile, imported=True), current, settings)
    if current and current.method == profile.method:
        # An export does not hold these.
        controls = replace(profile.controls, other_method=current.controls.other_method)
        profile = replace(profile, controls=controls)
    return frozen(profile, "import") if freeze else unfrozen(profile)


def rolled_back(version: Profile, current: Profile, freeze: bool) -> Profile:
    """The earlier version. It stays retired, or not, as the current one is."""
    version = replace(version, controls=replace(version.controls, retired=current.controls.retired))
    return frozen(version, "rollback") if freeze else unfrozen(version)


def replacement_warnings(new: Profile, current: Profile | None) -> list[str]:
    """Warnings of the edits and rules that are lost when `new` replaces `current`."""
    warnings = []
    kept = _decisions(new)
    if lost := [each for each in (_decisions(current) if current else ()) if each not in kept]:
        more = len(lost) - _DECISIONS_NAMED
        named = ", ".join(lost[:_DECISIONS_NAMED]) + (f" and {more} more" if more > 0 else "")
        warnings.append(
            f"{new.name} loses {named}. Roll back to version {current and current.version} to "
            "get that back."
        )
    if current and current.rules and not new.rules:
        warnings.append(f"{new.name} is left with no rules, so it matches nothing.")
    if new.imported and not new.controls.frozen and _has_unpinned_rules(new):
        warnings.append(
            f"{new.name} is not frozen, so its imported rules stay only until the labels here are "
            "enough to learn others. Pin the ones that must stay."
        )
    return warnings


def chosen_options(controls: Controls) -> list[str]:
    """Each option that a person has set, in words."""
    options = [
        controls.method and f"the method {controls.method}",
        controls.precision and f"the precision {controls.precision:g}",
        controls.threshold is not None and f"the threshold {controls.threshold:g}",
        controls.half_life and f"the half-life {format_duration(controls.half_life)}",
        not controls.negations and "the option of no negations",
        controls.rules_only and "the option of rules only",
    ]
    return [option for option in options if isinstance(option, str)]


def keep_imported_rules(current: Profile, learned: Profile, rebuilt: bool) -> Profile:
    """`learned`, or `current` if it has imported rules and learning found none to replace them."""
    if not current.imported:
        return learned
    if _has_unpinned_rules(current) and (learned.warming or not _has_unpinned_rules(learned)):
        return current
    return replace(learned, imported=False) if rebuilt else learned


def _with_edited_threshold(
    profile: Profile, current: Profile | None, settings: RuleSettings
) -> Profile:
    """An export has the threshold in force and, under `controls`, the one that a person set.

    Whichever was edited becomes both. If that cannot be told, the one in force does.
    """
    threshold, chosen = profile.threshold, profile.controls.threshold
    if profile.controls.precision:
        # An edit of either threshold replaces the precision.
        if chosen is None and (not profile.cutoff or threshold == profile.cutoff.threshold):
            return profile
        threshold = threshold if chosen is None else chosen
    elif chosen is None:
        default = settings.threshold if profile.method == "weighted" else settings.hybrid_threshold
        automatic = {default, USUAL_THRESHOLDS[profile.method]}
        if current and current.controls.threshold is None:
            automatic = {default, current.threshold} | (
                set() if current.method == profile.method else automatic
            )
        if threshold in automatic:
            return profile
    elif threshold == (current.threshold if current else USUAL_THRESHOLDS[profile.method]):
        threshold = chosen
    controls = replace(profile.controls, threshold=threshold, precision=None)
    return replace(profile, threshold=threshold, controls=controls, cutoff=None)


def _has_unpinned_rules(profile: Profile) -> bool:
    return len(profile.rules) > len(profile.controls.pinned)


def _decisions(profile: Profile) -> dict[str, None]:
    controls, analyser = profile.controls, analyser_of(profile)
    return dict.fromkeys(
        [
            *(f"the pinned rule `{format_rule(rule, analyser)}`" for rule in controls.pinned),
            *(f"the disabling of `{format_rule(rule, analyser)}`" for rule in controls.disabled),
            *(f"the ban of `{format_condition(ban, analyser)}`" for ban in controls.banned),
            *(f"the keyword `{keyword}`" for keyword in controls.keywords),
            *(["the description"] if controls.description else []),
            *chosen_options(controls),
        ]
    )
