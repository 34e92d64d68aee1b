"""`discover`, which reads a file or the feed and changes nothing, and `dismiss`."""

from typing import Annotated, Any

import typer

from streamer.cli.connection import ask, read_snapshot
from streamer.cli.inputs import Inputs
from streamer.cli.options import AsJson
from streamer.cli.reports.sources import PastDocuments, PastFile, Since, Until
from streamer.cli.terminal import count, progress, say, show, show_json
from streamer.discovery.wording import describe_rise
from streamer.protocol.commands import DismissSubject
from streamer.protocol.ranges import TimeRange
from streamer.settings import Settings

_BARS = "▁▂▃▄▅▆▇█"
_LINE_CHARACTERS = 110


def discover(
    inputs: Inputs,
    settings: Settings,
    file: PastFile = None,
    since: Since = None,
    until: Until = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Also group the documents that a profile matches.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Group the documents that no profile matches into subjects, and say which are emerging."""
    from streamer.discovery import subjects
    from streamer.discovery.sample import take_sample

    snapshot = read_snapshot(settings)
    past = PastDocuments(file, inputs, settings, TimeRange(since, until))
    sample = take_sample(document for batch in past for document in batch.documents)
    scorer = snapshot.scorer(settings.scoring)
    with progress("Grouping"):
        result = subjects.discover(sample, scorer, settings, snapshot.dismissed, everything)
    for note in result["notes"]:
        say(note)
    if as_json:
        show_json(result | {"notes": past.notes + result["notes"]})
    else:
        _show(result)


def dismiss(
    settings: Settings,
    keywords: Annotated[str, typer.Argument(metavar="A,B", help="The subject's keywords.")],
    undo: Annotated[bool, typer.Option("--undo", help="Show it again.")] = False,
) -> None:
    """Leave a subject out of `discover`, and raise no alert for it."""
    ask(settings, DismissSubject(keywords=keywords.split(","), undo=undo))
    show("Restored the subject." if undo else "Dismissed the subject.")


def _show(result: dict[str, Any]) -> None:
    periods = result["periods"]
    for topic in result["topics"]:
        size = f"{count(topic['size'], 'document')}, {topic['share']:.1%}"
        show(f"{topic['name']}  ({size})  {_chart(topic['counts'], periods)}".rstrip(), "bold")
        if topic["emerging"]:
            show(f"  Emerging: {describe_rise(topic['rise'])}", "yellow")
        show(f"  Keywords: {', '.join(topic['keywords'])}")
        for each in topic["typical"]:
            show(f"  - {each['title'] or each['text']}"[:_LINE_CHARACTERS])
        show()
    for surge in result["surges"]:
        show(f"The matches of {surge['profile']} surge: {describe_rise(surge)}", "yellow")
    for keywords in result["dismissed"]:
        show(f"Dismissed: {', '.join(keywords)}", "dim")
    found = count(len(result["topics"]), "subject")
    show(f"{found} in {result['grouped']:,} of {count(result['documents'], 'document')}.")
    if periods and result["topics"]:
        show(
            f"Charts show each one's share, from {periods[0]['period']} to {periods[-1]['period']}."
        )


def _chart(counts: list[int], periods: list[dict[str, Any]]) -> str:
    shares = [n / max(period["documents"], 1) for n, period in zip(counts, periods, strict=True)]
    return "".join(_BARS[round(7 * share / max(shares))] if share else "·" for share in shares)
