"""Avro, Protobuf and JSON Schema, in the bytes that confluent-kafka's own serializers write.

With TEST_REGISTRY_URL set, the tests that take `registry_url` use that real registry.
"""

import io
import json
import os
import ssl
import subprocess
import sys
import uuid
import zlib
from base64 import b64encode
from contextlib import closing
from datetime import UTC, datetime
from decimal import Decimal
from urllib.request import urlopen

import fastavro
import pytest
from confluent_kafka.schema_registry import (
    Schema,
    SchemaReference,
    SchemaRegistryClient,
    header_schema_id_serializer,
    topic_subject_name_strategy,
)
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from hypothesis import given
from hypothesis import strategies as st

from streamer.errors import BadInput, BadSettings, Unavailable
from streamer.formats.records.avro import avro_reader
from streamer.formats.records.parser import RecordParser
from streamer.formats.records.registry import Schema as FetchedSchema
from streamer.settings.input import InputSettings
from streamer.values.document import Document
from tests.fixtures.registry import FakeRegistry

MAY_17 = datetime(2024, 5, 17, 9, 30, tzinfo=UTC)
MAPPING = {"text_field": "body", "time_field": "opened", "fields": ["plan = customer.plan"]}
EXPECTED = Document("7", "Café", "", 1_715_938_200_000_000, (("plan", "PRO"),))
BY_TOPIC = {"subject.name.strategy": topic_subject_name_strategy}


def record(name, **fields):
    fields = [{"name": name, "type": kind} for name, kind in fields.items()]
    return {"type": "record", "name": name, "namespace": "acme", "fields": fields}


CUSTOMER = record("Customer", plan={"type": "enum", "name": "Plan", "symbols": ["FREE", "PRO"]})
OPENED = {"type": "long", "logicalType": "timestamp-millis"}
TICKET = record("Ticket", id="long", body=["null", "string"], opened=OPENED, customer=CUSTOMER)
VALUE = {"id": 7, "body": "Café", "opened": MAY_17, "customer": {"plan": "PRO"}}
CUSTOMER_PROTO = """syntax = "proto3"; package acme;
    message Customer { enum Plan { FREE = 0; PRO = 1; } Plan plan = 1; }"""
TICKET_PROTO = """syntax = "proto3"; package acme;
    import "customer.proto"; import "google/protobuf/timestamp.proto";
    message Other { string name = 1; }
    message Desk { message Ticket {
        int64 id = 1; string body = 2; google.protobuf.Timestamp opened = 3; Customer customer = 4;
    } }"""


@pytest.fixture
def registry():
    with closing(FakeRegistry()) as registry:
        yield registry


@pytest.fixture
def registry_url(registry):
    return os.environ.get("TEST_REGISTRY_URL", registry.url)


@pytest.fixture
def context():
    return SerializationContext(f"t{uuid.uuid4().hex}", MessageField.VALUE, [])


def parser(**settings):
    return RecordParser(InputSettings(**MAPPING | settings))


def prefix(id):
    return b"\0" + id.to_bytes(4)


def avro(schema, value):
    content = io.BytesIO()
    fastavro.schemaless_writer(content, schema, value)
    return content.getvalue()


def refusal(read, value):
    with pytest.raises(BadInput) as caught:
        read(value)
    return caught.value.reason


def test_avro_with_a_reference_and_an_evolved_schema(registry_url, context):
    client, subject = SchemaRegistryClient({"url": registry_url}), f"customer-{context.topic}"
    client.register_schema(subject, Schema(json.dumps(CUSTOMER), "AVRO"))
    first = record("Ticket", id="long", body="string", opened=OPENED, customer="acme.Customer")
    money = {"type": "bytes", "logicalType": "decimal", "precision": 5, "scale": 2}
    second = first | {"fields": [{"name": "due", "type": money, "default": "\0"}, *first["fields"]]}
    references = [SchemaReference("acme.Customer", subject, 1)]
    old, new = (
        AvroSerializer(client, Schema(json.dumps(each), "AVRO", references), conf=BY_TOPIC)(
            VALUE | {"due": Decimal("12.50")}, context
        )
        for each in (first, second)
    )
    reader = parser(registry_url=registry_url)
    assert [reader.document(value) for value in (old, new, old)] == [EXPECTED] * 3
    assert reader.read(new, None, ())[1]["due"] == "12.50"


