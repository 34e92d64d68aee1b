"""`rules list`, and the edits of a profile."""

from typing import Annotated, Any

import typer

from streamer.cli.connection import ask, no_profiles, read_snapshot
from streamer.cli.options import AsJson, DryRun, ProfileName
from streamer.cli.teaching.groups import show_held_out
from streamer.cli.terminal import count, percent, say, show, show_json, show_table
from streamer.errors import BadInput
from streamer.protocol import commands
from streamer.rules.export import describe
from streamer.rules.syntax import parse_rule
from streamer.settings import Settings
from streamer.values.edits import AddRule, BanTerm, MarkRule, SetOptions
from streamer.values.periods import format_duration, parse_half_life
from streamer.values.profile import MAX_WEIGHT, Method

_RULES_IN_OVERVIEW = 5

AnyProfile = Annotated[str | None, typer.Argument(metavar="PROFILE", help="By default, all.")]
RuleId = Annotated[str, typer.Argument(metavar="RULE", help="Its id, from `rules list`.")]
Term = Annotated[str, typer.Argument(metavar="TERM", help="A word, or a phrase of two.")]


def list_rules(settings: Settings, profile: AnyProfile = None, as_json: AsJson = False) -> None:
    """Print one profile in full, or the strongest rules of each."""
    snapshot = read_snapshot(settings)
    chosen = snapshot.profiles.values() if profile is None else [snapshot.profile(profile)]
    described = [describe(each) for each in chosen]
    if as_json:
        show_json({"profiles": described})
        return
    if not described:
        say(no_profiles(settings))
    if snapshot.progress.frozen:
        say("All learning is frozen. `streamer rules resume` undoes that.")
    for each in described:
        _show_profile(each, _RULES_IN_OVERVIEW if profile is None else None)


def add(
    profile: ProfileName,
    text: Annotated[str, typer.Argument(help="Such as: runway AND NOT closed")],
    settings: Settings,
    weight: Annotated[
        float | None,
        typer.Option(
            min=-MAX_WEIGHT, max=MAX_WEIGHT, help="By default, enough to match on its own."
        ),
    ] = None,
) -> None:
    """Add a rule of your own. It is pinned."""
    parse_rule(text)  # A malformed rule is refused before a learner is started for it.
    reply, _ = ask(settings, AddRule(profile=profile, text=text, weight=weight))
    show(f"Added {reply['rule']}. {reply['profile']} is at version {reply['version']}.")


def pin(profile: ProfileName, rule: RuleId, settings: Settings) -> None:
    """Keep a rule, with its present weight, through all relearning."""
    _edit(settings, MarkRule(profile=profile, rule=rule, mark="pin"), f"Pinned {rule}")


def disable(profile: ProfileName, rule: RuleId, settings: Settings) -> None:
    """Take a rule out, and never learn it again."""
    edit = MarkRule(profile=profile, rule=rule, mark="disable")
    _edit(settings, edit, f"Disabled {rule}")


def release(profile: ProfileName, rule: RuleId, settings: Settings) -> None:
    """Give a pinned rule back to learning, or put a disabled one back as it was."""
    edit = MarkRule(profile=profile, rule=rule, mark="release")
    _edit(settings, edit, f"Released {rule}")


def ban(profile: ProfileName, term: Term, settings: Settings) -> None:
    """Keep a term, such as a signature or a name, out of learned rules."""
    _edit(settings, BanTerm(profile=profile, term=term), f"Banned {term}")


def unban(profile: ProfileName, term: Term, settings: Settings) -> None:
    """Allow a banned term again."""
    _edit(settings, BanTerm(profile=profile, term=term, banned=False), f"Allowed {term}")


def set_options(
    profile: ProfileName,
    settings: Settings,
    threshold: Annotated[
        float | None, typer.Option(min=0, max=1, help="Higher trades recall for precision.")
    ] = None,
    precision: Annotated[
        float | None,
        typer.Option(
            min=0, max=0.9999, help="Keep the threshold where it gives this. 0 stops that."
        ),
    ] = None,
    negations: Annotated[
        bool | None, typer.Option("--negations/--no-negations", help="Allow NOT in learned rules.")
    ] = None,
    method: Annotated[Method | None, typer.Option(help="How rules are learned.")] = None,
    half_life: Annotated[
        str | None, typer.Option(metavar="AGE", help="Let old examples fade, as in 30d; or `off`.")
    ] = None,
    rules_only: Annotated[
        bool | None,
        typer.Option("--rules-only/--no-rules-only", help="Score without word evidence."),
    ] = None,
) -> None:
    """Set a profile's threshold, precision, method, half-life, or what it may use."""
    edit = SetOptions(
        profile=profile,
        threshold=threshold,
        precision=precision,
        negations=negations,
        method=method,
        rules_only=rules_only,
        half_life=parse_half_life(half_life),
    )
    if edit == SetOptions(profile=profile):
        options = "--threshold, --precision, --method, --half-life, --rules-only or --negations"
        raise BadInput("bad_option", f"Give {options}.")
    _edit(settings, edit, "Set")
    if precision:
        _, snapshot = ask(settings, commands.Settle())
        described = describe(snapshot.profile(profile))
        if "held_out" not in described:
            say(f"{profile} is {described['status']}, so its threshold waits for its next rebuild.")
            return
        show(f"The threshold is {described['threshold']:g}.")
        show_held_out(precision, described["held_out"], "recall")


