"""A command's files: read with progress, and with each skipped row reported."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from streamer.cli.terminal import count, progress, say
from streamer.errors import BadInput
from streamer.formats.files.reader import FileReader, FileRow, Layout, Rows
from streamer.formats.files.text_files import STANDARD_INPUT, TextFile
from streamer.settings.input import InputSettings
from streamer.values.document import Document
from streamer.values.label import Label

T = TypeVar("T", Document, Label, FileRow)

_BATCH_ROWS = 512
_BATCH_CHARACTERS = 2_000_000
_PROGRESS_ROWS = 256


@dataclass
class Inputs:
    """How the user's files are laid out, and how many of their rows have been refused."""

    layout: Layout
    encoding: str
    refused: int = 0
    shows_progress: bool = True

    def read(
        self,
        paths: Sequence[Path],
        settings: InputSettings,
        rows: Callable[[FileReader], Rows[T]],
        before_waiting: Callable[[], None] | None = None,
    ) -> Iterator[tuple[str, T]]:
        """The good rows of each file in turn, each after its file name and line."""
        # Fail on a mistyped name before any of the other files has been sent.
        if missing := [path for path in paths if path != STANDARD_INPUT and not path.exists()]:
            raise BadInput("bad_file", f"Cannot read {missing[0]}: there is no such file.")
        for path in paths:
            with (
                TextFile(path, self.encoding, before_waiting) as file,
                progress(path.name, file.size, self.shows_progress) as advance,
                _errors_named_after(file),
            ):
                reader = FileReader(file, self.layout, settings)
                for number, (line, row) in enumerate(rows(reader)):
                    if isinstance(row, BadInput):
                        self.refuse(f"{file.name}: line {line}", row)
                    else:
                        yield f"{file.name}: line {line}", row
                    if number % _PROGRESS_ROWS == 0:
                        advance(file.position, count(number, "row"))
            for note in reader.notes:
                say(f"{file.name}: {note}")

    def feed(
        self,
        paths: Sequence[Path],
        settings: InputSettings,
        rows: Callable[[FileReader], Rows[T]],
        handle: Callable[[list[T]], None],
    ) -> int:
        """Pass the good rows to `handle` in batches, and return how many it accepted.

        A batch ends early when a pipe has no more data yet. If `handle` raises `BadInput`, the
        batch is retried row by row, so that only the bad rows are skipped.
        """
        batch: list[tuple[str, T]] = []
        size = accepted = 0

        def flush() -> None:
            nonlocal batch, size, accepted
            full, batch, size = batch, [], 0
            accepted += self._handle_batch(full, handle) if full else 0

        try:
            for placed in self.read(paths, settings, rows, flush):
                batch.append(placed)
                size += _characters(placed[1])
                if len(batch) == _BATCH_ROWS or size > _BATCH_CHARACTERS:
                    flush()
        except BadInput:
            flush()
            raise
        flush()
        return accepted

    def refuse(self, place: str, error: BadInput) -> None:
        self.refused += 1
        say(f"{place}: skipped ({error.reason}): {error.detail}")

    def _handle_batch(self, batch: list[tuple[str, T]], handle: Callable[[list[T]], None]) -> int:
        try:
            handle([row for _, row in batch])
        except BadInput as error:
            if len(batch) > 1:
                return sum(self._handle_batch([placed], handle) for placed in batch)
            self.refuse(batch[0][0], error)
            return 0
        return len(batch)


@contextmanager
def whole_text(path: Path, encoding: str, limit: int) -> Iterator[str]:
    """A file's text. An error in reading it, or in the block, gets the file's name."""
    with TextFile(path, encoding) as file, _errors_named_after(file):
        yield file.read(limit)


@contextmanager
def _errors_named_after(file: TextFile) -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        raise BadInput(error.reason, f"{file.name}: {error}") from None


def _characters(row: Document | Label | FileRow) -> int:
    document = row if isinstance(row, Document) else row.document
    return len(document.text) + len(document.title) if document else 0
