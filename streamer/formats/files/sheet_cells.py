"""What openpyxl's streaming reader does not tell of a sheet: merged cells, and stale formulas."""

import re
import zipfile
from collections.abc import Collection
from typing import Any

from openpyxl.utils.cell import get_column_letter, range_boundaries
from openpyxl.xml.functions import iterparse

from streamer.errors import BadInput

_RECALCULATES = re.compile(rb"""fullCalcOnLoad=["'](?:1|true)""")


def was_never_calculated(archive: zipfile.ZipFile) -> bool:
    """Libraries that cannot calculate save a 0 for each formula, and ask Excel to do it."""
    names = [name for name in archive.namelist() if name.endswith("workbook.xml")]
    return any(_RECALCULATES.search(archive.read(name)) for name in names)


def scan_sheet(
    sheet: Any, columns: Collection[int], first_row: int, is_uncalculated: bool
) -> dict[tuple[int, int], int]:
    """The last row of each merged range, by its first row and column. Columns count from 0.

    Raises `BadInput` for a formula with no saved value in one of these columns.
    """
    merged, row = {}, 0
    with sheet._get_source() as source:
        for _, element in iterparse(source):
            name = element.tag.rpartition("}")[2]
            if name == "row":
                row = int(float(element.get("r", row + 1)))
                if row >= first_row and element.find("*/{*}f") is not None:
                    _check_formulas(element, row, columns, is_uncalculated)
                element.clear()
            elif name == "mergeCell":
                left, top, _, bottom = range_boundaries(element.get("ref"))
                if left and top and bottom:
                    merged[top, left - 1] = bottom
    return merged


def _check_formulas(cells: Any, row: int, columns: Collection[int], is_uncalculated: bool) -> None:
    column = 0
    for cell in cells:
        column = (cell.get("r") and range_boundaries(cell.get("r"))[0]) or column + 1
        if column - 1 not in columns or cell.find("{*}f") is None:
            continue
        value, is_text = cell.findtext("{*}v"), cell.get("t") in ("str", "inlineStr")
        if not is_text and (not value or (is_uncalculated and value == "0")):
            raise BadInput(
                "bad_file",
                f"Cell {get_column_letter(column)}{row} holds a formula with no saved value. "
                "Open the workbook in a spreadsheet program, recalculate it and save it.",
            )