def test_json_schema_and_plain_json_on_one_topic(registry_url, context):
    schema = json.dumps({"$schema": "http://json-schema.org/draft-07/schema#", "title": "Ticket"})
    serialize = JSONSerializer(schema, SchemaRegistryClient({"url": registry_url}), conf=BY_TOPIC)
    value = VALUE | {"opened": MAY_17.isoformat()}
    reader = parser(registry_url=registry_url)
    assert reader.document(serialize(value, context)) == EXPECTED
    assert reader.document(json.dumps(value).encode()) == EXPECTED


def test_the_schemas_id_may_come_in_a_header(registry, context):
    conf = BY_TOPIC | {"schema.id.serializer": header_schema_id_serializer}
    client = SchemaRegistryClient({"url": registry.url})
    value = AvroSerializer(client, json.dumps(TICKET), conf=conf)(VALUE, context)
    assert value == avro(TICKET, VALUE)
    assert parser(registry_url=registry.url).document(value, None, context.headers) == EXPECTED


@pytest.fixture(scope="module")
def protos(tmp_path_factory):
    """The folder of the .proto files and their descriptor set, and a ticket."""
    folder = tmp_path_factory.mktemp("protos")
    (folder / "customer.proto").write_text(CUSTOMER_PROTO)
    (folder / "ticket.proto").write_text(TICKET_PROTO)
    protoc = [sys.executable, "-m", "grpc_tools.protoc", "-I.", "--include_imports"]
    subprocess.run([*protoc, "-oticket.desc", "ticket.proto"], cwd=folder, check=True)
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString(
        (folder / "ticket.desc").read_bytes()
    ).file:
        pool.Add(file)
    ticket = message_factory.GetMessageClass(pool.FindMessageTypeByName("acme.Desk.Ticket"))
    return folder, ticket(**VALUE | {"opened": {"seconds": int(MAY_17.timestamp())}})


def test_protobuf_as_the_serializer_registers_it(registry, context, protos):
    ticket, client = protos[1], SchemaRegistryClient({"url": registry.url})
    value = ProtobufSerializer(type(ticket), client, BY_TOPIC)(ticket, context)
    reader = parser(registry_url=registry.url)
    assert reader.document(value) == EXPECTED
    assert refusal(reader.document, value[:-1]) == "schema_mismatch"
    assert refusal(reader.document, value[:5] + b"\x02\x12") == "schema_mismatch"


def test_protobuf_as_a_registry_returns_it_in_text(registry_url, context, protos):
    ticket, client = protos[1], SchemaRegistryClient({"url": registry_url})
    client.register_schema(f"customer-{context.topic}", Schema(CUSTOMER_PROTO, "PROTOBUF"))
    references = [SchemaReference("customer.proto", f"customer-{context.topic}", 1)]
    id = client.register_schema(context.topic, Schema(TICKET_PROTO, "PROTOBUF", references))
    value = prefix(id) + b"\x04\x02\x00" + ticket.SerializeToString()
    assert parser(registry_url=registry_url).document(value) == EXPECTED


def test_protobuf_may_import_what_confluent_takes_as_given(registry):
    text = """syntax = "proto3"; import "confluent/meta.proto"; import "google/type/date.proto";
        message T { string body = 1 [(confluent.field_meta) = {doc: "x"}];
        google.type.Date d = 2; }"""
    id = registry.register("t", {"schemaType": "PROTOBUF", "schema": text})["id"]
    assert parser(registry_url=registry.url).document(prefix(id) + b"\0\x0a\x01x").text == "x"


