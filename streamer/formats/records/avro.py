"""Avro values, read by the schema that they were written with."""

import io
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any

import fastavro
import orjson
from fastavro import _read_py
from fastavro.read import LOGICAL_READERS

from streamer.errors import BadInput
from streamer.formats.records.registry import Schema
from streamer.formats.records.values import as_json_value

_MAX_FREE_VALUES = 1000
_OWN_TYPE = "streamer-"


def _read_logical(read: Callable[..., Any], value: Any, *schemas: Any) -> Any:
    """A value that its type cannot hold, such as an infinite time, must not cost the record."""
    try:
        return read(value, *schemas)
    except (ValueError, ArithmeticError):
        return value if type(value) is str else None


# Under names of our own, so that other users of fastavro in this process are not affected.
LOGICAL_READERS.update(
    {
        name.replace("-", f"-{_OWN_TYPE}", 1): partial(_read_logical, read)
        for name, read in LOGICAL_READERS.items()
    }
)


def avro_reader(schema: Schema) -> Callable[[bytes], Any]:
    read_next = _stream_reader(schema)

    def read(value: bytes) -> Any:
        stream = io.BytesIO(value)
        try:
            record = read_next(stream)
        except Exception:
            record = None
        if record is None or stream.tell() != len(value):
            raise BadInput("schema_mismatch", "The record does not fit its Avro schema.")
        return record

    return read


def container_records(file: IO[bytes]) -> Iterator[tuple[Any, int]]:
    """Each record of a container file, and its size. A damaged file raises errors of any type."""
    blocks: Any = fastavro.block_reader(file)
    read_next = _stream_reader(Schema("AVRO", blocks.metadata["avro.schema"]))
    for block in blocks:
        stream = block.bytes_
        for _ in range(block.num_records):
            start = stream.tell()
            yield read_next(stream), stream.tell() - start


def _stream_reader(schema: Schema) -> Callable[[IO[bytes]], Any]:
    named: dict[str, Any] = {}
    try:
        for _, text in schema.references:
            fastavro.parse_schema(_for_reading(orjson.loads(text)), named)
        parsed = fastavro.parse_schema(_for_reading(orjson.loads(schema.text)), named)
        check = _ExpansionCheck(named)
        check.free_values(parsed)
        # A union or an array has nowhere to keep the types that it refers to.
        root: Any = {"type": "record", "name": "_", "fields": [{"name": "_", "type": parsed}]}
        root |= {"__fastavro_parsed": True, "__named_schemas": named}
    except BadInput:
        raise
    except Exception as error:  # fastavro's have no common base.
        raise BadInput("bad_schema", f"The Avro schema is not valid: {error!r:.200}") from None
    # On a deeply nested value the compiled reader overflows the C stack. The plain one raises.
    reader = _read_py.schemaless_reader if check.is_recursive else fastavro.schemaless_reader
    return lambda stream: as_json_value(reader(stream, root, handle_unicode_errors="replace"))["_"]


def _for_reading(schema: Any) -> Any:
    """Without defaults, which registries do not check and a writer's schema does not use."""
    if type(schema) is list:
        return list(map(_for_reading, schema))
    if type(schema) is not dict:
        return schema
    schema = {key: _for_reading(value) for key, value in schema.items() if key != "default"}
    if schema.get("connect.name") == "io.debezium.time.Date":
        schema["logicalType"] = "date"
    if "logicalType" in schema:
        schema["logicalType"] = f"{_OWN_TYPE}{schema['logicalType']}"
    return schema


class _ExpansionCheck:
    """Refuses a schema under which a few bytes can stand for any number of values.

    A null takes no bytes, nor does a record of nulls. Every other value takes at least one.
    """

    def __init__(self, named: dict[str, Any]) -> None:
        self.is_recursive = False
        self._named = named
        self._records: dict[str, tuple[int, bool] | None] = {}

    def free_values(self, schema: Any) -> tuple[int, bool]:
        """How many values of one instance take no bytes, and whether it takes any at all."""
        if isinstance(schema, list):
            return max((self.free_values(each)[0] for each in schema), default=0), True
        if isinstance(schema, str):
            if schema in self._named:
                return self.free_values(self._named[schema])
            return (1, False) if schema == "null" else (0, True)
        if schema["type"] in ("record", "error"):
            return self._record(schema)
        if schema["type"] in ("array", "map"):
            free, has_bytes = self.free_values(schema.get("items") or schema["values"])
            if not has_bytes or free > _MAX_FREE_VALUES // 100:
                raise _expands()
        is_empty = schema["type"] == "null" or schema.get("size") == 0
        return int(is_empty), not is_empty

    def _record(self, schema: dict[str, Any]) -> tuple[int, bool]:
        name = schema["name"]
        if name not in self._records:
            self._records[name] = None
            fields = [self._field(field["type"]) for field in schema["fields"]]
            has_bytes = any(has_bytes for _, has_bytes in fields)
            self._records[name] = sum(free for free, _ in fields) + (not has_bytes), has_bytes
        if (known := self._records[name]) is None:
            self.is_recursive = True
            return 0, True
        if known[0] > _MAX_FREE_VALUES:
            raise _expands()
        return known

    def _field(self, schema: Any) -> tuple[int, bool]:
        free, has_bytes = self.free_values(schema)
        # The null of an optional field is paid for by the byte that chooses it.
        return free - (isinstance(schema, list) and free > 0), has_bytes


def _expands() -> BadInput:
    return BadInput("bad_schema", "The Avro schema lets a few bytes stand for very many values.")
