"""`rules rename`, `rules merge` and `rules delete`."""

from typing import Annotated

import typer

from streamer.cli.connection import ask
from streamer.cli.options import DryRun, ProfileName, Yes
from streamer.cli.terminal import confirm, count, show
from streamer.protocol.commands import DeleteProfile, MergeProfiles, RenameProfile, Settle
from streamer.settings import Settings


def rename(
    old: Annotated[str, typer.Argument(metavar="OLD")],
    new: Annotated[str, typer.Argument(metavar="NEW")],
    settings: Settings,
) -> None:
    """Rename a profile, with its examples, edits and versions."""
    ask(settings, RenameProfile(profile=old, to=new))
    show(f"Renamed {old} to {new}. Labels that still say {old} will count for {new}.")


def merge(
    profiles: Annotated[list[str], typer.Argument(metavar="PROFILE")],
    into: Annotated[str, typer.Option(metavar="NAME", help="A new name, or a profile to add to.")],
    settings: Settings,
    dry_run: DryRun = False,
) -> None:
    """Make one profile of several, with all their examples and edits. It cannot be undone."""
    reply, _ = ask(settings, MergeProfiles(profiles=profiles, into=into, dry_run=dry_run))
    if not dry_run:
        ask(settings, Settle())
    done = "Would merge" if dry_run else "Merged"
    show(f"{done} the labels of {count(reply['documents'], 'document')} into {into}.")


def delete(profile: ProfileName, settings: Settings, yes: Yes = False) -> None:
    """Remove a profile with its versions and its answers. `rules retire` keeps them."""
    if not yes:
        reply, _ = ask(settings, DeleteProfile(profile=profile, dry_run=True))
        what = f"{profile} and its answers for {count(reply['documents'], 'document')}"
        confirm(f"Delete {what}? This cannot be undone", "Nothing was deleted.")
    reply, _ = ask(settings, DeleteProfile(profile=profile))
    show(f"Deleted {profile}, and its answers for {count(reply['documents'], 'document')}.")
