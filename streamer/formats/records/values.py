"""A document's text and named fields, from the values that a record holds."""

import math
import re
from base64 import b64encode
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import orjson

from streamer.errors import BadInput
from streamer.formats.records.change_events import UNAVAILABLE
from streamer.formats.records.paths import FieldPath
from streamer.values.document import Fields, FieldValue

MAX_FIELD_VALUES = 100
MAX_FIELD_LENGTH = 256
# No leading zeros, and no more digits than a float holds: those are codes, not quantities.
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+([eE][+-][0-9]{1,2})?)?")
_INLINE_NODES = ("text", "mention", "emoji", "status", "date", "inlineCard")


def as_json_value(value: object) -> Any:
    """A typed value in JSON's types: times in ISO 8601, and bytes as text or else Base64."""
    return orjson.loads(orjson.dumps(value, _as_text, orjson.OPT_NON_STR_KEYS))


def _as_text(value: object) -> str:
    try:
        return value.decode() if isinstance(value, bytes) else str(value)
    except UnicodeDecodeError as error:
        return b64encode(error.object).decode()


def text_of(value: object, path: FieldPath) -> str:
    """A string, rich text, or all that an expression selected, joined by blank lines."""
    if value is None or type(value) is str:
        return value or ""
    if type(value) is dict and "type" in value and type(value.get("content")) is list:
        return "".join(_rich_text(value)).strip()
    if path.expression and type(value) is list:
        return "\n\n".join(filter(None, (text_of(item, path) for item in _flattened(value))))
    raise BadInput("bad_text", f"`{path.text}` must be a string.")


def field_values(found: Mapping[str, Any]) -> Fields:
    """A table holds only text, so 5 and "5" are the same value wherever they come from."""
    return tuple(
        (name, value)
        for name, values in found.items()
        for item in islice(_flattened([values]), MAX_FIELD_VALUES)
        if (value := _field_value(item)) != ""
    )


def _field_value(value: object) -> FieldValue:
    """Empty for what is no value: null, an object, or a blank."""
    if type(value) is float:
        return value if math.isfinite(value) else ""
    if type(value) not in (str, int, bool):
        return ""
    text = str(value).strip()[:MAX_FIELD_LENGTH].rstrip()
    if text == UNAVAILABLE:
        return ""
    if _NUMBER.fullmatch(text):
        return float(text)
    return text.lower() if text.lower() in ("true", "false") else text


def _flattened(values: list[Any]) -> Iterator[Any]:
    pending = values[::-1]
    while pending:
        if type(value := pending.pop()) is list:
            pending += reversed(value)
        else:
            yield value


def _rich_text(root: dict[str, Any]) -> Iterator[str]:
    """The text of a tree of nodes, as Jira (ADF) and ProseMirror store it. A block ends a line."""
    pending: list[Any] = [root]
    while pending:
        node = pending.pop()
        if type(node) is str:
            yield node
        elif type(node) is dict:
            children, attributes = node.get("content"), node.get("attrs")
            if node.get("type") not in _INLINE_NODES:
                pending.append("\n")
            pending += reversed(children) if type(children) is list else ()
            pending.append(
                node.get("text") or (type(attributes) is dict and attributes.get("text"))
            )
