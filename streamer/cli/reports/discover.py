"""`discover`. It reads a file or the feed, and changes nothing."""

from typing import Annotated, Any

import typer

from streamer.cli.connection import read_snapshot
from streamer.cli.inputs import Inputs
from streamer.cli.options import AsJson
from streamer.cli.reports.sources import PastDocuments, PastFile, Since, Until
from streamer.cli.terminal import count, progress, say, show, show_json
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
    from streamer.discovery.sample import Vectors, take_sample
    from streamer.text.analyser import Analyser

    snapshot = read_snapshot(settings)
    past = PastDocuments(file, inputs, settings, TimeRange(since, until))
    sample = take_sample(document for batch in past for document in batch.documents)
    scorer, analyser = snapshot.scorer(settings.scoring), Analyser(settings.input.language)
    with progress("Grouping"):
        result = subjects.discover(sample, scorer, analyser, Vectors(settings), (), everything)
    for note in result["notes"]:
        say(note)
    if as_json:
        show_json(result | {"notes": past.notes + result["notes"]})
    else:
        _show(result)
    inputs.fail_if_refused()


def _show(result: dict[str, Any]) -> None:
    periods = result["periods"]
    for topic in result["topics"]:
        size = f"{count(topic['size'], 'document')}, {topic['share']:.1%}"
        show(f"{topic['name']}  ({size})  {_chart(topic['counts'], periods)}".rstrip(), "bold")
        if topic["emerging"]:
            show(f"  Emerging: {_rise(topic['rise'])}", "yellow")
        show(f"  Keywords: {', '.join(topic['keywords'])}")
        for each in topic["typical"]:
            show(f"  - {each['title'] or each['text']}"[:_LINE_CHARACTERS])
        show()
    for surge in result["surges"]:
        show(f"The matches of {surge['profile']} surge: {_rise(surge)}", "yellow")
    found = count(len(result["topics"]), "subject")
    show(f"{found} in {result['grouped']:,} of {count(result['documents'], 'document')}.")
    if periods and result["topics"]:
        show(
            f"Charts show each one's share, from {periods[0]['period']} to {periods[-1]['period']}."
        )


def _rise(rise: dict[str, Any]) -> str:
    since = rise["since"][:16].replace("T", " ")
    return f"{rise['recent']:,} since {since} UTC, where its past suggests {rise['expected']:g}."


def _chart(counts: list[int], periods: list[dict[str, Any]]) -> str:
    shares = [n / max(period["documents"], 1) for n, period in zip(counts, periods, strict=True)]
    return "".join(_BARS[round(7 * share / max(shares))] if share else "·" for share in shares)