@pytest.mark.parametrize("name", ["ticket.proto", "ticket.desc"])
def test_protobuf_from_a_file(protos, name):
    folder, ticket = protos
    settings = {"format": "protobuf", "schema_file": folder / name}
    reader, value = parser(**settings, message_type="acme.Desk.Ticket"), ticket.SerializeToString()
    assert reader.document(value) == reader.document(prefix(9) + b"\0" + value) == EXPECTED
    with pytest.raises(BadSettings, match="one of: Other, Desk"):
        parser(**settings).document(value)


def test_avro_from_a_file(tmp_path):
    settings = {"format": "avro", "schema_file": tmp_path / "ticket.avsc"}
    with pytest.raises(BadSettings, match="No such file"):
        parser(**settings).document(b"")
    (tmp_path / "ticket.avsc").write_text(json.dumps(TICKET))
    reader, value = parser(**settings), avro(TICKET, VALUE)
    assert reader.document(value) == reader.document(prefix(9) + value) == EXPECTED
    assert reader.document(avro(TICKET, VALUE | {"id": 0})).id == "0"
    for wrong in (value[:-1], value + b"x", b'{"body": "x"}'):
        assert refusal(reader.document, wrong) == "schema_mismatch"


@pytest.mark.parametrize(
    "failure",
    [
        (503, b""),
        (429, {"error_code": 42901}),
        (403, {"error_code": 40301}),
        (404, b"<h1>No such page</h1>"),
        (404, {"error_code": 404}),
        (200, b"<h1>Log in</h1>"),
        (200, {"status": "up"}),
    ],
)
def test_a_registry_that_fails_makes_no_record_bad(registry, failure):
    value = prefix(registry.register("t", {"schema": json.dumps(TICKET)})["id"]) + avro(
        TICKET, VALUE
    )
    warm = parser(registry_url=registry.url)
    assert warm.document(value) == EXPECTED
    registry.failure = failure
    with pytest.raises(Unavailable, match=registry.url):
        parser(registry_url=registry.url).document(value)
    assert warm.document(value) == EXPECTED


def test_a_schema_that_the_registry_does_not_have_is_a_bad_record(registry_url):
    assert refusal(parser(registry_url=registry_url).document, prefix(10**6)) == "unknown_schema"


def test_a_login_and_certificates_are_used(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    write_self_signed(key, certificate)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=certificate)
    tls.load_cert_chain(certificate, key)
    tls.verify_mode = ssl.CERT_REQUIRED
    (tmp_path / "password").write_text("secret\n")
    login = {"registry_username": "ann", "registry_password_file": tmp_path / "password"}
    trust = {"registry_ca_file": certificate}
    identity = {"registry_certificate_file": certificate, "registry_key_file": key}
    with closing(FakeRegistry("Basic YW5uOnNlY3JldA==", tls)) as registry:
        registry.register("t", {"schema": json.dumps(TICKET)})
        value, url = prefix(1) + avro(TICKET, VALUE), {"registry_url": registry.url}
        assert parser(**url, **login, **trust, **identity).document(value) == EXPECTED
        for lacking in (login | trust, login | identity, trust | identity):
            with pytest.raises(Unavailable):
                parser(**url, **lacking).document(value)


def write_self_signed(key, certificate, *more):
    command = ["openssl", "req", "-x509", "-nodes", "-newkey", "rsa:2048", "-subj", "/CN=registry"]
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*command, *names, *more], check=True, capture_output=True)


def doubling(depth):
    """A schema of `depth` short records, whose one value has 2 ** depth nulls and no bytes."""
    schema = record("R0", a="null")
    for n in range(1, depth):
        schema = record(f"R{n}", a=schema, b=f"acme.R{n - 1}")
    return schema


