"""`rules create`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from streamer.cli.connection import connect
from streamer.cli.inputs import Inputs
from streamer.cli.options import ProfileName
from streamer.cli.terminal import progress, show
from streamer.errors import BadInput
from streamer.formats.files.reader import FileReader
from streamer.protocol.commands import CreateProfile
from streamer.protocol.new_profile import create_profile
from streamer.settings import Settings


def create(
    profile: ProfileName,
    inputs: Inputs,
    settings: Settings,
    keywords: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help="Words or phrases, any one of which makes a match."),
    ] = None,
    describe: Annotated[str, typer.Option(metavar="TEXT", help="The topic, in a sentence.")] = "",
    like: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Documents that belong to it.")
    ] = None,
    by: Annotated[
        str | None, typer.Option(metavar="NAME", help="The author of those labels.")
    ] = None,
) -> None:
    """Start a profile from keywords, a description or examples. It matches at once."""
    from streamer.runtime.temporary_learner import ensure_learner

    rows = inputs.read(like or [], settings.input, FileReader.texts)
    examples = [document for _, document in rows]
    if inputs.refused or (like and not examples):
        problem = "has rows that cannot be read" if inputs.refused else "holds no documents"
        raise BadInput("bad_file", f"The --like file {problem}. No profile was created.")
    words = [word for given in keywords or () for word in re.split("[,，、]", given)]
    command = CreateProfile(profile=profile, keywords=words, description=describe, by=by)
    with connect(settings) as (log, client), progress("Learning"), ensure_learner(log, settings):
        reply = create_profile(client, command, examples)
    show(reply["summary"])
