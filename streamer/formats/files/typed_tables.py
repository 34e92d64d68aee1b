"""Excel and Parquet, whose cells are read as the text that CSV would hold, and Avro containers.

All are compressed and can refer many times to one string, so a small file can stand for any
amount of text. What is declared is checked first, and what is read is counted.
"""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time
from decimal import Decimal
from itertools import islice
from typing import IO, Any

from streamer.errors import BadInput
from streamer.formats.files.headers import TITLE_ROWS, Header, Row, Wanted
from streamer.formats.records.decoding import too_large
from streamer.formats.records.values import as_json_value
from streamer.settings.input import InputSettings

MAX_WORKBOOK_BYTES = 1_000_000_000
_MAX_WORKBOOK_RATIO, _MAX_RATIO = 100, 1000
_ANY_RATIO_WORKBOOK_BYTES, _ANY_RATIO_BYTES = 20_000_000, 200_000_000
_EXCEL_ROWS = 1_048_576
_PARQUET_BATCH = 64
_MIN_AVRO_RECORD = 100
"""What a record counts for at least, since one of nulls takes no bytes."""


def read_workbook(
    file: IO[bytes], wanted: Wanted, sheet: str | None
) -> tuple[Header, Iterator[Row]]:
    """The one visible sheet that has the needed columns.

    openpyxl streams the rows. Faster readers allocate the whole grid, which one cell in the far
    corner makes 17 billion cells.
    """
    import openpyxl

    from streamer.formats.files.sheet_cells import scan_sheet, was_never_calculated

    size = file.seek(0, 2)
    with _errors_of("workbook", "Another kind of spreadsheet must be saved as CSV or .xlsx."):
        # `zipfile` never unpacks more than an entry declares.
        archive = zipfile.ZipFile(file)
        unpacked = sum(entry.file_size for entry in archive.infolist())
        limit = max(_ANY_RATIO_WORKBOOK_BYTES, _MAX_WORKBOOK_RATIO * size)
        _check_size(unpacked, min(limit, MAX_WORKBOOK_BYTES))
        sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
        tops = {each: _top_rows(each) for each in _chosen(sheets, sheet)}
    found = [
        (each, next(n for n, cells in enumerate(rows, 1) if wanted.matches(cells)))
        for each, rows in tops.items()
        if any(map(wanted.matches, rows))
    ]
    if not found:
        raise wanted.missing_from(cells for rows in tops.values() for cells in rows)
    (first, line), *others = found
    if others:
        names = ", ".join(f"`{each.title}`" for each, _ in found)
        raise BadInput("bad_option", f"Several sheets have the columns: {names}. Give --sheet.")
    header = Header(tops[first][line - 1], wanted, line)
    indexes = {index for found in header.indexes.values() for index in found}
    with _errors_of("workbook"):
        merged = scan_sheet(first, indexes, line + 1, was_never_calculated(archive))
    return header, _within_size_limit(_sheet_rows(first, header, line + 1, merged), size)


def read_parquet(file: IO[bytes], wanted: Wanted) -> tuple[Header, Iterator[Row]]:
    """A struct's fields are columns named as `ticket.body`. Only the wanted ones are read."""
    try:
        from pyarrow import parquet
    except ImportError:
        detail = "Parquet needs an extra: pip install 'streamer[parquet]'"
        raise BadInput("missing_extra", detail) from None
    size = file.seek(0, 2)
    with _errors_of("Parquet file"):
        source = parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        groups = map(source.metadata.row_group, range(source.num_row_groups))
        _check_size(sum(group.total_byte_size for group in groups), _limit(size))
        names = _flattened(source.schema_arrow.empty_table()).column_names
    if not wanted.matches(names):
        raise wanted.missing_from([names])
    used = sorted({names[found[0]] for found in Header(names, wanted, None).indexes.values()})
    header = Header(used, wanted, None)
    return header, _within_size_limit(_parquet_rows(source, header), size)


def read_avro(
    file: IO[bytes], settings: InputSettings
) -> Iterator[tuple[int, dict[str, Any] | BadInput]]:
    """The records of a container file, each with its number."""
    from streamer.formats.records.avro import container_records

    total, limit = 0, _limit(file.seek(0, 2))
    file.seek(0)
    with _errors_of("Avro file"):
        for number, (record, size) in enumerate(container_records(file), 1):
            _check_size(total := total + max(size, _MIN_AVRO_RECORD), limit)
            if size > settings.max_record_bytes:
                yield number, too_large(settings)
            else:
                yield number, record if type(record) is dict else {"text": record}


