"""`score`: score messages or a report, for the documents of files. It stores nothing."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import compress
from typing import TYPE_CHECKING, Annotated

import typer

from streamer.cli.connection import load_scorer, read_models
from streamer.cli.inputs import Inputs
from streamer.cli.options import Files, ModelPath
from streamer.cli.reports.sources import Carry, ReportFile, refuse_overwriting
from streamer.cli.terminal import count, say, write_lines
from streamer.formats.files.reader import FileReader, FileRow
from streamer.formats.files.report_files import Row, open_report, to_json
from streamer.settings import Settings

if TYPE_CHECKING:
    from streamer.evaluation.matches import MatchRows


def score(
    files: Files,
    inputs: Inputs,
    settings: Settings,
    profile: Annotated[
        str | None, typer.Option(metavar="NAME", help="Keep only this profile's matches.")
    ] = None,
    carry: Carry = None,
    output: ReportFile = None,
    model: ModelPath = None,
) -> None:
    """Print each document's score message, in order, or write a report of the matches."""
    from streamer.evaluation import matches

    refuse_overwriting(output, files)
    snapshot, settings = read_models(settings, model)
    scorer = load_scorer(snapshot, settings)
    only = None
    if profile is not None:
        from streamer.evaluation.backtest import matched, require_scoring

        only = scorer.with_profiles([require_scoring(snapshot.profile(profile))])
    carry = list(dict.fromkeys(carry or ()))
    inputs.layout = replace(inputs.layout, carried=tuple(carry))
    inputs.shows_progress = bool(output) or not sys.stdout.isatty()
    match_rows = matches.MatchRows(only or scorer) if output else None
    written = 0
    with ExitStack() as stack:
        write_rows = output and stack.enter_context(open_report(output, matches.COLUMNS, carry))

        def handle(rows: list[FileRow]) -> None:
            nonlocal written
            if only:
                rows = list(compress(rows, matched(only, [row.document for row in rows])))
            if write_rows and match_rows:
                report = list(_report_rows(match_rows, rows))
                write_rows(report)
                written += len(report)
                return
            lines = scorer.encode([row.document for row in rows])[0]
            if carry:
                pairs = zip(lines, rows, strict=True)
                lines = [b'%b,"columns":%b}' % (line[:-1], to_json(r.columns)) for line, r in pairs]
            write_lines(lines)

        inputs.feed(files, settings.input, FileReader.rows_with_columns, handle)
    if output:
        say(f"Wrote {count(written, 'row')} to {output}.")


def _report_rows(match_rows: "MatchRows", rows: Sequence[FileRow]) -> Iterator[Row]:
    """A document that matches nothing has one row, with no profile."""
    from streamer.evaluation.matches import unmatched_row

    for row, found in zip(rows, match_rows.of([row.document for row in rows]), strict=True):
        for each in found or [unmatched_row(row.document)]:
            yield each | {"columns": row.columns}
