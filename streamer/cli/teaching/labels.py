"""`labels list`, `labels export` and `retract`."""

from codecs import BOM_UTF8
from contextlib import ExitStack
from datetime import datetime
from typing import Annotated, Any

import typer

from streamer.cli.connection import ask, connect, log_place
from streamer.cli.options import AsJson, DryRun, Output
from streamer.cli.reports.sources import Since, Until
from streamer.cli.terminal import count, say, show, show_json, show_table, write_lines
from streamer.errors import BadInput
from streamer.formats.files.label_export import ExportFormat, export_labels
from streamer.formats.files.replacing import replacing
from streamer.formats.times import parse_time
from streamer.log.open import require_log
from streamer.protocol.commands import ListLabels, Retract
from streamer.protocol.label_pages import all_labels
from streamer.settings import Settings
from streamer.settings.paths import paths_by_name
from streamer.values.times import as_datetime

_SHOWN_CHARACTERS = 80

OfProfile = Annotated[
    str | None, typer.Option(metavar="NAME", help="The answers for this profile.")
]
By = Annotated[str | None, typer.Option(metavar="NAME", help="Those of this author.")]
Overruled = Annotated[
    bool, typer.Option("--overruled", help="Also the kept ones that later labels overruled.")
]


def _exact_time(summary: str) -> Any:
    """A retraction cannot be undone, so its times must have their zone."""

    def parse(text: str) -> datetime:
        try:
            return as_datetime(parse_time(text))
        except BadInput:
            raise typer.BadParameter("Write a time with its zone: 2024-05-17T09:30:00Z.") from None

    return typer.Option(parser=parse, metavar="TIME", help=f"{summary} RFC 3339, with its zone.")


def list_labels(
    settings: Settings,
    profile: OfProfile = None,
    by: By = None,
    since: Since = None,
    until: Until = None,
    search: Annotated[
        str, typer.Option(metavar="WORDS", help="Those whose document holds all these words.")
    ] = "",
    overruled: Overruled = False,
    suspect: Annotated[
        bool, typer.Option("--suspect", help="Those that are likely wrong, the likeliest first.")
    ] = False,
    limit: Annotated[int, typer.Option(min=1, max=5000, help="About how many to print.")] = 50,
    as_json: AsJson = False,
) -> None:
    """Print the labels that stand, newest first."""
    command = ListLabels(
        profile=profile,
        by=by,
        since=_as_time(since),
        until=_as_time(until),
        search=search,
        overruled=overruled,
        suspect=suspect,
        limit=limit,
        max_characters=None if as_json else _SHOWN_CHARACTERS,
    )
    reply, _ = ask(settings, command)
    if as_json:
        show_json({"labels": reply["labels"]})
    elif reply["labels"]:
        show_table(["at", "by", "answer", "id", "text"], map(_row, reply["labels"]))
    else:
        say(f"There are no such labels in {log_place(settings)}.")
    if reply["next"]:
        say("There are more. Raise --limit, or use `labels export` for all.")


def export(
    settings: Settings,
    output: Output = None,
    format: Annotated[
        ExportFormat | None, typer.Option(help="By default, csv for a .csv file, and else jsonl.")
    ] = None,
    profile: OfProfile = None,
    by: By = None,
    since: Since = None,
    until: Until = None,
    overruled: Overruled = False,
) -> None:
    """Write the labels that stand, with their texts, as `learn` reads them."""
    from streamer.runtime.temporary_learner import reading_learner

    suffix = output.suffix.lower() if output else ""
    if format is None and suffix in (".xlsx", ".tsv", ".parquet", ".gz"):
        raise BadInput("bad_option", "Labels are exported as .csv or .jsonl.")
    format = format or ("csv" if suffix == ".csv" else "jsonl")
    selection = ListLabels(
        profile=profile, by=by, since=_as_time(since), until=_as_time(until), overruled=overruled
    )
    require_log(settings)
    with connect(settings) as (log, client), ExitStack() as cleanup:
        labels = all_labels(
            cleanup.enter_context(reading_learner(log, settings, client)), selection
        )
        partial = output and cleanup.enter_context(replacing(output))
        file = partial and cleanup.enter_context(partial.open("wb"))
        rows = -1 if format == "csv" else 0  # The header is no label.
        for line in export_labels(labels, format, list(paths_by_name(settings.input.fields))):
            rows += 1
            if file:
                file.write(line)
            else:
                write_lines([line.removeprefix(BOM_UTF8).removesuffix(b"\n")])
    say(f"Exported {count(rows, 'label')}.")


def retract(
    settings: Settings,
    by: By = None,
    since: Annotated[datetime | None, _exact_time("Those from this time on.")] = None,
    until: Annotated[datetime | None, _exact_time("Those before this time.")] = None,
    profile: OfProfile = None,
    dry_run: DryRun = False,
) -> None:
    """Withdraw the labels that meet every given condition, and rebuild without them."""
    if by is None and since is None and until is None and profile is None:
        raise BadInput("bad_option", "Say which labels: give --profile, --by, --since or --until.")
    command = Retract(by=by, since=since, until=until, profile=profile, dry_run=dry_run)
    labels = count(ask(settings, command)[0]["retracted"], "label")
    show(f"Would retract {labels}." if dry_run else f"Retracted {labels}.")
    if dry_run:
        say("`labels list --overruled` with the same conditions shows them.")


def _as_time(moment: int | None) -> datetime | None:
    return None if moment is None else as_datetime(moment)


def _row(label: dict[str, Any]) -> list[object]:
    if "labels" in label:
        answer = ", ".join(label["labels"]) or "none"
    else:
        said = {True: "yes", False: "no", None: "forgotten"}[label["match"]]
        answer = f"{label['profile']}: {said}"
    answer += "" if label["stands"] else " (overruled)"
    answer += f" (overruled for {', '.join(label['overruled'])})" if "overruled" in label else ""
    if suspect := label.get("suspect"):
        answer += f" ({suspect['profile']} scores {suspect['score']:.2f})"
    return [label["at"], label["by"] or "", answer, label["id"], label["title"] or label["text"]]
