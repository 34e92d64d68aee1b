"""A Python caller's texts, dicts and data frames, read as the daemon reads its records."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from itertools import islice
from typing import Any

import orjson

from streamer.errors import BadInput
from streamer.formats.records.decoding import decode_object
from streamer.formats.records.parser import RecordParser
from streamer.formats.times import parse_document_time
from streamer.protocol.commands import Command
from streamer.protocol.commands.parsing import parse_command
from streamer.settings.input import InputSettings
from streamer.values.document import Document
from streamer.values.label import Label

_BATCH = 512


class MessageReader:
    """Each message is first written as JSON, so that it passes the same checks as a record."""

    def __init__(self, settings: InputSettings) -> None:
        self._settings = settings
        self._parser = RecordParser(settings.as_json())

    def command(self, message: Mapping[str, Any]) -> Command:
        fields = orjson.loads(_json(message))
        return parse_command(fields if isinstance(fields, dict) else {}, self._settings)

    def label(self, message: Mapping[str, Any]) -> tuple[bytes, Label]:
        """The value of its record, and the label."""
        value = _json(message)
        return value, self._parser.label(value)

    def document(self, message: str | Mapping[str, Any]) -> Document:
        if isinstance(message, str):
            fields = decode_object(_json({"text": message}), self._settings)
            return self._parser.document_from(fields)
        return self._parser.document(_json(message))

    def batches(self, documents: Iterable[str | Mapping[str, Any]]) -> Iterator[list[Document]]:
        """A message's `time` counts here even if the settings name no field for it."""
        remaining = iter(items_of(documents))
        while messages := list(islice(remaining, _BATCH)):
            batch = list(map(self.document, messages))
            for n, message in enumerate(messages):
                if batch[n].time is None and not isinstance(message, str) and message.get("time"):
                    moment = parse_document_time(message["time"], self._settings.time_format)
                    batch[n] = replace(batch[n], time=moment)
            yield batch


def items_of(many: Iterable[Any]) -> Iterable[Any]:
    if isinstance(many, str | Mapping):
        raise TypeError(f"expected several items, not one {type(many).__name__}")
    if hasattr(many, "columns") and hasattr(many, "to_json"):
        # A pandas DataFrame iterates over its column names. An empty cell is a missing field.
        rows = orjson.loads(many.to_json(orient="records", date_format="iso", double_precision=15))
        return [{name: cell for name, cell in row.items() if cell is not None} for row in rows]
    return many


def _json(message: object) -> bytes:
    try:
        return orjson.dumps(message, default=_plain, option=orjson.OPT_SERIALIZE_NUMPY)
    except orjson.JSONEncodeError as error:
        raise BadInput("not_json", f"The message cannot be written as JSON: {error}") from None


def _plain(value: Any) -> object:
    """For what orjson does not know, such as a pandas row or Timestamp."""
    return value.isoformat() if isinstance(value, datetime) else dict(value)