def _chosen(sheets: list[Any], name: str | None) -> list[Any]:
    if name is None:
        return [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    if named := [sheet for sheet in sheets if sheet.title.casefold() == name.casefold()]:
        return named
    names = ", ".join(f"`{sheet.title}`" for sheet in sheets)
    raise BadInput("bad_option", f"There is no sheet `{name}`. These are: {names}.")


def _top_rows(sheet: Any) -> list[list[str]]:
    # Many programs write the wrong dimensions, which would cut rows or columns off.
    sheet.reset_dimensions()
    rows = islice(sheet.iter_rows(values_only=True), TITLE_ROWS)
    return [[_sheet_cell(value)[:1000] for value in row] for row in rows]


def _sheet_rows(
    sheet: Any, header: Header, start: int, merged: dict[tuple[int, int], int]
) -> Iterator[Row]:
    """A merged range holds its value in its first cell, which stands for those below it."""
    indexes = {index for found in header.indexes.values() for index in found}
    repeated_header = header.row(0, header.cells).cells
    rows = sheet.iter_rows(min_row=start, max_col=max(indexes) + 1, values_only=True)
    above: dict[int, tuple[str, int]] = {}
    with _errors_of("workbook"):
        for line, values in enumerate(islice(rows, _EXCEL_ROWS), start):
            cells = [_sheet_cell(value) if n in indexes else "" for n, value in enumerate(values)]
            if not any(map(str.strip, cells)):
                continue
            above |= {n: (cells[n], merged[line, n]) for n in indexes if (line, n) in merged}
            for index, (value, last_line) in above.items():
                cells[index] = value if line <= last_line else cells[index]
            if (row := header.row(line, cells)).cells != repeated_header:
                yield row


def _sheet_cell(value: object) -> str:
    from openpyxl.utils.escape import unescape

    # A carriage return is stored as _x000D_.
    return str(unescape(value) if isinstance(value, str) else _cell(value))


def _parquet_rows(source: Any, header: Header) -> Iterator[Row]:
    import pyarrow

    line = 0
    with _errors_of("Parquet file"):
        for batch in source.iter_batches(_PARQUET_BATCH, columns=header.cells, use_threads=False):
            table = _flattened(pyarrow.Table.from_batches([batch]))
            columns = [table[name] for name in header.cells]
            # Python's times stop at microseconds, so Arrow writes them out.
            columns = [
                c.cast("string") if pyarrow.types.is_timestamp(c.type) else c for c in columns
            ]
            for values in zip(*(column.to_pylist() for column in columns), strict=True):
                line += 1
                if any(value is not None for value in values):
                    yield header.row(line, list(map(_cell, values)))


def _flattened(table: Any) -> Any:
    while (flatter := table.flatten()).schema != table.schema:
        table = flatter
    return table


def _cell(value: object) -> Any:
    """Text, or for a list, its JSON value."""
    if isinstance(value, str):
        return value
    if value is None or value != value:  # NaN is pandas' empty cell.
        return ""
    if isinstance(value, float | Decimal) and -1e18 < value < 1e18 and value == int(value):
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time() and not value.tzinfo:
        return value.date().isoformat()
    plain = as_json_value(value)
    return plain if isinstance(plain, list | str) else str(plain).lower()


def _within_size_limit(rows: Iterator[Row], file_size: int) -> Iterator[Row]:
    total, limit = 0, _limit(file_size)
    for row in rows:
        total += sum(len(str(cell)) + 1 for cell in row.cells.values())
        _check_size(total, limit)
        yield row


def _limit(file_size: int) -> int:
    return max(_ANY_RATIO_BYTES, _MAX_RATIO * file_size)


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        detail = f"It unpacks to over {limit:,} bytes, the limit for a file of its size."
        raise BadInput("too_large", f"{detail} If that is right, save it as CSV.")


@contextmanager
def _errors_of(kind: str, advice: str = "") -> Iterator[None]:
    """These libraries raise errors of any type for a damaged file."""
    # openpyxl warns of each feature that it would lose if it saved the workbook.
    warnings.filterwarnings("ignore", module="openpyxl")
    try:
        yield
    except BadInput:
        raise
    except Exception as error:
        detail = f"The {kind} is damaged or cannot be read: {str(error)[:200]}. {advice}"
        raise BadInput("bad_file", detail.strip()) from None
