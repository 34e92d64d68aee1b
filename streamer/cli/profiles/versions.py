"""A profile's versions, and profiles in files."""

from pathlib import Path
from typing import Annotated

import orjson
import typer

from streamer.cli.connection import ask, read_snapshot
from streamer.cli.inputs import whole_text
from streamer.cli.options import AsJson, DryRun, Encoding, Output, ProfileName
from streamer.cli.terminal import count, say, show, show_json, show_table
from streamer.errors import BadInput
from streamer.formats.files.replacing import write_file
from streamer.log.open import require_log
from streamer.protocol import commands
from streamer.protocol.stored import find_version
from streamer.rules.compare import compare
from streamer.rules.export import describe, export_profiles, profile_from_json
from streamer.rules.export_file import import_profiles
from streamer.settings import Settings

_STILL_FROZEN = "Learning is frozen there, so that these rules stay. `rules unfreeze` resumes it."

Freezing = Annotated[bool, typer.Option(help="Without freezing, learning replaces the rules.")]


def versions(profile: ProfileName, settings: Settings, as_json: AsJson = False) -> None:
    """List a profile's recent versions, newest first."""
    reply, _ = ask(settings, commands.ListVersions(profile=profile))
    kept = [v | {"profile": describe(profile_from_json(v["profile"]))} for v in reply["versions"]]
    if as_json:
        show_json({"versions": kept})
        return
    show_table(
        [">version", "at", "cause", "by", "status", ">rules"],
        (
            [
                v["version"],
                v["at"],
                v["cause"],
                v.get("by") or "",
                v["profile"]["status"],
                len(v["profile"]["rules"]),
            ]
            for v in kept
        ),
    )


def diff(
    profile: ProfileName,
    settings: Settings,
    old: Annotated[int | None, typer.Argument(help="By default, the one before NEW.")] = None,
    new: Annotated[int | None, typer.Argument(help="By default, the current version.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show what changed between two versions."""
    kept = ask(settings, commands.ListVersions(profile=profile))[0]["versions"]
    numbers = [entry["version"] for entry in kept]
    new = max(numbers, default=0) if new is None else new
    old = max((number for number in numbers if number < new), default=new) if old is None else old
    changes = compare(find_version(kept, old), find_version(kept, new))
    if as_json:
        show_json(changes)
        return
    show(f"{profile}: version {old} to {new}", "bold")
    for name, option in changes["options"].items():
        show(f"  {name}: {option['old']} -> {option['new']}")
    for sign, kind, style in (("+", "added", "green"), ("-", "removed", "red")):
        for rule in changes[kind]:
            show(f"{sign} {rule['id']} {rule['weight']:+.2f}  {rule['text']}", style)
    for rule in changes["reweighted"]:
        show(f"~ {rule['id']} {rule['old_weight']:+.2f} -> {rule['weight']:+.2f}  {rule['text']}")
    if not any(changes[kind] for kind in ("options", "added", "removed", "reweighted")):
        show("No rule or option differs.")


def rollback(
    profile: ProfileName,
    version: Annotated[int, typer.Argument(help="From `rules versions`.")],
    settings: Settings,
    freeze: Freezing = True,
    dry_run: DryRun = False,
) -> None:
    """Publish an earlier version again."""
    command = commands.RollBack(profile=profile, version=version, freeze=freeze, dry_run=dry_run)
    reply, _ = ask(settings, command)
    if dry_run:
        show(f"Would roll {profile} back from version {reply['version']} to {version}.")
        return
    show(f"Rolled back to version {version}. {profile} is at version {reply['version']}.")
    if freeze:
        say(_STILL_FROZEN)


def export_file(
    settings: Settings,
    profiles: Annotated[
        list[str] | None, typer.Argument(metavar="PROFILE", help="By default, all.")
    ] = None,
    output: Output = None,
) -> None:
    """Write profiles as versioned JSON."""
    require_log(settings)
    snapshot = read_snapshot(settings)
    names = dict.fromkeys(profiles or snapshot.profiles)
    groups = None if profiles else snapshot.groups
    export = export_profiles((snapshot.profile(name) for name in names), groups)
    if output is None:
        show_json(export)
    else:
        options = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE
        write_file(output, orjson.dumps(export, option=options))


def import_file(
    file: Annotated[Path, typer.Argument(help="From `rules export`, or `-`.")],
    settings: Settings,
    freeze: Freezing = True,
    encoding: Encoding = "utf-8",
    dry_run: DryRun = False,
) -> None:
    """Add or replace profiles from an export. A faulty file changes nothing."""
    with whole_text(file, encoding, settings.learner.max_command_bytes) as text:
        try:
            export = orjson.loads(text)
        except orjson.JSONDecodeError as error:
            detail = f"This is not JSON: {error.msg} at column {error.colno}."
            raise BadInput("not_json", detail, error.lineno) from None
        import_profiles(export, settings.input.language)
    reply, _ = ask(settings, commands.ImportProfiles(export=export, freeze=freeze, dry_run=dry_run))
    show(f"{'Would import' if dry_run else 'Imported'} {count(len(reply['profiles']), 'profile')}.")
    if freeze and not dry_run:
        say(_STILL_FROZEN)
