"""Debezium's change events, with or without Kafka Connect's `payload` around them."""

from typing import Any

from streamer.errors import BadInput
from streamer.formats.records.decoding import decode_object
from streamer.formats.records.paths import Fields
from streamer.settings.input import InputSettings

# Delete, truncate, and a message in PostgreSQL's log. None of them has a row `after`.
_OPERATIONS_WITHOUT_ROW = ("d", "t", "m")
UNAVAILABLE = "__debezium_unavailable_value"
"""Stands for a long column that an update left alone."""


class Deleted(BadInput):
    """The record has no text to score. Like a tombstone it is skipped, and is no dead letter."""

    def __init__(self) -> None:
        detail = (
            "The record is a change event that deletes a row, or leaves out its unchanged text."
        )
        super().__init__("deleted", detail)


def is_unavailable(text: str) -> bool:
    """Whether a column is missing from this text, which may join several."""
    return UNAVAILABLE in text and UNAVAILABLE in text.split("\n\n")


def is_delete(fields: Fields) -> bool:
    event = _event(fields)
    has_envelope = "source" in event or "before" in event
    return has_envelope and event.get("op") in _OPERATIONS_WITHOUT_ROW and not event.get("after")


def is_flattened_delete(fields: Fields) -> bool:
    """Debezium's `ExtractNewRecordState` can keep a deleted row's values, and mark it."""
    return _event(fields).get("__deleted") in ("true", True)


def decode_after(fields: Fields, settings: InputSettings) -> None:
    """MongoDB's connector writes the document as a string of JSON. Put the object in its place."""
    event = _event(fields)
    if type(after := event.get("after")) is str:
        event["after"] = decode_object(after.encode(), settings)


def _event(fields: Fields) -> Any:
    payload = fields.get("payload")
    return payload if type(payload) is dict else fields
