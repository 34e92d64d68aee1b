"""`erase`."""

from collections.abc import Callable
from typing import Annotated, Any

import typer

from streamer.cli.connection import connect
from streamer.cli.options import AsJson, DryRun, Yes
from streamer.cli.terminal import confirm, count, say, show, show_json
from streamer.errors import BadInput
from streamer.log.open import require_log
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
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Remove the documents that meet any condition, with their labels, scores and words."""
    if not any(map(str.strip, [*(ids or ()), *(containing or ()), *(fields or ())])):
        detail = "Say what to erase: --id ID, --containing TEXT or --field NAME=VALUE."
        raise BadInput("bad_option", detail)
    command = Erase(ids=ids or [], containing=containing or [], fields=fields or [])
    require_log(settings)
    with connect(settings) as (log, client):
        if dry_run or not yes:
            trial = command.model_copy(update={"dry_run": True})
            with reading_learner(log, settings, client) as ask:
                reply = erasure.erase(log, settings, ask, trial)
            if dry_run:
                _report(reply, "Would erase", as_json)
                return
            _describe(reply, "Would erase", say)
            confirm("This cannot be undone. Erase?", "Nothing was erased.")
        with ensure_learner(log, settings):
            _report(erasure.erase(log, settings, client.ask, command), "Erased", as_json)
    say("Earlier backups and exports are not changed. After restoring one, erase again.")


def _report(reply: dict[str, Any], verb: str, as_json: bool) -> None:
    if as_json:
        show_json(reply)
    else:
        _describe(reply, verb, show)


def _describe(reply: dict[str, Any], verb: str, write: Callable[[str], None]) -> None:
    ids = reply["ids"]
    named = ", ".join(ids[:_IDS_SHOWN]) + ", ..." * (len(ids) > _IDS_SHOWN)
    documents = f"{count(len(ids), 'document')}, {reply['labelled']:,} with labels"
    write(f"{verb} {documents}{': ' * bool(ids)}{named}")
    for topic, number in reply["records"].items():
        write(f"  {topic}: {count(number, 'record')}")
    if reply["stays"]:
        write("No view of streamer shows erased records. Kafka keeps their bytes:")
    for each in reply["stays"]:
        until = f"until {each['until']} at most" if each["until"] else "with no known deadline"
        write(f"  in {each['topic']}, {until}")
    for warning in reply["warnings"]:
        say(f"Warning: {warning}")
