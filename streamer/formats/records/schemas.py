"""Decoders for records that need a schema, from a file or from a registry."""

import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from streamer.errors import BadInput, BadSettings
from streamer.formats.records.decoding import (
    GLUE_MARKS,
    REGISTRY_PREFIX,
    Decoder,
    checked_object,
    decode_object,
    too_large,
    without_glue_header,
)
from streamer.formats.records.registry import Registry, Schema
from streamer.settings.input import InputSettings

Reader = Callable[[bytes], Any]

_GUID_PREFIX = 17
_AVRO_SINGLE_OBJECT = b"\xc3\x01"
_AVRO_SINGLE_OBJECT_PREFIX = 10
_MAX_SCHEMAS = 1000
_UNKNOWN_SECONDS = 10


def file_decoder(settings: InputSettings) -> Decoder:
    """Raises `BadSettings` for a schema that cannot be used."""
    try:
        read = _file_reader(settings)
    except (OSError, ValueError, BadInput) as error:
        detail = f"Cannot use input.schema_file {settings.schema_file}: {error}"
        raise BadSettings("bad_setting", detail) from None

    def read_past_glue_header(value: bytes) -> Any:
        try:
            return read(value)
        except BadInput:
            if not value.startswith(GLUE_MARKS):
                raise
            return read(without_glue_header(value, settings))

    return partial(_decode, read_past_glue_header, settings)


class RegistryDecoder:
    """Reads a record by the schema that it names, and any other record with `fallback`."""

    def __init__(self, settings: InputSettings, fallback: Decoder, topic: str) -> None:
        self._topic = topic
        self._settings = settings
        self._fallback = fallback
        self._registry = Registry(settings)
        self._decoders: dict[int | str, Decoder] = {}
        self._failures: dict[int | str, tuple[float, BadInput]] = {}

    def __call__(self, value: bytes) -> dict[str, Any]:
        id: int | str
        if value.startswith(b"\0") and len(value) >= REGISTRY_PREFIX:
            id, value = int.from_bytes(value[1:REGISTRY_PREFIX]), value[REGISTRY_PREFIX:]
        elif value.startswith(b"\1") and len(value) >= _GUID_PREFIX:
            id, value = str(uuid.UUID(bytes=value[1:_GUID_PREFIX])), value[_GUID_PREFIX:]
        else:
            return self._fallback(value)
        return (self._decoders.get(id) or self._fetch(id))(value)

    def _fetch(self, id: int | str) -> Decoder:
        """A schema never changes, but one that is unknown now may be registered later."""
        until, error = self._failures.get(id, (0, None))
        if error and time.monotonic() < until:
            raise BadInput(error.reason, error.detail)
        if len(self._decoders) + len(self._failures) >= _MAX_SCHEMAS:
            self._decoders, self._failures = {}, {}
        try:
            schema = self._registry.schema(id, self._topic)
            decoder = self._decoders[id] = _decoder(schema, self._settings)
        except BadInput as failure:
            self._failures[id] = time.monotonic() + _UNKNOWN_SECONDS, failure
            raise
        return decoder


# The libraries are imported only when a record needs them.
def _decoder(schema: Schema, settings: InputSettings) -> Decoder:
    if schema.kind == "AVRO":
        from streamer.formats.records.avro import avro_reader

        return partial(_decode, avro_reader(schema), settings)
    if schema.kind == "PROTOBUF":
        from streamer.formats.records.protobuf import registry_reader

        return partial(_decode, registry_reader(schema), settings)
    return partial(decode_object, settings=settings)


def _file_reader(settings: InputSettings) -> Reader:
    assert settings.schema_file
    if settings.format == "protobuf":
        from streamer.formats.records.protobuf import file_reader

        settings.schema_file.stat()
        return file_reader(settings.schema_file, settings.message_type)
    from streamer.formats.records.avro import avro_reader

    read = avro_reader(Schema("AVRO", settings.schema_file.read_text("utf-8-sig")))

    def read_past_prefix(value: bytes) -> Any:
        """A bare value may start as a prefix does, but then the rest will not fit the schema."""
        for mark, length in (
            (b"\0", REGISTRY_PREFIX),
            (_AVRO_SINGLE_OBJECT, _AVRO_SINGLE_OBJECT_PREFIX),
        ):
            if value.startswith(mark):
                with suppress(BadInput):
                    return read(value)
                return read(value[length:])
        return read(value)

    return read_past_prefix


def _decode(read: Reader, settings: InputSettings, value: bytes) -> dict[str, Any]:
    if len(value) > settings.max_record_bytes:
        raise too_large(settings)
    record = read(value)
    return checked_object({"text": record} if type(record) is str else record, settings)
