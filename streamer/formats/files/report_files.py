"""Writes a report as CSV, Excel or JSON Lines, a row at a time. No cell becomes a formula."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import orjson

from streamer.errors import BadInput
from streamer.formats.files.replacing import replacing

Row = Mapping[str, Any]
"""A value for each of the report's own columns, and the carried ones under `columns`."""
WriteRows = Callable[[Iterable[Row]], None]
_WriteCells = Callable[[Sequence[Any]], object]

SUFFIXES = (".csv", ".xlsx", ".jsonl")

_FORMULA = re.compile(r"\s*[-=+@]|[\t\r]")
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")
_SHEET_ROWS = 1_048_576
_CELL_CHARACTERS = 32_767
_EXACT_DIGITS = 10**15
_WIDTHS = {"time": 19, "rules": 40, "passage": 100}


@contextmanager
def open_report(
    path: Path, columns: Sequence[str], carried: Sequence[str] = ()
) -> Iterator[WriteRows]:
    """The file appears, or replaces an older one, only once it is complete."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise BadInput("bad_file", f"The report's name must end in one of {', '.join(SUFFIXES)}.")
    header = [*columns, *(f"{name} (carried)" if name in columns else name for name in carried)]
    with replacing(path) as partial:
        if suffix == ".jsonl":
            with partial.open("wb") as file:
                yield lambda rows: file.writelines(to_json(row) + b"\n" for row in rows)
            return
        with (_csv if suffix == ".csv" else _workbook)(partial, header) as write_cells:

            def write(rows: Iterable[Row]) -> None:
                for row in rows:
                    own = [row.get(name) for name in columns]
                    write_cells(own + [row["columns"].get(name) for name in carried])

            yield write


def to_json(row: Row) -> bytes:
    return orjson.dumps(row, default=str)


def as_text(value: object) -> str:
    if isinstance(value, str):  # Nearly every cell, and quicker than a pattern.
        return value
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case list():
            return "; ".join(map(as_text, value))
        case dict():
            return to_json(value).decode()
    return str(value)


@contextmanager
def _csv(path: Path, header: Sequence[str]) -> Iterator[_WriteCells]:
    def escaped(cells: Sequence[Any]) -> list[str]:
        texts = map(as_text, cells)
        return [f"'{t}" if _FORMULA.match(t) and not _NUMBER.fullmatch(t) else t for t in texts]

    # Excel reads a file as UTF-8 only if it has the byte-order mark.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(escaped(header))
        yield lambda cells: writer.writerow(escaped(cells))


@contextmanager
def _workbook(path: Path, header: Sequence[str]) -> Iterator[_WriteCells]:
    """Rows beyond a sheet's limit go on to another sheet."""
    import xlsxwriter

    options = {"constant_memory": True, "remove_timezone": True, "use_zip64": True}
    book = xlsxwriter.Workbook(path, options)
    bold = book.add_format({"bold": True})
    moment = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})

    def add_sheet() -> Any:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        for column, name in enumerate(header):
            sheet.set_column(column, column, _WIDTHS.get(name, 14))
            sheet.write_string(0, column, name, bold)
        return sheet

    sheet, line = add_sheet(), 0

    def write(cells: Sequence[Any]) -> None:
        nonlocal sheet, line
        line += 1
        if line == _SHEET_ROWS:
            sheet, line = add_sheet(), 1
        for column, value in enumerate(cells):
            # Excel has no dates before 1900, and rounds numbers to 15 digits.
            if header[column] == "time" and value and value >= "1900-03":
                sheet.write_datetime(line, column, datetime.fromisoformat(value), moment)
            elif type(value) in (int, float) and abs(value) < _EXACT_DIGITS:
                sheet.write_number(line, column, value)
            elif text := as_text(value)[: _CELL_CHARACTERS - 1]:
                # XlsxWriter takes a string between <r> and </r> for markup of its own.
                sheet.write_string(line, column, text + " " * text.endswith("</r>"))

    with book:
        yield write
