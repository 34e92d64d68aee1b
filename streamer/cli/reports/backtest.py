"""`backtest` and `trend`. They read a file or the feed, and change nothing."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from streamer.cli.connection import read_snapshot
from streamer.cli.inputs import Inputs
from streamer.cli.options import AsJson, ProfileName
from streamer.cli.reports.sources import (
    Carry,
    PastDocuments,
    PastFile,
    ReportFile,
    Since,
    Until,
    refuse_overwriting,
)
from streamer.cli.terminal import (
    count,
    estimate_text,
    printable,
    say,
    show,
    show_json,
    show_table,
    write,
)
from streamer.errors import BadInput
from streamer.formats.files.report_files import Row, WriteRows, as_text, open_report, to_json
from streamer.log.open import open_log
from streamer.protocol.ranges import TimeRange
from streamer.protocol.stored import find_version, stored_versions
from streamer.settings import Settings
from streamer.values.edits import AddRule, BanTerm, MarkRule, ProfileEdit, SetOptions
from streamer.values.periods import Period
from streamer.values.profile import MAX_WEIGHT

if TYPE_CHECKING:
    from streamer.evaluation.backtest import Backtest

_BAR_WIDTH = 40


def _draft_option(metavar: str, summary: str, **bounds: Any) -> Any:
    return typer.Option(metavar=metavar, help=summary, rich_help_panel="A draft to try", **bounds)


def backtest(
    profile: ProfileName,
    labelled: Inputs,
    settings: Settings,
    file: PastFile = None,
    since: Since = None,
    until: Until = None,
    add: Annotated[list[str] | None, _draft_option("TEXT", "Add this rule.")] = None,
    weight: Annotated[
        float | None, _draft_option("W", "Of the added rules.", min=-MAX_WEIGHT, max=MAX_WEIGHT)
    ] = None,
    disable: Annotated[list[str] | None, _draft_option("RULE", "Disable this rule id.")] = None,
    ban: Annotated[list[str] | None, _draft_option("TERM", "Ban this word or phrase.")] = None,
    threshold: Annotated[float | None, _draft_option("T", "Use this one.", min=0, max=1)] = None,
    version: Annotated[int | None, _draft_option("N", "Start from this kept version.")] = None,
    list_kept: Annotated[
        bool, typer.Option("--all", help="With a draft, also list the matches that stay.")
    ] = False,
    carry: Carry = None,
    output: ReportFile = None,
    as_json: AsJson = False,
) -> None:
    """List the past documents that a profile matches, or that a draft of it gains and loses."""
    from streamer.evaluation.backtest import Backtest, make_draft

    if weight is not None and not add:
        raise BadInput("bad_option", "--weight is that of the rules given with --add.")
    refuse_overwriting(output, [file])
    snapshot = read_snapshot(settings)
    current = snapshot.profile(profile)
    edits: list[ProfileEdit] = [
        *(MarkRule(profile=profile, rule=rule, mark="disable") for rule in disable or ()),
        *(BanTerm(profile=profile, term=term) for term in ban or ()),
        *([] if threshold is None else [SetOptions(profile=profile, threshold=threshold)]),
        *(AddRule(profile=profile, text=text, weight=weight) for text in add or ()),
    ]
    base = current if version is None else find_version(_versions(settings, profile), version)
    draft = make_draft(base, edits) if edits or version is not None else None
    test = Backtest(snapshot.scorer(settings.scoring), current, draft, list_kept)
    labelled.shows_progress = bool(output) or not sys.stdout.isatty()
    carry = list(dict.fromkeys(carry or ()))
    times, former_names = TimeRange(since, until), snapshot.progress.former_names
    documents = PastDocuments(file, labelled, settings, times, carry, profile, former_names)
    with _destination(test, documents, output, carry, as_json) as write_rows:
        for batch in documents:
            write_rows(test.add(batch))


def trend(
    profile: ProfileName,
    inputs: Inputs,
    settings: Settings,
    file: PastFile = None,
    by: Annotated[Period, typer.Option(help="In UTC. Weeks begin on Monday.")] = "day",
    since: Since = None,
    until: Until = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw to a .png, .svg or .pdf file.")
    ] = None,
    output: ReportFile = None,
    as_json: AsJson = False,
) -> None:
    """Count a profile's matches in each period, by the documents' own time where they have one."""
    from streamer.evaluation import plot as plotting
    from streamer.evaluation import trend as counting

    refuse_overwriting(output, [file])
    if plot:
        plotting.check_format(plot)
    snapshot = read_snapshot(settings)
    documents = PastDocuments(file, inputs, settings, TimeRange(since, until))
    result = counting.trend(
        snapshot.scorer(settings.scoring),
        snapshot.profile(profile),
        (batch.documents for batch in documents),
        by,
        _versions(settings, profile),
    )
    if result["undated"]:
        say(f"Left out {count(result['undated'], 'document')} with no time.")
    if plot:
        plotting.plot_trend(result, plot)
    if output:
        with open_report(output, ["period", "documents", "matches", "versions"]) as write_rows:
            write_rows(result["periods"])
    if as_json:
        show_json(result | {"notes": documents.notes})
    elif result["periods"]:
        _show_trend(result)


def _versions(settings: Settings, profile: str) -> list[dict[str, Any]]:
    with closing(open_log(settings)) as log:
        return stored_versions(log, settings, profile)


@contextmanager
def _destination(
    test: "Backtest", documents: PastDocuments, output: Path | None, carry: list[str], as_json: bool
) -> Iterator[WriteRows]:
    """A writer of a backtest's rows and summary, to the chosen file or to standard output."""

    def summary() -> dict[str, Any]:
        return test.summary() | {"notes": documents.notes}

    opening = b'{"rows":[\n'

    def write_json(rows: Iterable[Row]) -> None:
        nonlocal opening
        if lines := [printable(to_json(row).decode()).encode() for row in rows]:
            write(opening + b",\n".join(lines))
            opening = b",\n"

    if output:
        with open_report(output, test.columns, carry) as write_rows:
            yield write_rows
    else:
        yield write_json if as_json else _show_rows
    if not as_json:
        _show_summary(summary())
    elif output:
        show_json(summary())
    else:
        write(opening.removeprefix(b",\n") + b"\n],\n")
        show(to_json(summary())[1:].decode())


