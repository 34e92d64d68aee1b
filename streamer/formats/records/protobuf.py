"""Protobuf messages, read by a schema that is compiled as it is needed."""

import subprocess
import sys
import tempfile
from base64 import b64decode
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from typing import Any

from streamer.errors import BadInput, BadSettings, Unavailable
from streamer.formats.records.registry import Schema

try:
    from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory
    from google.protobuf.message import DecodeError, Message
    from google.protobuf.unknown_fields import UnknownFieldSet
except ImportError:
    descriptor_pb2 = None  # type: ignore[assignment]

_COMPILE_SECONDS = 30
_ROOT = "streamer-schema.proto"
# Confluent's registry takes these imports as given, and lists no reference for them.
_CONFLUENT = {
    "confluent/meta.proto": """syntax = "proto3"; package confluent;
        import "google/protobuf/descriptor.proto";
        message Meta { string doc = 1; map<string, string> params = 2; repeated string tags = 3; }
        extend google.protobuf.FileOptions { Meta file_meta = 1088; }
        extend google.protobuf.MessageOptions { Meta message_meta = 1088; }
        extend google.protobuf.FieldOptions { Meta field_meta = 1088; }
        extend google.protobuf.EnumOptions { Meta enum_meta = 1088; }
        extend google.protobuf.EnumValueOptions { Meta enum_value_meta = 1088; }""",
    "confluent/type/decimal.proto": """syntax = "proto3"; package confluent.type;
        message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }""",
}


def registry_reader(schema: Schema) -> Callable[[bytes], Any]:
    """For values that start with the position of their message in the schema."""
    _require_extra()
    with tempfile.TemporaryDirectory(prefix="streamer-proto-") as folder:
        compiled = descriptor_pb2.FileDescriptorSet()
        for name, text in (*_CONFLUENT.items(), *schema.references, (_ROOT, schema.text)):
            if descriptor := _serialized(text):
                descriptor.name = name
                compiled.file.append(descriptor)
            elif not name.startswith("google/protobuf/"):
                _save(Path(folder), name, text)
        Path(folder, "compiled").write_bytes(compiled.SerializeToString())
        file = _load(_compile(Path(folder), _ROOT, f"--descriptor_set_in={folder}/compiled"))

    def read(value: bytes) -> Any:
        try:
            indexes, start = _message_indexes(value)
        except IndexError:
            raise _mismatch() from None
        # Java's serializer skips the entries of maps when it counts nested messages, and Python's
        # counts them. Where that matters, the message that has all the record's fields is meant.
        found = (_message_at(file, indexes, skips_maps) for skips_maps in (True, False))
        messages = list(dict.fromkeys(filter(None, found)))
        if len(messages) > 1:
            messages.sort(key=lambda message: not _fits(message, value[start:]))
        if not messages:
            raise _mismatch()
        return _read(messages[0], value[start:])

    return read


def _message_at(file: Any, indexes: list[int], skips_maps: bool) -> Any:
    message, choices = None, list(file.message_types_by_name.values())
    for index in indexes:
        if index >= len(choices):
            return None
        message = choices[index]
        choices = [n for n in message.nested_types if not (skips_maps and n.GetOptions().map_entry)]
    return None if message is None or message.GetOptions().map_entry else message


def _fits(message: Any, value: bytes) -> bool:
    try:
        return not len(UnknownFieldSet(message_factory.GetMessageClass(message).FromString(value)))
    except DecodeError:
        return False


def file_reader(path: Path, message_type: str | None) -> Callable[[bytes], Any]:
    """For a .proto file, whose imports lie in its folder, or a descriptor set."""
    _require_extra()
    is_source = path.suffix == ".proto"
    file = _load(_compile(path.parent, path.name) if is_source else path.read_bytes())
    messages = file.message_types_by_name
    if message_type is None and len(messages) == 1:
        [message_type] = messages
    try:
        message = messages.get(message_type) or file.pool.FindMessageTypeByName(message_type or "")
    except KeyError:
        detail = f"Set input.message_type to one of: {', '.join(messages)}."
        raise BadInput("bad_schema", detail) from None

    def read(value: bytes) -> Any:
        # No message starts with a zero, so that is Schema Registry's prefix.
        if value.startswith(b"\0"):
            try:
                value = value[5 + _message_indexes(value[5:])[1] :]
            except IndexError:
                raise _mismatch() from None
        return _read(message, value)

    return read


