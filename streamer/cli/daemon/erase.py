"""`erase`."""

import sys
from typing import Annotated, Any

import typer
from pydantic import ValidationError

from streamer.cli.connection import connect
from streamer.cli.options import AsJson, DryRun
from streamer.cli.terminal import count, printable, say, show, show_json
from streamer.errors import BadInput
from streamer.protocol import erasure
from streamer.protocol.commands import Erase
from streamer.runtime.temporary_learner import ensure_learner, reading_learner
from streamer.settings import Settings

_IDS_SHOWN = 10


def erase(
    settings: Settings,
    ids: Annotated[
        list[str] | None, typer.Option("--id", metavar="ID", help="A document's id.")
    ] = None,
    containing: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="Anywhere in a record, in any case.")
    ] = None,
    fields: Annotated[
        list[str] | None,
        typer.Option("--field", metavar="NAME=VALUE", help="A named field, or a record's path."),
    ] = None,
    dry_run: DryRun = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    as_json: AsJson = False,
) -> None:
    """Remove the documents that meet any condition, with their labels, scores and words."""
    try:
        command = Erase(ids=ids or [], containing=containing or [], fields=fields or [])
    except ValidationError:
        detail = "Say what to erase: --id ID, --containing TEXT or --field NAME=VALUE."
        raise BadInput("bad_option", detail) from None
    with connect(settings) as (log, client):
        if dry_run or not yes:
            trial = command.model_copy(update={"dry_run": True})
            with reading_learner(log, settings, client) as ask:
                reply = erasure.erase(log, settings, ask, trial)
            _report(reply, "Would erase", as_json and dry_run)
            if dry_run:
                return
            print("This cannot be undone. Erase? [y/N]: ", end="", file=sys.stderr, flush=True)
            if sys.stdin.readline().strip().lower() not in ("y", "yes"):
                raise BadInput("not_confirmed", "Nothing was erased. Answer y, or give --yes.")
        with ensure_learner(log, settings):
            _report(erasure.erase(log, settings, client.ask, command), "Erased", as_json)
    say("Earlier backups and exports are not changed. After restoring one, erase again.")


def _report(reply: dict[str, Any], verb: str, as_json: bool) -> None:
    if as_json:
        show_json(reply)
        return
    ids = reply["ids"]
    named = ", ".join(ids[:_IDS_SHOWN]) + ", ..." * (len(ids) > _IDS_SHOWN)
    documents = f"{count(len(ids), 'document')}, {reply['labelled']:,} with labels"
    show(printable(f"{verb} {documents}{': ' * bool(ids)}{named}"))
    for topic, number in reply["records"].items():
        show(f"  {topic}: {count(number, 'record')}")
    if reply["stays"]:
        show("No view of streamer shows erased records. Kafka keeps their bytes:")
    for each in reply["stays"]:
        until = f"until {each['until']} at most" if each["until"] else "with no known deadline"
        show(f"  in {each['topic']}, {until}")
    for warning in reply["warnings"]:
        say(f"Warning: {warning}")