def retire(profile: ProfileName, settings: Settings) -> None:
    """Stop scoring and learning a profile. Its examples are kept."""
    _edit(settings, SetOptions(profile=profile, retired=True), "Retired")


def revive(profile: ProfileName, settings: Settings) -> None:
    """Bring a retired profile back."""
    _edit(settings, SetOptions(profile=profile, retired=False), "Revived")


def freeze(settings: Settings, profile: AnyProfile = None) -> None:
    """Stop learning. Scoring goes on, and labels are kept for later."""
    _for_profiles(settings, commands.Freeze(profile=profile), "Froze")


def unfreeze(settings: Settings, profile: AnyProfile = None, dry_run: DryRun = False) -> None:
    """Let learning change the rules again, also those of an import or a rollback."""
    command = commands.Freeze(profile=profile, frozen=False, dry_run=dry_run)
    _for_profiles(settings, command, "Would unfreeze" if dry_run else "Unfroze")


def resume(settings: Settings) -> None:
    """Undo `rules freeze` of all. Profiles that were frozen in another way stay frozen."""
    reply, _ = ask(settings, commands.Resume())
    show(f"Resumed {count(len(reply['profiles']), 'profile')}.")
    if reply["still_frozen"]:
        say(f"Still frozen: {', '.join(reply['still_frozen'])}. See `rules unfreeze`.")


def rebuild(settings: Settings, profile: AnyProfile = None) -> None:
    """Learn afresh from the examples."""
    _for_profiles(settings, commands.Rebuild(profile=profile), "Rebuilt")


def _edit(settings: Settings, edit: commands.Command, done: str) -> None:
    reply, _ = ask(settings, edit)
    show(f"{done}. {reply['profile']} is at version {reply['version']}.")


def _for_profiles(settings: Settings, command: commands.Command, done: str) -> None:
    reply, _ = ask(settings, command)
    show(f"{done} {count(len(reply['profiles']), 'profile')}.")


def _show_profile(profile: dict[str, Any], most: int | None) -> None:
    show(profile["name"], "bold")
    summary = "{status}, version {version}, {method}, threshold {threshold:g}, ".format_map(profile)
    summary += ", ".join(count(profile[f"{kind}s"], kind) for kind in ("positive", "negative"))
    show(summary + (f", bias {profile['bias']:+.2f}" if profile["method"] == "weighted" else ""))
    if profile["status_detail"]:
        show(profile["status_detail"], "yellow")
    show_held_out(profile["controls"].get("precision"), profile.get("held_out"), "recall")
    rules = sorted(profile["rules"], key=lambda rule: (not rule["pinned"], -rule["weight"]))
    if rules:
        header = [">id", ">weight", ">support", ">precision", "rule", "examples"]
        show_table(header, map(_rule_row, rules[:most]))
    if most is not None and len(rules) > most:
        show(f"and {len(rules) - most} more: name the profile to see them all", "dim")
    controls = profile["controls"]
    for rule in controls["disabled"]:
        show(f"disabled: {rule['id']} {rule['text']}")
    if controls["banned"]:
        show(f"banned: {', '.join(controls['banned'])}")
    if half_life := controls.get("half_life"):
        show(f"examples fade, with a half-life of {format_duration(half_life)}")
    if not controls["negations"]:
        show("negated conditions are off")
    if controls.get("rules_only"):
        show("word evidence is off")
    show()


def _rule_row(rule: dict[str, Any]) -> list[object]:
    return [
        rule["id"],
        f"{rule['weight']:+.2f}",
        rule["support"],
        percent(rule["precision"]),
        rule["text"] + (" (pinned)" if rule["pinned"] else ""),
        ", ".join(rule["examples"]),
    ]
