"""`learn`."""

import uuid
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from streamer.cli.connection import ask, connect
from streamer.cli.inputs import Inputs
from streamer.cli.options import AsJson
from streamer.cli.teaching.preview import Preview
from streamer.cli.teaching.unlabelled import Unlabelled, read_unlabelled, send_unlabelled
from streamer.cli.terminal import count, say, show, show_json
from streamer.errors import BadInput, Unavailable
from streamer.formats.files.reader import FileReader
from streamer.protocol.client import require_learner
from streamer.protocol.commands import Settle
from streamer.protocol.models import Snapshot
from streamer.settings import Settings
from streamer.values.document import Document
from streamer.values.label import Label

_OUTCOMES = ("applied", "repeated", "waiting", "refused")
_NAMES_SHOWN = 10


def learn(
    labelled: Inputs,
    settings: Settings,
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE", help="CSV, JSON, Excel or Parquet, or `-`."),
    ] = None,
    unlabelled: Unlabelled = None,
    by: Annotated[
        str | None, typer.Option(metavar="NAME", help="The author of labels that name none.")
    ] = None,
    machine: Annotated[
        bool, typer.Option("--machine", help="A program gave these labels, not a person.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what the files hold, and learn nothing.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Submit labels, and return once they are learned."""
    feed = read_unlabelled(unlabelled, labelled, settings) if unlabelled else None
    if files and dry_run:
        _preview(files, labelled, settings, as_json)
    elif files:
        _learn(files, labelled, settings, feed, by, machine, as_json)
    elif feed is None:
        raise typer.BadParameter("Give a FILE of labels, or --unlabelled FILE.")
    elif dry_run:
        show(f"Would offer {count(len(feed), 'document')} to the sample of unlabelled documents.")
    else:
        send_unlabelled(feed, settings)


def _preview(files: list[Path], labelled: Inputs, settings: Settings, as_json: bool) -> None:
    preview = Preview(settings)
    labelled.feed(files, settings.input, preview.rows, lambda labels: None)
    if as_json:
        show_json(preview.to_json())
    else:
        preview.print(show)


def _learn(
    files: list[Path],
    labelled: Inputs,
    settings: Settings,
    feed: list[Document] | None,
    by: str | None,
    machine: bool,
    as_json: bool,
) -> None:
    preview = Preview(settings)
    if previewed := preview.read_ahead(files, labelled):
        preview.print(say)
    batch = uuid.uuid4().hex
    with connect(settings) as (log, client):

        def submit(labels: list[Label]) -> None:
            if by:
                labels = [replace(label, by=label.by or by) for label in labels]
            if machine:
                labels = [replace(label, machine=True) for label in labels]
            client.send_labels(labels, batch)

        if settings.brokers:
            require_learner(log)
        rows = FileReader.labels if previewed else preview.rows
        sent = labelled.feed(files, settings.input, rows, submit)
    if not previewed:
        preview.print(say)
    if feed is not None:
        send_unlabelled(feed, settings)
    reply: dict[str, Any] = dict.fromkeys(_OUTCOMES, 0)
    snapshot = Snapshot()
    if sent:
        # A temporary learner starts only now, so that it reads all the labels in one go.
        reply, snapshot = _settle(settings, batch, sent)
    counts = {outcome: reply[outcome] for outcome in _OUTCOMES}
    counts["refused"] += labelled.refused
    if as_json:
        show_json(counts)
    else:
        show(", ".join(f"{number} {outcome}" for outcome, number in counts.items()))
    _print_warnings(reply, snapshot)
    _fail_if_frozen(reply.get("frozen", []), snapshot)
    if counts["refused"]:
        raise BadInput("rows_skipped", f"Refused {count(counts['refused'], 'label')}; see above.")
    if not sent:
        raise BadInput("no_labels", "There were no labels to learn.")


def _settle(settings: Settings, batch: str, sent: int) -> tuple[dict[str, Any], Snapshot]:
    try:
        return ask(settings, Settle(batch=batch))
    except Unavailable as error:
        kept = f"The log has kept {count(sent, 'label')}, to be learned when the learner can."
        raise Unavailable(error.reason, f"{error} {kept}") from None


def _print_warnings(reply: dict[str, Any], snapshot: Snapshot) -> None:
    for refusal in reply.get("refusals", ()):
        say(f"The learner refused a label: {refusal}")
    if reply["waiting"]:
        say(
            "A label with no text waits for the document with its id. `streamer send` the "
            "documents, or name the file's text with --text-column."
        )
    warming = [profile for profile in snapshot.profiles.values() if profile.status == "warming"]
    for profile in warming[:_NAMES_SHOWN]:
        say(f"{profile.name} is still warming up: {profile.warming}")
    if len(warming) > _NAMES_SHOWN:
        say(f"So are {len(warming) - _NAMES_SHOWN} more; see `rules list`.")


def _fail_if_frozen(names: list[str], snapshot: Snapshot) -> None:
    """After a pause the advice is `resume`, since `unfreeze` would also free imported rules."""
    if (is_paused := snapshot.progress.frozen) or names:
        which = "" if is_paused else f" for {', '.join(names[:_NAMES_SHOWN])}"
        undo = "resume" if is_paused else "unfreeze PROFILE"
        detail = f"The labels are kept, and are learned after `streamer rules {undo}`."
        raise BadInput("frozen", f"Learning is frozen{which}. {detail}")
