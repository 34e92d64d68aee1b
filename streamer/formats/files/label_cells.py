"""Answers as files spell them, turned into those of a label message."""

import ast
import re
import warnings
from contextlib import suppress
from typing import Any

import orjson

from streamer.errors import BadInput

# doccano joins labels with #. The # of `C#`, `#urgent` and `bug #7` is part of the name.
HASH = re.compile(r"(?<=[^\s,;|])#(?=\w)")
_SEPARATORS = re.compile(rf"[,;|\r\n]|{HASH.pattern}")
_MAX_LIST_LITERAL = 100_000
# What stands around a list in Python and numpy, PostgreSQL, R, and Scala and Spark.
_BRACKETS = re.compile(
    r"""\[(.*)\] | \{(.*)\} | \((?=['")]|[^,]*,)(.*)\)
    | array\(\[(.*)\](?:,\s*+dtype=[^][)]*+)?\)
    | (?:c|list|List|set|WrappedArray|ArraySeq)\((.*)\) | character\(0\)""",
    re.S | re.X,
)
_ITEM = re.compile(
    r"""[\s,;|]*+
    (?: u?("(?:[^"\\]|\\.)*+" | '(?:[^'\\]|\\.)*+') | ([^][{},;|"'\s][^][{},;|]*+) | \Z)""",
    re.S | re.X,
)
_NUMPY_STRING = re.compile(r"""np\.str_\(('[^']*+')\)""")
# What R, pandas, databases and people write in place of an empty cell.
MISSING = frozenset(["NA", "N/A", "n/a", "<NA>", "nan", "NaN", "NULL", "null", "\\N", "-"])
# The results of failed formulas, in the languages that spreadsheets translate them to.
_ERROR_VALUE = re.compile(
    r"""\#(?: N/[ADB] | NV | Н/Д | SAKNAS! | GETTING_DATA | ¡?DIV/0! | ДЕЛ/0!
    | ¿?(?:NAME|NOM|NOMBRE|NOME|NAAM|ИМЯ)\?
    | ¡?(?:VALUE|REF|NUM|NULL|SPILL|CALC|FIELD|ERROR|BLOCKED|CONNECT|BUSY|UNKNOWN|WERT|BEZUG|ZAHL
        |VALEUR|VALOR|VALORE|RIF|WAARDE|VERW|ЗНАЧ|ССЫЛКА)! ) | Err:5\d\d""",
    re.X,
)
_MATCHES: dict[str, bool | None] = {
    **dict.fromkeys(["true", "yes", "y", "1", "1.0"], True),
    **dict.fromkeys(["false", "no", "n", "0", "0.0"], False),
    "null": None,
}


def structure_in(cell: str, any_list: bool = True) -> list[Any] | dict[str, Any] | None:
    """The list or object that a cell spells. Without `any_list`, only in JSON or Python."""
    cell = cell.strip()
    if len(cell) > _MAX_LIST_LITERAL or not (brackets := _BRACKETS.fullmatch(cell)):
        return None
    with suppress(ValueError):
        if isinstance(value := orjson.loads(cell), list | dict):
            return value or []
    if cell.startswith("{") and isinstance(value := _literal(cell), dict):
        return value
    if not (any_list or isinstance(_literal(cell), list)):
        return None
    return _items(_NUMPY_STRING.sub(r"\1", "".join(filter(None, brackets.groups()))))


def _items(inside: str) -> list[Any] | None:
    """Quoted or bare names. Python cannot parse these: it joins numpy's `['a' 'b']` into `ab`."""
    if re.fullmatch(r"[\d\s]+", inside):
        return inside.split()
    items: list[Any] = []
    at = 0
    while at < len(inside):
        if not (item := _ITEM.match(inside, at)):
            return None
        (quoted, bare), at = item.groups(), item.end()
        if quoted:
            items.append(_literal(quoted) if "\\" in quoted else quoted[1:-1])
        elif bare:
            items.append(bare.strip())
    return items


def _literal(text: str) -> object:
    errors = (ValueError, TypeError, SyntaxError, RecursionError, MemoryError)
    with suppress(*errors), warnings.catch_warnings(action="ignore"):
        return ast.literal_eval(text)
    return None


def split_names(cell: str, separator: str | None) -> list[str]:
    """None splits at any of the usual separators, and an empty separator at none."""
    if separator is None:
        parts = _SEPARATORS.split(cell)
    else:
        parts = cell.split(separator) if separator else [cell]
    return [name for part in parts if (name := part.strip())]


def is_error_value(value: object) -> bool:
    return type(value) is str and bool(_ERROR_VALUE.fullmatch(value))


def refuse_error_value(value: object, reason: str, what: str) -> None:
    if is_error_value(value):
        raise BadInput(reason, f"The {what} is {value}, the result of a formula that failed.")


def name_of(value: object) -> object:
    """Classes are often numbered, or true and false. Anything else is for the parser to judge."""
    value = whole_number(value)
    return orjson.dumps(value).decode() if isinstance(value, int) and abs(value) < 2**63 else value


def whole_number(value: object) -> object:
    """A column of integers with a gap becomes floats in pandas: 101.0 is 101."""
    is_whole = type(value) is float and value.is_integer() and abs(value) < 2**53
    return int(value) if is_whole and isinstance(value, float) else value


def match_of(value: object, what: str = "`match`") -> bool | None:
    # An empty cell is refused, for it must not forget an answer by accident.
    spelling = "null" if value is None else str(value).strip().lower()
    if spelling not in _MATCHES:
        raise BadInput("bad_answer", f"{what} must be true, false, yes, no, 1, 0 or null.")
    return _MATCHES[spelling]