def _show_rows(rows: Iterable[Row]) -> None:
    lines = []
    for row in rows:
        answer = None if row["answer"] is None else f"answered {as_text(row['answer'])}"
        cells = [row.get("change"), row["id"], row["time"] and row["time"][:16].replace("T", " ")]
        cells += [f"{row['score']:.3f}", answer, as_text(row["rules"])]
        cells += [f"{name}={as_text(value)}" for name, value in row.get("columns", {}).items()]
        lines.append(printable("  ".join(filter(None, cells))))
        lines.append(f"    {printable(row['passage'])}")
    write("".join(f"{line}\n" for line in lines).encode())


def _show_summary(summary: dict[str, Any]) -> None:
    current, draft = summary["current"], summary["draft"]
    show(
        f"Version {current['version']} of {summary['profile']} matches {current['matches']:,} of "
        f"{count(summary['documents'], 'document')}.",
        "bold",
    )
    if draft:
        show("The draft matches {matches:,}: {gained:,} gained, {lost:,} lost.".format_map(draft))
    if summary["unseen"]:
        show(f"On {count(summary['unseen'], 'labelled document')} that it has not learned:")
        for name in ("precision", "recall"):
            figures = (estimate_text(side["quality"][name]) for side in (current, draft) if side)
            show(f"  {name} {' -> '.join(figures)}")
    elif summary["answered"]:
        show(
            "It has learned all the answered documents, so they give no precision or recall. "
            "An audit does, or a file of labels that were not learned."
        )


def _show_trend(result: dict[str, Any]) -> None:
    periods = result["periods"]
    highest = max(1, *(period["matches"] for period in periods))
    show_table(
        [result["by"], ">documents", ">matches", ">share", "", "new versions"],
        (
            [
                p["period"],
                f"{p['documents']:,}",
                f"{p['matches']:,}",
                f"{p['matches'] / p['documents']:.1%}" if p["documents"] else "-",
                "#" * -(-_BAR_WIDTH * p["matches"] // highest),
                ", ".join(map(str, p["versions"])),
            ]
            for p in periods
        ),
    )
    show(f"Every {result['by']} is counted with version {result['version']}.")
