"""CSV and TSV as people and spreadsheets save them.

The separator is the one with which the header names the needed columns.
"""

import csv
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice

from streamer.errors import BadInput
from streamer.formats.files.headers import TITLE_ROWS, Header, Row, Wanted, fold_name
from streamer.formats.files.layout import Layout

MAX_ROW = 16_000_000
"""Characters. A longer row most likely comes from a quote that is never closed."""
_SEPARATORS = ",;\t|"
_MAX_HEADER = 100_000
_SAMPLE_LINES = 20
# With one column nothing separates, and a comma is part of the text.
_NO_SEPARATOR = "\x1f"


class Table:
    """Yields each row, or a `BadInput` with its line in place of a malformed one.

    `lines` keep their endings, as those of `io.StringIO(text, newline="")` do. A file that has no
    such header, or cannot be read on, raises `BadInput`.
    """

    def __init__(
        self, lines: Iterable[str], wanted: Wanted, layout: Layout, note: Callable[[str], None]
    ) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW))
        self._lines, self._note = iter(lines), note
        self._quote = '"' if layout.quote is None else layout.quote
        self._line = 0
        self._row_lines: list[str] = []
        self._row_size = 0
        self._put_back: deque[str] = deque()
        separators = layout.separator or _SEPARATORS
        if layout.header:
            cells, text, separator = self._given_header(layout.header, wanted, separators)
        else:
            cells, text, separator = self._find_header(wanted, separators)
        self.header = Header(cells, wanted, self._line or None)
        self._separator = separator if len(cells) > 1 else _NO_SEPARATOR
        self._skips_spaces = f"{separator} " in text
        self._min_width = max((found[0] for found in self.header.indexes.values()), default=0) + 1
        # Spreadsheets quote the cells of a TSV file as in CSV, and most other programs do not.
        self._may_be_unquoted = self._separator == "\t" and layout.quote is None and '"' not in text
        self._rows = self._reader()

    def __iter__(self) -> Iterator[Row | BadInput]:
        while True:
            line = self._line + 1
            cells = self._next_row()
            if cells is None:
                return
            if isinstance(cells, str):
                lost = f" Lines {line} to {self._line} are left out." if self._line > line else ""
                yield BadInput("bad_row", f"A quote is misplaced or not closed.{lost}", line)
            elif self._row_lines[0] != self._header_line and self._holds_data(cells):
                yield self._row(line, cells)

    def _holds_data(self, cells: list[str]) -> bool:
        return cells != self.header.cells and any(map(str.strip, cells))

    def _next_row(self) -> list[str] | str | None:
        """The cells, or the parser's error message, or None at the end."""
        self._row_lines, self._row_size = [], 0
        cells: list[str] | str | None
        try:
            cells = next(self._rows, None)
        except csv.Error as error:
            cells = str(error)
        if cells is not None and self._may_be_unquoted and self._quote_is_text(cells):
            first, *rest = self._row_lines
            self._put_back.extendleft(reversed(rest))
            self._line -= len(rest)
            self._rows = self._reader()
            return first.rstrip("\r\n").split("\t")
        if self._row_size > MAX_ROW:
            detail = f"The row is over {MAX_ROW:,} characters. Is a quote not closed?"
            raise BadInput("too_large", detail, self._line - len(self._row_lines) + 1)
        return cells

    def _quote_is_text(self, quoted: list[str] | str) -> bool:
        """Whether the row's first line is a whole row, in which quotes have no meaning."""
        (first, *rest), width = self._row_lines, len(self.header.cells)
        if '"' not in first or not self._min_width <= first.count("\t") + 1 <= width:
            return False
        if isinstance(quoted, str) or len(quoted) < self._min_width:
            return True
        are_rows = [
            line.count("\t") + 1 >= max(2, self._min_width) for line in rest if line.strip()
        ]
        if sum(are_rows) * 2 <= len(are_rows):
            return False
        self._note(
            "A quote could open a cell of several lines, but those lines look like rows, and were "
            "read as rows. Say which with --quote '\"' or --quote ''."
        )
        return True

    def _row(self, line: int, cells: list[str]) -> Row | BadInput:
        width = len(self.header.cells)
        if len(cells) < self._min_width or any(map(str.strip, cells[width:])):
            hint = " Quote any cell that holds the separator." if len(cells) > width else ""
            detail = f"The header has {width} columns and this row has {len(cells)}.{hint}"
            return BadInput("bad_row", detail, line)
        return self.header.row(line, cells)

    def _reader(self) -> Iterator[list[str]]:
        return self._csv(self._counted_lines(), self._separator, self._skips_spaces, strict=True)

    def _counted_lines(self) -> Iterator[str]:
        while self._row_size <= MAX_ROW:
            line = self._put_back.popleft() if self._put_back else next(self._lines, None)
            if line is None:
                return
            self._line += 1
            self._row_size += len(line)
            self._row_lines.append(line)
            yield line

    def _find_header(self, wanted: Wanted, separators: str) -> tuple[list[str], str, str]:
        """Its cells, its text and its separator."""
        tried = []
        for text in islice(self._lines, TITLE_ROWS):
            self._line += 1
            readings = [(self._cells(text, mark), mark) for mark in separators]
            for cells, mark in sorted(readings, key=lambda reading: -len(reading[0])):
                if wanted.matches(cells):
                    self._header_line = text
                    return cells, text, mark
                tried.append(cells[:1000])
        raise wanted.missing_from(tried)

    def _given_header(
        self, names: Sequence[str], wanted: Wanted, separators: str
    ) -> tuple[list[str], str, str]:
        """The separator is the one that gives most of the first lines a cell for each name."""
        if not wanted.matches(names):
            raise wanted.missing_from([names])
        sample = list(islice(self._lines, _SAMPLE_LINES))
        self._lines = chain(sample, self._lines)
        first = next((line for line in sample if line.strip()), "")

        def fit(mark: str) -> tuple[int, bool, int]:
            whole = sum(len(self._cells(line, mark)) == len(names) for line in sample)
            return whole, mark == "\t" and mark in first, -(first + mark).index(mark)

        separator = max(separators, key=fit)
        is_header = [*map(fold_name, self._cells(first, separator))] == [*map(fold_name, names)]
        self._header_line = first if is_header else ""
        return list(names), "", separator

    def _cells(self, line: str, separator: str) -> list[str]:
        return next(self._csv([line[:_MAX_HEADER].rstrip("\r\n")], separator, True, False), [])

    def _csv(
        self, lines: Iterable[str], separator: str, skips_spaces: bool, strict: bool
    ) -> Iterator[list[str]]:
        if self._quote == "'":
            # Programs that quote with apostrophes, such as Weka and MySQL, escape them as \'.
            lines = (line.replace("\\'", "''") for line in lines)
        return csv.reader(
            lines,
            delimiter=separator,
            quotechar=self._quote or None,
            quoting=csv.QUOTE_MINIMAL if self._quote else csv.QUOTE_NONE,
            skipinitialspace=skips_spaces,
            strict=strict,
        )
