"""`rules rename`, `rules merge` and `rules delete`."""

import sys
from typing import Annotated

import typer

from streamer.cli.connection import ask
from streamer.cli.options import DryRun, ProfileName
from streamer.cli.terminal import count, printable, show
from streamer.errors import BadInput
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


def delete(
    profile: ProfileName,
    settings: Settings,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
) -> None:
    """Remove a profile with its versions and its answers. `rules retire` keeps them."""
    if not yes:
        reply, _ = ask(settings, DeleteProfile(profile=profile, dry_run=True))
        documents = count(reply["documents"], "document")
        question = f"Delete {profile} and its answers for {documents}? This cannot be undone"
        print(f"{printable(question)} [y/N]: ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise BadInput("not_confirmed", "Nothing was deleted. Answer y, or give --yes.")
    reply, _ = ask(settings, DeleteProfile(profile=profile))
    show(f"Deleted {profile}, and its answers for {count(reply['documents'], 'document')}.")
