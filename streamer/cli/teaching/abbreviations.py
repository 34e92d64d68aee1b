"""`abbreviations`: learning, reading and editing the glossary."""

from collections import Counter
from collections.abc import Iterator, Sequence
from operator import attrgetter
from pathlib import Path
from typing import Annotated, Literal, get_args

import typer

from streamer.abbreviations.glossary import Glossary, Status, describe
from streamer.cli.connection import ask, read_snapshot
from streamer.cli.inputs import Inputs, whole_text
from streamer.cli.options import AsJson, Encoding, Files, Output
from streamer.cli.terminal import count, percent, say, show, show_json, show_table, write_lines
from streamer.errors import BadInput
from streamer.evaluation.glossary_accuracy import measure
from streamer.formats.files.glossary_csv import export_csv, import_csv, read_gold, read_leave_alone
from streamer.formats.files.reader import FileReader
from streamer.formats.files.replacing import write_file
from streamer.log.open import require_log
from streamer.protocol import commands
from streamer.settings import Settings
from streamer.values.edits import EditGlossary

Shorts = Annotated[list[str], typer.Argument(metavar="SHORT")]
Overwrite = Annotated[bool, typer.Option(help="Whether an earlier decision may be replaced.")]


def learn(
    inputs: Inputs,
    settings: Settings,
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE", help="Abbreviated text. By default, only the feed."),
    ] = None,
    reference: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Spelled-out text of the same field. May be repeated."),
    ] = None,
    acronyms: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Acronyms to leave alone, one a line.")
    ] = None,
    codes: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Codes, as of places or parts, one a line.")
    ] = None,
) -> None:
    """Learn the glossary from abbreviated text, and return once it is live.

    A .txt file holds one text a line. The reference and the lists are kept until given anew.
    """
    if not (files or reference or acronyms or codes):
        raise BadInput("no_text", "Give a FILE of abbreviated text, or a --reference for the feed.")
    command = commands.LearnGlossary(
        texts=_all_texts(files, inputs, settings) if files else [],
        reference=_all_texts(reference, inputs, settings) if reference else None,
        acronyms=_word_list(acronyms, inputs.encoding, settings),
        codes=_word_list(codes, inputs.encoding, settings),
    )
    glossary = ask(settings, command)[1].glossary
    _summarize(glossary, [glossary.notice])