@pytest.mark.parametrize(
    "schema",
    [
        record("T", a={"type": "array", "items": "null"}),
        record("T", a={"type": "array", "items": record("Empty")}),
        record("T", a={"type": "array", "items": ["int", doubling(8)]}),
        doubling(60),
        {"type": "nonsense"},
    ],
    ids=range(5),
)
def test_an_avro_schema_that_expands_without_bound_is_refused(schema):
    assert refusal(avro_reader, FetchedSchema("AVRO", json.dumps(schema))) == "bad_schema"


def test_many_optional_fields_are_no_expansion():
    item = record("Item", **{f"f{n}": ["null", "string"] for n in range(2000)})
    schema = record("T", items={"type": "array", "items": item})
    assert avro_reader(FetchedSchema("AVRO", json.dumps(schema)))(b"\0") == {"items": []}


def test_a_recursive_value_is_read_unless_it_nests_without_end():
    read = avro_reader(FetchedSchema("AVRO", json.dumps(record("N", next=["null", "acme.N"]))))
    assert read(b"\x02\x00") == {"next": {"next": None}}
    assert refusal(read, b"\x02" * 900_000) == "schema_mismatch"


def test_a_reference_cannot_name_a_file_outside_the_compilers_folder(registry):
    registry.register("r", {"schemaType": "PROTOBUF", "schema": CUSTOMER_PROTO})
    references = [{"name": "../customer.proto", "subject": "r", "version": 1}]
    schema = {"schemaType": "PROTOBUF", "schema": TICKET_PROTO, "references": references}
    with pytest.raises(BadInput, match="no relative path"):
        parser(registry_url=registry.url).document(prefix(registry.register("t", schema)["id"]))


READ_TICKET = avro_reader(FetchedSchema("AVRO", json.dumps(TICKET)))


@given(st.integers(0, 15), st.binary(min_size=1, max_size=10))
def test_damaged_avro_is_read_or_refused(at, damage):
    value = avro(TICKET, VALUE)
    try:
        result = set(READ_TICKET(value[:at] + damage + value[at + 1 :]))
    except BadInput as error:
        result = error.reason
    assert result in (set(VALUE), "schema_mismatch")


def test_a_default_that_does_not_fit_its_type_is_no_fault_of_a_writers_schema(registry):
    fields = [{"name": "body", "type": "string", "default": None}]
    fields += [{"name": "default", "type": ["null", "int"], "default": "x"}]
    id = registry.register("t", {"schema": json.dumps(record("T") | {"fields": fields})})["id"]
    assert parser(registry_url=registry.url).document(prefix(id) + b"\x02x\0").text == "x"


@pytest.mark.parametrize(
    ("kind", "logical", "value", "read_as"),
    [
        ("long", {"logicalType": "timestamp-micros"}, 9223372036825200000, None),
        ("int", {"logicalType": "date"}, -(2**31), None),
        ("long", {"logicalType": "time-micros"}, 86_400_000_000, None),
        ("string", {"logicalType": "uuid"}, "", ""),
        ("int", {"connect.name": "io.debezium.time.Date"}, 1, "1970-01-02"),
    ],
)
def test_an_avro_value_outside_its_logical_type_costs_only_its_field(kind, logical, value, read_as):
    schema = record("T", body="string", other=["null", {"type": kind, **logical}])
    written = avro(record("T", body="string", other=["null", kind]), {"body": "x", "other": value})
    read = avro_reader(FetchedSchema("AVRO", json.dumps(schema)))
    assert read(written) == {"body": "x", "other": read_as}


def test_the_topic_picks_the_context_of_a_schema_and_of_its_references(registry):
    registry.register("other-value", {"schema": '"string"', "id": 1})
    registry.register("customer", {"schema": json.dumps(record("Customer"))})
    registry.register(":.eu:customer", {"schema": json.dumps(CUSTOMER)})
    ticket = record(
        "T", id="long", body=["null", "string"], opened=OPENED, customer="acme.Customer"
    )
    references = [{"name": "acme.Customer", "subject": "customer", "version": 1}]
    schema = {"schema": json.dumps(ticket), "references": references, "id": 1}
    registry.register(":.eu:tickets-value", schema)
    reader = parser(registry_url=registry.url)
    assert reader.document(prefix(1) + b"\x02x", topic="other").text == "x"
    assert reader.document(prefix(1) + avro(TICKET, VALUE), topic="tickets") == EXPECTED


