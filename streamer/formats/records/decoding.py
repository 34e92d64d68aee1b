"""What a decoder is, and those of JSON and plain text. No error quotes a record's bytes."""

import codecs
import zlib
from collections.abc import Callable
from typing import Any

import orjson

from streamer.errors import BadInput
from streamer.settings.input import InputSettings

Decoder = Callable[[bytes], dict[str, Any]]
"""From a record's bytes to its fields. It raises `BadInput` for a record that it cannot read, and
`Unavailable` for one that it may read later."""

# Schema Registry puts a zero byte and a four-byte schema id before each value.
REGISTRY_PREFIX = 5
# How Avro's container files and single objects start.
_AVRO_MAGIC = (b"Obj\x01", b"\xc3\x01")
# AWS Glue writes a 3, then a 0 or for zlib a 5, then the schema's UUID.
GLUE_MARKS = (b"\3\0", b"\3\5")
_GLUE_HEADER = 18


def decode_object(value: bytes, settings: InputSettings) -> dict[str, Any]:
    if len(value) > settings.max_record_bytes:
        raise too_large(settings)
    try:
        fields = orjson.loads(value)
    except orjson.JSONDecodeError:
        fields = _decode_prefixed(value, settings)
    return checked_object(fields, settings)


def checked_object(fields: object, settings: InputSettings) -> dict[str, Any]:
    if type(fields) is not dict:
        raise BadInput("not_an_object", "The record is a list or a bare value, not an object.")
    # Most records are flat, and looking at a few values is cheaper than scanning their bytes.
    for child in fields.values():
        if type(child) is dict or type(child) is list:
            _check_depth(fields, settings)
            break
    return fields


def decode_text(value: bytes, settings: InputSettings) -> dict[str, Any]:
    if len(value) > settings.max_record_bytes:
        raise too_large(settings)
    if value.startswith(GLUE_MARKS):
        raise _needs_glue_schema()
    if value.startswith(_AVRO_MAGIC) or _has_registry_prefix(value):
        raise _avro_or_protobuf()
    return {"text": _decode_utf8(value)}


def without_glue_header(value: bytes, settings: InputSettings) -> bytes:
    body, limit = value[_GLUE_HEADER:], settings.max_record_bytes
    try:
        body = zlib.decompressobj().decompress(body, limit + 1) if value[1] else body
    except zlib.error:
        raise BadInput("schema_mismatch", "The record's zlib data is damaged.") from None
    if len(body) > limit:
        raise too_large(settings)
    return body


def too_large(settings: InputSettings) -> BadInput:
    limit = settings.max_record_bytes
    return BadInput("too_large", f"The record is over {limit:,} bytes (input.max_record_bytes).")


def _decode_prefixed(value: bytes, settings: InputSettings) -> Any:
    """Read JSON that has a prefix, or say why the value is not JSON."""
    if value.startswith(_AVRO_MAGIC):
        raise _avro_or_protobuf()
    if value.startswith(GLUE_MARKS):
        value = without_glue_header(value, settings)
        if not value.lstrip().startswith(b"{"):
            raise _needs_glue_schema()
    elif _has_registry_prefix(value):
        value = value[REGISTRY_PREFIX:]
        if not value.lstrip().startswith(b"{"):
            raise _avro_or_protobuf()
    try:
        return orjson.loads(_decode_utf8(value))
    except orjson.JSONDecodeError as error:
        if "depth" in error.msg:
            raise _too_deep(settings) from None
        detail = f"The record is not JSON: {error.msg} at character {error.pos + 1}."
        raise BadInput("not_json", detail) from None


def _decode_utf8(value: bytes) -> str:
    try:
        return value.removeprefix(codecs.BOM_UTF8).decode()
    except UnicodeDecodeError as error:
        advice = "Avro and Protobuf need input.registry_url or input.schema_file."
        detail = f"Byte {error.start + 1} of the record is not UTF-8. {advice}"
        raise BadInput("not_utf8", detail) from None


def _has_registry_prefix(value: bytes) -> bool:
    return len(value) >= REGISTRY_PREFIX and value[0] == 0


def _check_depth(fields: dict[str, Any], settings: InputSettings) -> None:
    level: list[Any] = [fields]
    for _ in range(settings.max_json_depth):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return
    raise _too_deep(settings)


def _too_deep(settings: InputSettings) -> BadInput:
    limit = settings.max_json_depth
    return BadInput("too_deep", f"The record nests over {limit} deep (input.max_json_depth).")


def _needs_glue_schema() -> BadInput:
    detail = "The record has the header of AWS Glue, whose registry input.registry_url cannot read."
    advice = "Save its schema to a file, and set input.schema_file and input.format."
    return BadInput("avro_or_protobuf", f"{detail} {advice}")


def _avro_or_protobuf() -> BadInput:
    advice = "Set input.registry_url or input.schema_file. Labels must be JSON."
    return BadInput("avro_or_protobuf", f"The record looks like Avro or Protobuf. {advice}")
