"""`evaluate`. It reads the current models, and stores nothing."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any

import typer

from streamer.cli.connection import load_scorer, no_profiles, read_models
from streamer.cli.inputs import Inputs
from streamer.cli.options import AsJson, ModelPath
from streamer.cli.reports.sources import answers_in_row
from streamer.cli.teaching.groups import show_report
from streamer.cli.terminal import count, estimate_text, say, show, show_json, show_table
from streamer.errors import BadInput
from streamer.formats.files.reader import FileReader
from streamer.labels.renaming import NewNames
from streamer.settings import Settings
from streamer.values.answers import Answers
from streamer.values.document import Document

_NAMES_SHOWN = 10
_CHANGES_SHOWN = 50
_MEASURES = "precision", "recall", "f1", "break_even"


def _gate(measure: str) -> Any:
    summary = f"Fail if the micro-averaged {measure} is lower."
    return typer.Option(min=0, max=1, metavar="X", help=summary, rich_help_panel="Gates")


def evaluate(
    file: Annotated[Path, typer.Argument(help="Labelled documents: JSON Lines or CSV, or `-`.")],
    labelled: Inputs,
    settings: Settings,
    as_json: AsJson = False,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw to a .png, .svg or .pdf file.")
    ] = None,
    model: ModelPath = None,
    min_precision: Annotated[float | None, _gate("precision")] = None,
    min_recall: Annotated[float | None, _gate("recall")] = None,
    min_f1: Annotated[float | None, _gate("F1")] = None,
    baseline: Annotated[
        Path | None,
        typer.Option(
            metavar="MODEL",
            help="Fail if this model file has a higher F1.",
            rich_help_panel="Gates",
        ),
    ] = None,
) -> None:
    """Measure precision, recall, F1 and break-even on labelled documents that were not learned."""
    from streamer.evaluation import plot as plotting
    from streamer.evaluation import report as reporting

    snapshot, settings = read_models(settings, model)
    if not snapshot.profiles:
        raise BadInput("no_profiles", no_profiles(settings))
    other = read_models(settings, baseline)[0].scorer(settings.scoring) if baseline else None
    documents = _labelled_documents(file, labelled, settings, snapshot.progress.former_names)
    report = reporting.evaluate(load_scorer(snapshot, settings), documents, other)
    if plot:
        plotting.plot(report, plot)
    failed = report.failed_gates({"precision": min_precision, "recall": min_recall, "f1": min_f1})
    if as_json:
        show_json(report.to_json() | {"failed": failed})
    else:
        _show(report.to_json())
    if names := list(report.without_profile):
        shown = ", ".join(names[:_NAMES_SHOWN])
        say(f"Left out {count(len(names), 'label')} with no profile, such as: {shown}")
    if failed:
        raise BadInput("gate_failed", " ".join(failed))


def _labelled_documents(
    file: Path, labelled: Inputs, settings: Settings, former_names: NewNames
) -> Iterator[tuple[Document, Answers]]:
    """A row may give several labels, which are one document's answers."""
    rows = labelled.read([file], settings.input, FileReader.labels)
    for (place, document), row in groupby(rows, lambda each: (each[0], each[1].document)):
        if document is None:
            detail = "The row has no text to score. Name its column with --text-column."
            labelled.refuse(place, BadInput("missing_text", detail))
        elif answers := answers_in_row((label for _, label in row), former_names):
            yield document, answers


def _show(report: dict[str, Any]) -> None:
    if report["in_sample"]:
        show(
            "These documents were learned. The figures show fit, not quality on new text.", "yellow"
        )
    rows = (*report["profiles"], report["micro"], report["macro"])
    show_table(
        ["profile", ">support", ">precision", ">recall", ">F1", ">break-even"],
        ([row["name"], row["support"], *(f"{row[m]:.3f}" for m in _MEASURES)] for row in rows),
    )
    show(f"{count(report['documents'], 'document')}. Averages cover the profiles with support.")
    if not report["in_sample"]:
        precision, recall = map(estimate_text, report["quality"].values())
        show(f"With 95% intervals: precision {precision}, recall {recall}.")
        if report["learned"]:
            show(f"Left out {count(report['learned'], 'document')} that the rules had learned.")
    for group in report.get("groups", []):
        show_report(group)
    if compared := report.get("baseline"):
        changed = compared["changed"]
        show()
        show("F1 is {f1:.4f}, and {baseline_f1:.4f} for the baseline.".format_map(compared), "bold")
        show(f"{count(len(changed), 'verdict')} changed{':' if changed else '.'}")
        for each in changed[:_CHANGES_SHOWN]:
            change = "now matches" if each["match"] else "no longer matches"
            verdict = "right" if each["right"] else "wrong"
            show(f"  {each['id']} {change} {each['profile']}: {verdict}")
        if len(changed) > _CHANGES_SHOWN:
            show("--json lists them all.", "dim")