def test_protobuf_with_maps_and_values_that_have_no_json(registry, tmp_path):
    (tmp_path / "desk.proto").write_text("""syntax = "proto3";
        import "google/protobuf/any.proto"; import "google/protobuf/timestamp.proto";
        message Desk {
            map<string, string> tags = 1;
            message Ticket {
                string body = 1; map<string, google.protobuf.Any> more = 2; Due due = 3;
            }
            message Due { google.protobuf.Timestamp at = 4; int32 days = 5; }
        }""")
    protoc = [sys.executable, "-m", "grpc_tools.protoc", "-I.", "--include_imports"]
    subprocess.run([*protoc, "-odesk.desc", "desk.proto"], cwd=tmp_path, check=True)
    files = descriptor_pb2.FileDescriptorSet.FromString((tmp_path / "desk.desc").read_bytes()).file
    value = message_factory.GetMessages(files)["Desk"].Ticket(
        body="x", more={"a": {"type_url": "a/b.C"}}, due={"at": {"seconds": 2**60}, "days": 3}
    )
    text = """syntax = "proto3";
        message Desk { message TagsEntry { option map_entry = true; } }"""
    serialized = b64encode(files[-1].SerializeToString()).decode()
    schema = {"schemaType": "PROTOBUF", "schema": text, "serialized": serialized}
    id, reader = registry.register("t", schema)["id"], parser(registry_url=registry.url)
    for javas_or_pythons in (b"\x04\0\0", b"\x04\0\x02"):
        written = prefix(id) + javas_or_pythons + value.SerializeToString()
        assert reader.read(written, None, ())[1] == {"body": "x", "more": {}, "due": {"days": 3}}


@pytest.mark.parametrize(("mark", "pack"), [(b"\3\0", bytes), (b"\3\5", zlib.compress)])
def test_the_header_of_aws_glue_is_passed_over_or_named(tmp_path, registry, mark, pack):
    header = mark + uuid.UUID(int=2**127).bytes
    (tmp_path / "t.avsc").write_text(json.dumps(TICKET))
    value = header + pack(avro(TICKET, VALUE))
    assert parser(format="avro", schema_file=tmp_path / "t.avsc").document(value) == EXPECTED
    assert parser().document(header + pack(b'{"body": "x"}')).text == "x"
    for reader in (parser(), parser(registry_url=registry.url), parser(format="text")):
        with pytest.raises(BadInput, match=r"AWS Glue.*input.schema_file"):
            reader.document(value)


def test_a_private_authority_is_trusted_also_where_python_is_strict(tmp_path, monkeypatch):
    authority, key, certificate = (tmp_path / name for name in ("ca.pem", "key.pem", "own.pem"))
    write_self_signed(tmp_path / "ca.key", authority)  # It has no key usage.
    write_self_signed(
        key, certificate, "-CA", authority, "-CAkey", tmp_path / "ca.key", "-subj", "/CN=own"
    )
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(certificate, key)
    strict = ssl.create_default_context(cafile=authority)
    strict.verify_flags |= ssl.VERIFY_X509_STRICT
    monkeypatch.setattr(ssl, "create_default_context", lambda cafile: strict)
    with closing(FakeRegistry(tls=tls)) as registry:
        with pytest.raises(OSError, match="CERTIFICATE_VERIFY_FAILED"):
            urlopen(registry.url, context=strict)
        registry.register("t", {"schema": '"string"'})
        assert parser(registry_url=registry.url).document(prefix(1) + b"\x02x").text == "x"
