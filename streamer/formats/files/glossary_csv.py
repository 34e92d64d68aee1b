"""The glossary and lists of right answers as CSV."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import get_args

import orjson
from pydantic import TypeAdapter, ValidationError

from streamer.abbreviations.edits import (
    approved,
    checked_long,
    checked_short,
    corrected,
    overwritten_decisions,
    with_entries,
)
from streamer.abbreviations.glossary import Entry, Glossary, Status, Usage, ranked
from streamer.abbreviations.tokens import key_of
from streamer.errors import BadInput
from streamer.formats.files.headers import Row, Wanted
from streamer.formats.files.layout import Layout
from streamer.formats.files.tables import Table

SCHEMA = 1
_COLUMNS = ("short", "long", "status", "confidence", "count", "usage", "schema")
_STATUSES: dict[str, Status] = {status: status for status in get_args(Status)}
_USAGE = TypeAdapter(Usage)
# Text that a spreadsheet would run, and text that only looks escaped.
_NEEDS_ESCAPE = re.compile(r"'*[-=+@]")


def export_csv(glossary: Glossary) -> str:
    """One row an entry, commonest first. No cell can become a formula."""
    text = io.StringIO(newline="")
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(_COLUMNS)
    for entry in ranked(glossary):
        short, long = (f"'{x}" if _NEEDS_ESCAPE.match(x) else x for x in (entry.short, entry.long))
        usage = _USAGE.dump_python(entry.usage, mode="json", exclude_defaults=True)
        if entry.status == "suggested":  # So that the import can tell a correction from the guess.
            usage["suggested"] = True
        # A usage belongs to the long form that it was learned for, and lapses if that is edited.
        cell = orjson.dumps({"long": entry.long, **usage}).decode() if usage else ""
        writer.writerow([short, long, entry.status, entry.confidence, entry.count, cell, SCHEMA])
    return text.getvalue()


def import_csv(glossary: Glossary, text: str, overwrite: bool = True) -> Glossary:
    """Add or replace entries, all or none. What the file changes counts as a person's decision."""
    imported: dict[str, tuple[int, Entry]] = {}
    entries = dict(glossary.entries)
    for line, cells in _rows(text, ["short"], ["long"], optional=_COLUMNS[2:]):
        try:
            entry = _entry(cells)
        except BadInput as error:
            raise BadInput(error.reason, error.detail, line) from None
        key = key_of(entry.short)
        first, earlier = imported.setdefault(key, (line, entry))
        if (earlier.long, earlier.status) != (entry.long, entry.status):
            raise BadInput("bad_entry", f"{entry.short} has another entry on line {first}.", line)
        if line == first:
            entries[key] = _merged(glossary.entries.get(key), entry, _exported_guess(cells))
    changed = with_entries(glossary, entries)
    if not overwrite and (lost := overwritten_decisions(glossary, changed)):
        more = f" There are {len(lost) - 3:,} more." if len(lost) > 3 else ""
        raise BadInput("entry_exists", f"The file changes decisions. {' '.join(lost[:3])}{more}")
    return changed


def _merged(known: Entry | None, entry: Entry, exported_guess: str | None) -> Entry:
    """The entry after one row. `exported_guess` is the `long` of a row exported as suggested."""
    guess = exported_guess
    if guess is None and known and known.status == "suggested":
        guess = known.long
    if guess is not None and entry.status == "suggested" and entry.long not in (guess, ""):
        entry = corrected(entry, entry.long)
    elif guess is not None and entry.status == "active":
        entry = approved(entry)
    elif known and exported_guess == entry.long and entry.status == "suggested":
        return known  # An untouched suggestion never undoes what has happened since the export.
    if known is None:
        return entry
    if not _differs(known, entry):
        return known
    return replace(entry, count=known.count, runners_up=known.runners_up, contexts=known.contexts)


def _exported_guess(cells: dict[str, str]) -> str | None:
    exported = orjson.loads(cells.get("usage", "").strip() or "{}")
    return exported.get("long") if exported.get("suggested") else None


def _differs(known: Entry, entry: Entry) -> bool:
    """An unchanged row of an export is no decision by a person. Only exports have counts."""
    same = (known.long, known.status, known.usage) == (entry.long, entry.status, entry.usage)
    return not (same and entry.count)


def _entry(cells: dict[str, str]) -> Entry:
    if cells.get("schema", "").strip() not in ("", str(SCHEMA)):
        raise BadInput("unknown_schema", f"This release reads only schema {SCHEMA}.")
    status = _STATUSES.get(cells.get("status", "").strip().lower() or "active")
    if status is None:
        raise BadInput("bad_entry", f"A status is one of {', '.join(_STATUSES)}.")
    stripped = (cells["short"].strip(), cells["long"].strip())
    short, long = (x.removeprefix("'") if _NEEDS_ESCAPE.match(x) else x for x in stripped)
    if long or status == "active":
        long = checked_long(long)
    return Entry(
        short=checked_short(short),
        long=long,
        status=status,
        source="learned" if status == "suggested" else "person",
        confidence=_number(cells, "confidence", default=1, most=1),
        count=int(_number(cells, "count", default=0, most=10**12)),
        usage=_usage(cells.get("usage", ""), long),
    )


def _number(cells: dict[str, str], column: str, default: float, most: float) -> float:
    """A spreadsheet may save a decimal comma."""
    try:
        number = float(cells.get(column, "").strip().replace(",", ".") or default)
    except ValueError:
        number = -1
    if not 0 <= number <= most:
        raise BadInput("bad_entry", f"`{column}` must be a number from 0 to {most:,}.")
    return number


def _usage(cell: str, long: str) -> Usage:
    if not cell.strip():
        return Usage()
    try:
        usage = _USAGE.validate_json(cell)
    except ValidationError:
        raise BadInput("bad_entry", "`usage` is not as it was exported. Empty it.") from None
    for sense in usage.senses:
        if sense.long:
            checked_long(sense.long)
    return usage if orjson.loads(cell).get("long") == long else Usage()


def read_gold(text: str) -> dict[str, set[str]]:
    """The column `short`, and `accepted` or `long` with `|` between the accepted forms."""
    gold: dict[str, set[str]] = {}
    for line, cells in _rows(text, ["short"], ["accepted", "long"]):
        longs = {
            long.strip() for long in (cells.get("accepted") or cells.get("long", "")).split("|")
        }
        short = key_of(cells["short"].strip())
        if not short or longs == {""}:
            raise BadInput("bad_row", "A row needs a short form and an accepted long one.", line)
        gold.setdefault(short, set()).update(longs - {""})
    return gold


def read_leave_alone(text: str) -> set[str]:
    """The column `word`."""
    return {key_of(cells["word"].strip()) for _, cells in _rows(text, ["word"])}


def _rows(text: str, *needed: list[str], optional: tuple[str, ...] = ()) -> Iterator[Row]:
    lines = io.StringIO(text.removeprefix("\ufeff"), newline="")
    for row in Table(lines, Wanted(needed, optional), Layout(), lambda note: None):
        if isinstance(row, BadInput):
            raise row
        yield row
