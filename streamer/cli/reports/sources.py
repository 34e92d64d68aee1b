"""What the commands that look back share: their options, and reading a file or the feed."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from streamer.cli.inputs import Inputs
from streamer.cli.terminal import count, progress, say
from streamer.errors import BadInput
from streamer.formats.files.reader import FileReader, FileRow
from streamer.formats.times import parse_moment
from streamer.labels.history import LabelEvent, fold
from streamer.labels.renaming import NewNames
from streamer.log.open import open_log
from streamer.protocol.ranges import DocumentRange, TimeRange
from streamer.settings import Settings
from streamer.values.answers import Answers
from streamer.values.document import Batch
from streamer.values.label import Label

_BATCH_ROWS = 512
_BATCH_CHARACTERS = 2_000_000


def _parse_moment_option(text: str) -> int:
    try:
        return parse_moment(text)
    except BadInput as error:
        raise typer.BadParameter(error.detail) from None


def _moment_option(summary: str) -> Any:
    return typer.Option(parser=_parse_moment_option, metavar="TIME", help=summary)


Since = Annotated[
    int | None, _moment_option("A date, a time (UTC unless it has a zone), or an age such as 30d.")
]
Until = Annotated[int | None, _moment_option("The first moment after the range.")]
PastFile = Annotated[
    Path | None, typer.Argument(metavar="FILE", help="By default, the documents topic.")
]
Carry = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME", help="Copy this column or field into the report. Repeat for more."
    ),
]
ReportFile = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help="Write a .csv, .xlsx or .jsonl file."),
]


def refuse_overwriting(output: Path | None, files: Sequence[Path | None]) -> None:
    if output and output.exists() and any(f and f.exists() and f.samefile(output) for f in files):
        raise BadInput("bad_file", f"{output} is the input. Give the report another name.")


def answers_in_row(labels: Iterable[Label], former_names: NewNames) -> Answers:
    """What people's labels in one row of a file say, under the profiles' present names."""
    events = (
        LabelEvent(0, 0, 0, each.labels, each.profile, each.match, None)
        for each in labels
        if not each.machine
    )
    return fold(events).renamed(former_names)


class PastDocuments:
    """Batches from a file, or else from the documents topic. It prints what it had to leave out."""

    def __init__(
        self,
        file: Path | None,
        inputs: Inputs,
        settings: Settings,
        times: TimeRange,
        carry: Sequence[str] = (),
        answers_for: str | None = None,
        former_names: NewNames | None = None,
    ) -> None:
        """With `answers_for`, a file's own labels are read as answers for that profile."""
        if not file and inputs.layout.columns:
            raise BadInput("bad_option", "Columns describe a FILE. For the topic, set [input].")
        inputs.layout = replace(inputs.layout, carried=tuple(carry))
        self.notes: list[str] = []
        self._file, self._inputs, self._settings = file, inputs, settings
        self._times, self._profile = times, answers_for
        self._former_names = former_names or {}

    def __iter__(self) -> Iterator[Batch]:
        unseen, documents = set(self._inputs.layout.carried if self._file else ()), 0
        answers: set[bool | None] = set()
        for batch in self._from_file(self._file) if self._file else self._from_topic():
            documents += len(batch.documents)
            answers.update(batch.answers or ())
            if unseen:
                unseen.difference_update(*batch.columns or ())
            yield batch
        if not documents:
            self.notes.append("There are no documents in this range.")
        else:
            self.notes += [f"No document has `{name}`." for name in sorted(unseen)]
        if answers - {None} == {False}:
            self.notes.append(
                f"The file has labels, but none is {self._profile}. If they are about something "
                "else, disregard the answers and the precision."
            )
        for note in self.notes:
            say(note)

    def _from_topic(self) -> Iterator[Batch]:
        with closing(open_log(self._settings)) as log:
            documents = DocumentRange(log, self._settings, self._times)
            records = documents.records
            with progress("Reading", records.size, self._inputs.shows_progress) as advance:
                for batch in documents.batches(self._inputs.layout.carried):
                    yield batch
                    done = records.size - records.remaining
                    advance(done, count(done, "record"))
        self.notes += documents.notes

    def _from_file(self, file: Path) -> Iterator[Batch]:
        rows: list[FileRow] = []
        size = dated = undated = 0
        read = FileReader.rows_with_labels if self._profile else FileReader.rows_with_columns
        for _, row in self._inputs.read([file], self._settings.input, read):
            document = row.document
            if self._times:
                undated += document.time is None
                dated += document.time is not None
                if document.time is None or document.time not in self._times:
                    continue
            rows.append(row)
            size += len(document.text)
            if len(rows) == _BATCH_ROWS or size > _BATCH_CHARACTERS:
                yield self._batch(rows)
                rows, size = [], 0
        if undated and not dated:
            raise BadInput("missing_time", "No row has a time. Name its column with --time-column.")
        yield self._batch(rows)
        if undated:
            self.notes.append(f"Left out {count(undated, 'row')} with no time.")

    def _batch(self, rows: list[FileRow]) -> Batch:
        return Batch(
            [row.document for row in rows],
            [row.columns for row in rows] if self._inputs.layout.carried else None,
            [
                answers_in_row(row.labels, self._former_names).of(self._profile or "")
                if row.labels
                else None
                for row in rows
            ],
        )