def _read(descriptor: Any, value: bytes) -> Any:
    try:
        message = message_factory.GetMessageClass(descriptor).FromString(value)
        if (fields := _as_json(message)) is None:
            _clear_unprintable(message)
            fields = _as_json(message)
    except (DecodeError, RecursionError):
        fields = None
    if fields is None:
        raise _mismatch()
    return fields


def _as_json(message: Any) -> Any:
    try:
        return json_format.MessageToDict(
            message,
            # Protobuf does not send an empty string, a zero or a false.
            always_print_fields_with_no_presence=True,
            preserving_proto_field_name=True,
            descriptor_pool=message.DESCRIPTOR.file.pool,
        )
    except (DecodeError, json_format.Error, ValueError, TypeError):
        return None


def _clear_unprintable(message: Any) -> None:
    """An `Any` of an unknown type, or an infinite time, has no JSON and costs only its field."""
    for field, value in message.ListFields():
        if field.message_type is None:
            continue
        is_map = field.message_type.GetOptions().map_entry
        items = [value] if isinstance(value, Message) else list(value.values() if is_map else value)
        for item in (each for each in items if isinstance(each, Message)):
            if item.DESCRIPTOR.file.package != "google.protobuf":
                _clear_unprintable(item)
            elif _as_json(item) is None:
                message.ClearField(field.name)


def _message_indexes(value: bytes) -> tuple[list[int], int]:
    """Zigzag varints: a count, then a path through nested messages. A count of 0 means [0]."""
    numbers: list[int] = []
    number = shift = 0
    for at, byte in enumerate(value[:100], 1):
        number, shift = number | (byte & 0x7F) << shift, shift + 7
        if byte < 0x80:
            numbers.append(number >> 1)
            number = shift = 0
            if len(numbers) > numbers[0]:
                return numbers[1:] or [0], at
    raise IndexError


def _serialized(text: str) -> Any:
    """Clients register a schema as a descriptor in Base64, and some registries return it so."""
    try:
        return descriptor_pb2.FileDescriptorProto.FromString(b64decode(text, validate=True))
    except (ValueError, DecodeError):
        return None


def _save(folder: Path, name: str, text: str) -> None:
    if PurePosixPath(name).is_absolute() or ".." in name or not name.isprintable():
        raise BadInput("bad_schema", "A reference of the Protobuf schema is no relative path.")
    try:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    except OSError as error:
        raise Unavailable("no_scratch", f"Cannot compile a Protobuf schema: {error}") from None


def _compile(folder: Path, name: str, *options: str) -> bytes:
    """protoc runs as a process, which can be given a time limit and whose errors can be read."""
    # grpc_tools adds google/protobuf/*.proto itself, and google/type/*.proto lie here.
    common = find_spec("google.type.date_pb2")
    includes = [f"-I{Path(common.origin).parents[2]}"] if common and common.origin else []
    with tempfile.NamedTemporaryFile() as output:
        command = [sys.executable, "-P", "-m", "grpc_tools.protoc", "-I.", *includes, *options]
        command += ["--include_imports", f"--descriptor_set_out={output.name}", name]
        try:
            done = subprocess.run(
                command, cwd=folder, capture_output=True, timeout=_COMPILE_SECONDS
            )
        except (subprocess.TimeoutExpired, OSError) as error:
            raise Unavailable("no_protoc", f"Cannot compile a Protobuf schema: {error}") from None
        if done.returncode:
            cause = done.stderr.decode(errors="replace")[:200].strip()
            raise BadInput("bad_schema", f"The Protobuf schema is not valid: {cause}")
        return output.read()


def _load(descriptor_set: bytes) -> Any:
    """The last file of the set, in a pool of its own, since versions of a schema share names."""
    pool = descriptor_pool.DescriptorPool()
    try:
        files = descriptor_pb2.FileDescriptorSet.FromString(descriptor_set).file
        return [pool.AddSerializedFile(file.SerializeToString()) for file in files][-1]
    except (DecodeError, TypeError, IndexError) as error:
        detail = f"It is not a descriptor set made with --include_imports: {error}"
        raise BadInput("bad_schema", detail) from None


def _require_extra() -> None:
    if descriptor_pb2 is None or not find_spec("grpc_tools"):
        detail = "Protobuf needs an extra: pip install 'streamer[protobuf]'"
        raise BadSettings("missing_extra", detail)


def _mismatch() -> BadInput:
    return BadInput("schema_mismatch", "The record does not fit its Protobuf schema.")
