"""`model export` and `model import`."""

from pathlib import Path
from typing import Annotated

import typer

from streamer.cli.connection import ask
from streamer.cli.options import DryRun
from streamer.cli.terminal import count, say, show
from streamer.errors import BadInput
from streamer.protocol.commands import ExportModel, ImportModel
from streamer.protocol.model_file import read_model_file, write_model_file
from streamer.settings import Settings


def export_file(file: Annotated[Path, typer.Argument(metavar="FILE")], settings: Settings) -> None:
    """Write all that scores depend on to one file. It holds no text of documents."""
    model = ask(settings, ExportModel())[0]["model"]
    if not model["profiles"] and not model["glossary"].get("entries"):
        raise BadInput("no_profiles", "There is nothing to export: no profile and no glossary.")
    write_model_file(file, model)
    profiles, answers = count(len(model["profiles"]), "profile"), len(model["answers"])
    show(f"Wrote {profiles} and the answers for {count(answers, 'text')} to {file}.")


def import_file(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="From `model export`.")],
    settings: Settings,
    freeze: Annotated[bool, typer.Option(help="Without freezing, labels change the rules.")] = True,
    dry_run: DryRun = False,
    yes: Annotated[bool, typer.Option("--yes", help="Go on in spite of warnings.")] = False,
) -> None:
    """Take a model file's profiles, groups, glossary and answers. A faulty one changes nothing."""
    command = ImportModel(model=read_model_file(file), freeze=freeze)
    if dry_run or not yes:
        reply, _ = ask(settings, command.model_copy(update={"dry_run": True}))
        if reply["warnings"] and not dry_run:
            raise BadInput("not_confirmed", "Nothing was imported. Add --yes to go on.")
    if not dry_run:
        reply, _ = ask(settings, command)
    profiles, texts = count(len(reply["profiles"]), "profile"), count(reply["answers"], "text")
    show(f"{'Would import' if dry_run else 'Imported'} {profiles} and the answers for {texts}.")
    if reply["others"]:
        say(f"The file lacks {', '.join(reply['others'])}, which go on scoring as they were.")
    if freeze and not dry_run:
        say("Their learning is frozen, so that the scores stay. `rules unfreeze` resumes it.")
