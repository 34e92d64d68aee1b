"""Pydantic's errors as sentences for people."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

_MAX_ERRORS = 5
_BY_TYPE = {
    "missing": "is missing",
    "extra_forbidden": "is not a known field",
    "string_type": "must be a text",
    "union_tag_not_found": "has no `command`",
    "union_tag_invalid": "names no known `command`",
    "json_invalid": "is not JSON",
    "string_pattern_mismatch": "is not in the expected form",
    "timezone_aware": "must have a time zone, as in 2026-03-01T09:30:00Z",
}
_BY_PREFIX = {
    "int_": "must be a whole number",
    "float_": "must be a number",
    "bool_": "must be true or false",
    "datetime_": "must be a time, such as 2026-03-01T09:30:00Z",
    "list_type": "must be a list",
    "tuple_type": "must be a list",
    "dict_type": "must be an object",
    "model_": "must be an object",
}
_REWORDED = {
    r"^\w+ should ": "must ",
    r"^Value error, ": "is refused: ",
    "less than or equal to": "at most",
    "greater than or equal to": "at least",
    " after validation": "",
}


def describe_errors(errors: Sequence[Mapping[str, Any]], skip: int = 0) -> str:
    """A sentence for each of the first few, without the input.

    `skip` leading steps of each place are left out, such as the tag of a union.

    >>> describe_errors([{"loc": ("ids", 0), "type": "string_type", "msg": ""}])
    '`ids[0]` must be a text.'
    """
    return " ".join(f"{_place(e['loc'][skip:])} {problem(e)}." for e in errors[:_MAX_ERRORS])


def problem(error: Mapping[str, Any]) -> str:
    """What is wrong with the value, as the rest of a sentence about it."""
    kind, message = error["type"], str(error["msg"])[:500].removesuffix(".")
    for pattern, replacement in _REWORDED.items():
        message = re.sub(pattern, replacement, message)
    by_prefix = (text for prefix, text in _BY_PREFIX.items() if kind.startswith(prefix))
    return _BY_TYPE.get(kind) or next(by_prefix, message)


def _place(steps: Sequence[str | int]) -> str:
    path = "".join(f"[{step}]" if isinstance(step, int) else f".{step[:100]}" for step in steps)
    return f"`{path.removeprefix('.')}`" if path else "The request"
