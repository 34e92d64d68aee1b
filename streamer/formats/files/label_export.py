"""Labels as JSON Lines or CSV, in the form that `learn` reads back."""

import codecs
import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal

import orjson

ExportFormat = Literal["jsonl", "csv"]

ESCAPED = "escaped"
"""The column that names the cells of its row which got an apostrophe, to keep them from being run
as formulas. No other cell loses one when the file is read."""

_COLUMNS: tuple[str, ...]
_COLUMNS = ("id", "title", "text", "labels", "profile", "match", "by", "at", "time", "cleaned")
_COLUMNS += ("machine", "audit")
_FORMULA_STARTS = tuple("=+-@\t\r")


def export_labels(
    labels: Iterable[Mapping[str, Any]], format: ExportFormat, fields: Sequence[str]
) -> Iterator[bytes]:
    """One line or row at a time. Each of the named `fields` gets a column or a key."""
    columns = {field_column(name): name for name in fields}
    if format == "csv":
        yield codecs.BOM_UTF8 + _csv_row([*_COLUMNS, *columns, ESCAPED])  # For Excel.
    for label in labels:
        values = label.get("fields", {})
        message = {name: label[name] for name in _COLUMNS if name in label}
        message |= {
            c: values.get(name) for c, name in columns.items() if name in values or c != name
        }
        if format == "jsonl":
            yield orjson.dumps(message, option=orjson.OPT_APPEND_NEWLINE)
            continue
        cells = {name: _cell(name, message) for name in (*_COLUMNS, *columns)}
        escaped = [name for name, cell in cells.items() if cell.startswith(_FORMULA_STARTS)]
        cells |= {name: f"'{cells[name]}" for name in escaped}
        yield _csv_row([*cells.values(), "|".join(escaped)])


def field_column(name: str) -> str:
    """A named field's column, apart from the label's own column of that name."""
    return f"fields.{name}" if name in (*_COLUMNS, ESCAPED) else name


def unescaped(row: dict[str, Any]) -> dict[str, Any]:
    """A row of a table, as it was before `export_labels` escaped it."""
    names = str(row.get(ESCAPED) or "").split("|")
    cells = {name: row[name] for name in names if isinstance(row.get(name), str)}
    return row | {name: cell.removeprefix("'") for name, cell in cells.items()} if cells else row


def _cell(name: str, message: Mapping[str, Any]) -> str:
    value = message.get(name)
    if value is None and not (name == "match" and name in message):
        return ""
    return value if isinstance(value, str) else orjson.dumps(value).decode()


def _csv_row(cells: Sequence[str]) -> bytes:
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue().encode()
