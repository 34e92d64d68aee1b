"""Finds the rows in a JSON object that only wraps them, as in an API's `{"tickets": [...]}`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from streamer.errors import BadInput
from streamer.formats.records.paths import FieldPath

Json = dict[str, Any]
Paths = Mapping[str, Sequence[FieldPath]]

_ROW_FIELDS = ("id", "text", "title", "labels", "profile")
_MAX_DEPTH = 4


def wrapped_rows(record: Json, paths: Paths, may_join: bool) -> tuple[str, list[Any]] | None:
    """The path and the items of the array whose objects have more of a row than `record` has.

    Unless `may_join`, a text path that would join those items into one row is refused.
    """
    own = _fields_of(record, paths)
    if ("id" in own and "[" not in own["id"]) or ("text" in own and may_join):
        return None
    arrays = dict(_arrays(record, "", _MAX_DEPTH))
    if "text" in own:
        for name, items in arrays.items():
            _refuse_joining(name, items, own)
        return None
    found = {name: _fields_of(items[0], paths) for name, items in arrays.items()}
    best = max(found, key=lambda name: ("text" in found[name], len(found[name])), default=None)
    if best is None or len(found[best]) <= len(own) or found[best].keys() == {"id"}:
        return None
    return best, arrays[best]


def _fields_of(record: Json, paths: Paths) -> dict[str, str]:
    """Those fields of a row that it has, each with its path."""
    return {
        name: path.text
        for name in _ROW_FIELDS
        for path in paths.get(name, ())
        if path.find(record) is not None
    }


def _arrays(record: Json, prefix: str, depth: int) -> Iterator[tuple[str, list[Any]]]:
    for name, value in record.items():
        if type(value) is list and value and type(value[0]) is dict:
            yield prefix + name, value
        elif type(value) is dict and depth > 1:
            yield from _arrays(value, f"{prefix}{name}.", depth - 1)


def _refuse_joining(name: str, items: list[Any], own: dict[str, str]) -> None:
    inside = [path.startswith((f"{name}[*]", f"{name}[]")) for path in own.values()]
    if len(items) > 1 and all(inside) and (len(inside) > 1 or "id" in items[0]):
        raise BadInput(
            "bad_option",
            f"The rows are the items of `{name}`, and `{own['text']}` would join them into one. "
            f"Name a field of one item: `{own['text'].partition('].')[2]}`. "
            "If the object is one document, give --format jsonl.",
        )
