"""Numbers as the cells of a table spell them, which depends on the country."""

import re

from streamer.formats.files.layout import AmbiguousCell

_BY_DECIMAL_MARK = {
    ".": re.compile(r"(-?[1-9]\d{0,2}(?:[,'’\s]\d{3})++|-?\d++)(?:\.(\d++))?"),
    ",": re.compile(r"(-?[1-9]\d{0,2}(?:[.'’\s]\d{3})++|-?\d++)(?:,(\d++))?"),
}
# Programs print 0.125 and 2.375, but not 1.500. Digits with only spaces may be a phone number.
_LOCAL = re.compile(r".*[,'’].*|.*\..*\.000|-?[1-9]\d{0,2}\.\d\d0")


def plain_number(cell: str, decimal_mark: str | None) -> str:
    """`1.500,25` as `1500.25`. Any cell that is no number stays as it is."""
    text = cell.strip()
    if decimal_mark is None:
        is_number = any(form.fullmatch(text) for form in _BY_DECIMAL_MARK.values())
        if is_number and _LOCAL.fullmatch(text):
            detail = f"The value of {text} depends on the country. Give --decimal-mark . or ,"
            raise AmbiguousCell("ambiguous_number", detail)
        return cell
    if not (number := _BY_DECIMAL_MARK[decimal_mark].fullmatch(text)):
        return cell
    return re.sub(r"[^\d-]", "", number[1]) + (f".{number[2]}" if number[2] else "")