def list_entries(
    settings: Settings,
    shorts: Annotated[
        list[str] | None, typer.Argument(metavar="SHORT", help="By default, all.")
    ] = None,
    status: Annotated[Status | None, typer.Option(help="Only the entries with this one.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print the entries, commonest first."""
    glossary = read_snapshot(settings).glossary
    described = describe(glossary)
    wanted = {short.casefold() for short in shorts or ()}
    entries = [
        entry
        for entry in described["entries"]
        if status in (None, entry["status"]) and (not wanted or entry["short"].casefold() in wanted)
    ]
    if as_json:
        show_json(described | {"entries": entries})
        return
    if entries:
        show_table(
            ["short", "long", "status", ">confidence", ">count", "runners-up", "context"],
            (
                [
                    entry["short"],
                    " / ".join([entry["long"], *entry["other_senses"]]) or "?",
                    entry["status"] + (" (person)" if entry["source"] == "person" else ""),
                    percent(entry["confidence"]),
                    entry["count"],
                    ", ".join(other["long"] for other in entry["runners_up"]),
                    " | ".join(entry["contexts"][: None if wanted else 1]),
                ]
                for entry in entries
            ),
        )
        for entry in entries if wanted else ():
            for condition in entry["conditions"]:
                say(f"{entry['short']}: {condition}")
    else:
        say("There are no such entries. `streamer abbreviations learn FILE` finds some.")


def set_entry(
    short: str,
    long: Annotated[list[str], typer.Argument(metavar="LONG", help="One word, or several.")],
    settings: Settings,
    overwrite: Overwrite = True,
) -> None:
    """Say what an abbreviation stands for. Relearning never changes it."""
    _edit(settings, "set", [short], " ".join(long), overwrite)


def approve(
    settings: Settings,
    shorts: Annotated[list[str] | None, typer.Argument(metavar="SHORT")] = None,
    min_confidence: Annotated[
        float | None,
        typer.Option(metavar="C", min=0, max=1, help="Every suggestion at least this sure."),
    ] = None,
    every: Annotated[bool, typer.Option("--all", help="Every suggestion with a guess.")] = False,
) -> None:
    """Accept suggestions, or confirm learned entries."""
    if bool(shorts) == (every or min_confidence is not None):
        raise typer.BadParameter("Give either SHORT forms, or --min-confidence or --all.")
    if shorts:
        _edit(settings, "approve", shorts)
        return
    reply, snapshot = ask(settings, commands.ApproveSuggestions(min_confidence=min_confidence or 0))
    show(f"Approved {count(reply['approved'], 'suggestion')}.")
    _summarize(snapshot.glossary, reply["notes"])


def block(shorts: Shorts, settings: Settings) -> None:
    """Never expand these."""
    _edit(settings, "block", shorts)


def remove(shorts: Shorts, settings: Settings) -> None:
    """Delete entries. Unlike blocked ones, they may be learned again."""
    _edit(settings, "remove", shorts)


def import_file(
    file: Annotated[Path, typer.Argument(help="CSV with the columns `short` and `long`, or `-`.")],
    settings: Settings,
    encoding: Encoding = "utf-8",
    overwrite: Overwrite = True,
) -> None:
    """Add or replace entries from CSV. A faulty file changes nothing."""
    with whole_text(file, encoding, settings.learner.max_command_bytes) as text:
        import_csv(Glossary(), text)
    reply, snapshot = ask(settings, commands.ImportGlossary(csv=text, overwrite=overwrite))
    _summarize(snapshot.glossary, reply.get("notes", ()))


def export_file(settings: Settings, output: Output = None) -> None:
    """Write the glossary as CSV."""
    require_log(settings)
    text = export_csv(read_snapshot(settings).glossary)
    if output is None:
        write_lines(text.encode().splitlines())
    else:
        write_file(output, text.encode("utf-8-sig"))  # Excel needs the byte-order mark.


def evaluate(
    files: Files,
    gold: Annotated[
        Path, typer.Option(metavar="FILE", help="A table of `short`, and `long` or `accepted`.")
    ],
    inputs: Inputs,
    settings: Settings,
    leave_alone: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table of each `word` that must stay.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Measure the current glossary on abbreviated text, against known answers."""
    limit = settings.learner.max_command_bytes
    with whole_text(gold, inputs.encoding, limit) as text:
        answers = read_gold(text)
    kept: set[str] = set()
    if leave_alone:
        with whole_text(leave_alone, inputs.encoding, limit) as text:
            kept = read_leave_alone(text)
    glossary = read_snapshot(settings).glossary
    result = measure(glossary, _texts(files, inputs, settings), answers, kept)
    if as_json:
        show_json(result.to_json())
    else:
        counts = attrgetter("right", "wrong", "harmed", "unjudged", "total")
        show_table(
            ["by", ">precision", ">recall", ">right", ">wrong", ">harmed", ">unjudged", ">gold"],
            (
                [name, f"{t.precision:.3f}", f"{t.recall:.3f}", *counts(t)]
                for name, t in (("type", result.by_type), ("token", result.by_token))
            ),
        )


def _edit(
    settings: Settings,
    action: Literal["set", "approve", "block", "remove"],
    shorts: list[str],
    long: str | None = None,
    overwrite: bool = True,
) -> None:
    command = EditGlossary(action=action, shorts=shorts, long=long, overwrite=overwrite)
    reply, snapshot = ask(settings, command)
    show(f"Done. The glossary is at version {snapshot.glossary.version}.")
    for note in reply.get("notes", ()):
        say(note)


def _summarize(glossary: Glossary, notes: Sequence[str]) -> None:
    statuses = Counter(entry.status for entry in glossary.entries.values())
    tally = ", ".join(f"{statuses[status]} {status}" for status in get_args(Status))
    show(f"The glossary is at version {glossary.version}: {tally}.")
    for note in filter(None, notes):
        say(note)


def _texts(paths: Sequence[Path], inputs: Inputs, settings: Settings) -> Iterator[str]:
    for _, document in inputs.read(paths, settings.input, FileReader.texts):
        yield f"{document.title}\n{document.text}" if document.title else document.text


def _all_texts(paths: Sequence[Path], inputs: Inputs, settings: Settings) -> list[str]:
    texts, size, limit = [], 0, settings.learner.max_command_bytes
    for text in _texts(paths, inputs, settings):
        texts.append(text)
        size += len(text) + 1
        if size > limit:
            detail = f"The texts are over {limit:,} bytes (learner.max_command_bytes)."
            raise BadInput("too_large", f"{detail} A sample of them is enough.")
    if not texts:
        raise BadInput("no_text", f"There is no text in {', '.join(map(str, paths))}.")
    return texts


def _word_list(path: Path | None, encoding: str, settings: Settings) -> list[str] | None:
    if path is None:
        return None
    with whole_text(path, encoding, settings.learner.max_command_bytes) as text:
        return [word for line in text.splitlines() if (word := line.strip())]
