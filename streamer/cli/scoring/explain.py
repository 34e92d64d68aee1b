"""`explain` and `evaluate`. They read the current models, and store nothing."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any

import typer

from streamer.cli.connection import find_profile, load_scorer, no_profiles, read_models
from streamer.cli.inputs import Inputs, whole_text
from streamer.cli.options import AsJson, ModelPath
from streamer.cli.reports.sources import answers_in_row
from streamer.cli.teaching.groups import show_choices, show_report
from streamer.cli.terminal import count, say, show, show_json, show_table
from streamer.errors import BadInput
from streamer.formats.files.reader import FileReader
from streamer.formats.files.text_files import STANDARD_INPUT
from streamer.formats.records.parser import RecordParser
from streamer.labels.renaming import NewNames
from streamer.scoring.answered import AnsweredTexts
from streamer.settings import Settings
from streamer.values.answers import Answers
from streamer.values.document import Document

_NEAR_MISSES = 3
_NAMES_SHOWN = 10


def explain(
    text: Annotated[str, typer.Argument(help="The document's text, or `-` to read it.")],
    settings: Settings,
    title: Annotated[str, typer.Option(metavar="TEXT", help="Its title.")] = "",
    profile: Annotated[
        str | None, typer.Option(metavar="NAME", help="By default, matches and near misses.")
    ] = None,
    as_json: AsJson = False,
    model: ModelPath = None,
) -> None:
    """Show the expansions, and the rules, word evidence and arithmetic of each score."""
    if text == "-":
        with whole_text(STANDARD_INPUT, "utf-8", settings.input.max_record_bytes) as piped:
            text = piped
    snapshot, settings = read_models(settings, model)
    if profile is not None and not (named := find_profile(snapshot, profile)).scores:
        raise BadInput("not_scoring", f"{profile} is {named.status}. {named.warming}".strip())
    document = RecordParser(settings.input).document_from({"text": text, "title": title})
    explanation = load_scorer(snapshot, settings).explain(document)
    entries = [e for e in explanation["profiles"] if profile in (None, e["profile"])]
    if as_json:
        show_json(explanation | {"profiles": entries})
        return
    if title:
        show(explanation["expanded_title"], "bold")
    show(explanation["expanded_text"])
    expansions = {(e["short"], e["long"]): e["confidence"] for e in explanation["expansions"]}
    for (short, long), confidence in expansions.items():
        show(f"  {short} -> {long} (confidence {confidence:.2f})", "cyan")
    show_choices(explanation.get("choices", {}))
    misses = [entry for entry in entries if not entry["match"]]
    for entry in [entry for entry in entries if entry["match"]] + misses[:_NEAR_MISSES]:
        _show_explanation(entry, {"title": document.title, "text": document.text})
    if len(misses) > _NEAR_MISSES:
        show()
        show(f"{len(misses) - _NEAR_MISSES} more score lower; see one with --profile.", "dim")


def evaluate(
    file: Annotated[Path, typer.Argument(help="Labelled documents: JSON Lines or CSV, or `-`.")],
    labelled: Inputs,
    settings: Settings,
    as_json: AsJson = False,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw to a .png, .svg or .pdf file.")
    ] = None,
    model: ModelPath = None,
) -> None:
    """Measure precision, recall, F1 and break-even on labelled documents."""
    from streamer.evaluation import plot as plotting
    from streamer.evaluation import report as reporting

    snapshot, settings = read_models(settings, model)
    if not snapshot.profiles:
        raise BadInput("no_profiles", no_profiles(settings))
    # With the answers, every labelled text would count as right.
    rules_alone = load_scorer(replace(snapshot, answered=AnsweredTexts()), settings)
    documents = _labelled_documents(file, labelled, settings, snapshot.progress.former_names)
    report = reporting.evaluate(rules_alone, documents)
    if plot:
        plotting.plot(report, plot)
    if as_json:
        show_json(report.to_json())
    else:
        show_table(
            ["profile", ">support", ">precision", ">recall", ">F1", ">break-even"],
            (
                [
                    t.name,
                    t.support,
                    *(f"{x:.3f}" for x in (t.precision, t.recall, t.f1, t.break_even)),
                ]
                for t in (*report.profiles, report.micro, report.macro)
            ),
        )
        show(f"{count(report.documents, 'document')}. Averages cover the profiles with support.")
        for group in report.to_json().get("groups", []):
            show_report(group)
    if names := list(report.without_profile):
        shown = ", ".join(names[:_NAMES_SHOWN])
        say(f"Left out {count(len(names), 'label')} with no profile, such as: {shown}")
    labelled.fail_if_refused()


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


def _show_explanation(entry: dict[str, Any], fields: dict[str, str]) -> None:
    show()
    verdict = "matches" if entry["match"] else "does not match"
    show(
        f"{entry['profile']} {verdict}: score {entry['score']:g}, "
        f"threshold {entry['threshold']:g} (version {entry['version']}, {entry['method']})",
        "bold green" if entry["match"] else "bold",
    )
    for rule in entry["rules"]:
        found = dict.fromkeys(fields[s["field"]][s["start"] : s["end"]] for s in rule["spans"])
        show(f"  {rule['id']} {rule['weight']:+7.3f}  {rule['text']}  [{', '.join(found)}]")
    if evidence := entry.get("evidence"):
        words = [f"{word['text']} {word['weight']:+.2f}" for word in evidence["words"]]
        words += [f"the rest {evidence['rest']:+.2f}"] if evidence["rest"] else []
        overruled = " (overruled by a pinned rule)" if evidence.get("overruled") else ""
        show(f"  words    {evidence['weight']:+7.3f}  {', '.join(words)}{overruled}")
    if meaning := entry.get("meaning"):
        nearest = (f"{e['id']} ({'yes' if e['match'] else 'no'})" for e in meaning["nearest"])
        show(f"  meaning  {meaning['weight']:+7.3f}  nearest: {', '.join(nearest)}")
    show(f"  {entry['arithmetic']}", "dim")
