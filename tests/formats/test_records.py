from dataclasses import replace

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.errors import BadInput
from streamer.formats.records.change_events import Deleted
from streamer.formats.records.parser import RecordParser, content_id
from streamer.formats.records.reasons import REASONS
from streamer.formats.records.writing import document_message, label_message
from streamer.settings.input import InputSettings
from streamer.values.document import Document
from streamer.values.label import Label

REGISTRY = b"\0\0\0\0\x07"
NESTED = {"id_field": "ticket.id", "text_field": "ticket.body", "title_field": "ticket.subject"}


def parser(**settings):
    return RecordParser(InputSettings(**settings))


def refusal(read, value):
    with pytest.raises(BadInput) as caught:
        read(value if isinstance(value, bytes) else orjson.dumps(value))
    return caught.value


@pytest.mark.parametrize(
    ("value", "document"),
    [
        (b'{"id": "a", "title": "T", "text": "x", "more": [1]}', Document("a", "x", "T")),
        (b'{"id": 17, "text": ""}', Document("17", "")),
        (b'{"id": 0, "title": "T", "text": null}', Document("0", "", "T")),
        (b'\xef\xbb\xbf{"id": "a", "text": "x"}', Document("a", "x")),
        (REGISTRY + b'{"id": "a", "text": "x"}', Document("a", "x")),
    ],
)
def test_documents_are_read(value, document):
    assert parser().document(value) == document


def test_a_document_and_its_label_get_the_same_hash_as_id():
    document = parser().document(b'{"title": "T", "text": "x"}', b"customer-1")
    label = parser().label(b'{"title": "T", "text": "x", "labels": []}')
    assert label.document == document
    # Spelled out, since stored examples go by it.
    assert label.id == document.id == "fcf25b132af50a06daa00235a8a4689b"
    assert content_id("bc", "a") != content_id("c", "ab")


def test_the_key_is_the_id_only_by_setting_and_where_there_is_none():
    keyed = parser(id_from_key=True)
    assert keyed.document(b'{"text": "x"}', b"k").id == "k"
    assert keyed.document(b'{"id": "a", "text": "x"}', b"k").id == "a"
    assert keyed.document(b'{"text": "x"}').id == content_id("x")
    assert refusal(lambda value: keyed.document(value, b"\xff"), {"text": "x"}).reason == "bad_id"


def test_nested_names_are_mapped_and_a_rename_upstream_shows():
    mapped = parser(**NESTED)
    record = {"id": "event-9", "ticket": {"id": 5, "subject": "T", "body": "x"}}
    assert mapped.document(orjson.dumps(record)) == Document("5", "x", "T")
    assert mapped.label(b'{"id": 5, "labels": ["a"]}') == Label("5", ("a",))
    error = refusal(mapped.document, {"ticket": {"id": 5, "description": "x"}})
    assert error.reason == "missing_text"
    assert "ticket.body" in error.detail


def test_a_plain_text_topic_takes_json_as_text():
    document = parser(format="text", id_from_key=True).document(b'{"a": 1}', b"k")
    assert document == Document("k", '{"a": 1}')


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (b"", "not_json"),
        (b'{"text": secret}', "not_json"),
        (b'{"text": "secret \\ud800"}', "not_json"),
        (b'{"text": "secret \xe9"}', "not_utf8"),
        (b'["secret"]', "not_an_object"),
        (REGISTRY + b"\x0csecret", "avro_or_protobuf"),
        (REGISTRY + b"\x00\x0a\x06secret", "avro_or_protobuf"),
        (b"Obj\x01secret", "avro_or_protobuf"),
        (REGISTRY + b'{"text": secret', "not_json"),
        (b'{"body": "secret"}', "missing_text"),
        (b'{"text": ["secret"]}', "bad_text"),
        (b'{"id": true, "text": "secret"}', "bad_id"),
        (b'{"id": 123456789012345678901234567890, "text": "secret"}', "bad_id"),
        pytest.param({"id": "secret" * 200, "text": ""}, "bad_id", id="long id"),
        pytest.param({"text": "secret" * 200_000}, "too_large", id="large"),
        pytest.param(b'{"text": "", "a": ' + b"[" * 64 + b"]" * 64 + b"}", "too_deep", id="deep"),
        pytest.param(b"[" * 100_000, "too_deep", id="deeper than the decoder goes"),
    ],
)
def test_a_bad_document_gets_its_reason_and_is_not_quoted(value, reason):
    error = refusal(parser().document, value)
    assert error.reason == reason
    assert "secret" not in error.detail


def test_a_record_exactly_at_the_limits_is_read():
    value = b'{"text": "x", "a": ' + b"[" * 63 + b"]" * 63 + b"}"
    assert parser(max_record_bytes=len(value)).document(value).text == "x"


@pytest.mark.parametrize(
    ("fields", "label"),
    [
        ({"labels": ["b", "a", "b"]}, Label("r", ("b", "a"))),
        ({"labels": []}, Label("r", ())),
        ({"labels": None}, Label("r")),
        ({"profile": "a", "match": False}, Label("r", None, "a", False)),
        ({"profile": "a", "match": None}, Label("r", None, "a")),
        ({"labels": None, "profile": "a", "match": True}, Label("r", None, "a", True)),
        ({"labels": [], "by": "ann"}, Label("r", (), by="ann")),
        ({"labels": [], "at": "1970-01-01t01:00:01.5+01:00"}, Label("r", (), at=1_500_000)),
        ({"labels": [], "at": "1970-01-01 01:00:02+0100"}, Label("r", (), at=2_000_000)),
        ({"labels": [], "at": "1970-01-01T00:00:60z"}, Label("r", (), at=59_000_000)),
    ],
)
def test_labels_are_read(fields, label):
    assert parser().label(orjson.dumps({"id": "r", **fields})) == label


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({}, "missing_answer"),
        ({"profile": "a"}, "missing_answer"),
        ({"labels": None, "match": True}, "missing_answer"),
        ({"labels": "a"}, "bad_answer"),
        ({"profile": "a", "match": "yes"}, "bad_answer"),
        ({"labels": ["a"], "profile": "a", "match": True}, "bad_answer"),
        ({"labels": [""]}, "bad_name"),
        ({"labels": [["a"]]}, "bad_name"),
        ({"labels": [], "by": "x" * 2000}, "bad_name"),
        ({"labels": [], "id": None}, "missing_id"),
        ({"labels": [], "at": "2024-01-01T00:00:00"}, "bad_time"),
        ({"labels": [], "at": "2024-02-30T00:00:00Z"}, "bad_time"),
        ({"labels": [], "at": "0001-01-01T00:00:00+05:00"}, "bad_time"),
        ({"labels": [], "at": 1700000000}, "bad_time"),
    ],
)
def test_a_bad_label_gets_its_reason(fields, reason):
    assert refusal(parser().label, {"id": "r", **fields}).reason == reason


def test_what_fitted_when_submitted_still_fits_as_our_own_message():
    value = b'{"title":"x","labels":[],"at":"2024-01-01 00:00:00.1Z"}'
    strict = parser(max_record_bytes=len(value))
    label = replace(strict.label(value), by="\0" * 1024)
    message = label_message("t", label)
    assert strict.label(message.value, message.headers) == label
    message = document_message("t", strict.document(b'{"text":"%s"}' % (b"x" * (len(value) - 11))))
    assert strict.document(message.value, None, message.headers).id == message.key.decode()


names = st.text(min_size=1, max_size=10)
documents = st.builds(Document, names, st.text(), st.text())
any_settings = st.sampled_from([{}, NESTED, {"format": "text"}, {"text_field": "title"}])


@given(documents, any_settings)
def test_our_own_documents_read_back_under_any_mapping(document, settings):
    message = document_message("t", document)
    assert parser(**settings).document(message.value, message.key, message.headers) == document


@given(
    documents,
    st.booleans(),
    st.tuples(st.none() | st.lists(names, unique=True).map(tuple), st.none(), st.none())
    | st.tuples(st.none(), names, st.none() | st.booleans()),
    st.none() | names,
    st.none() | st.integers(-(10**16), 10**17),
    any_settings,
)
def test_our_own_labels_read_back_under_any_mapping(document, carried, answer, by, at, settings):
    label = Label(document.id, *answer, document if carried else None, by, at)
    message = label_message("t", label, "batch")
    assert parser(**settings).label(message.value, message.headers) == label


keys = st.sampled_from(["id", "text", "title", "labels", "profile", "match", "by", "at", "ticket"])
json_values = st.recursive(
    st.none() | st.booleans() | st.integers(-5, 5) | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=4,
)


@given(
    st.sampled_from([b"", b"", REGISTRY]),
    st.binary() | st.dictionaries(keys, json_values).map(orjson.dumps),
    any_settings,
)
def test_any_bytes_are_read_or_refused_for_a_listed_reason(prefix, value, settings):
    reasons = set()
    for read in (parser(**settings).document, parser(**settings).label):
        try:
            assert isinstance(read(prefix + value).id, str)
        except BadInput as error:
            reasons.add(error.reason)
    assert reasons <= set(REASONS)


def test_a_column_that_debezium_left_out_is_never_scored_or_learned():
    missing = "__debezium_unavailable_value"
    settings = InputSettings(text_field=["after.body", "after.notes"], fields=["after.plan"])
    parser = RecordParser(settings)
    for row in ({"body": missing}, {"body": "x", "notes": missing}):
        with pytest.raises(Deleted):
            parser.document(orjson.dumps({"op": "u", "after": row}))
        label = parser.label(orjson.dumps({"id": 1, "after": row, "labels": ["a"]}))
        assert label == Label("1", ("a",))
    mention = {"id": 1, "after": {"body": f"We get {missing}", "plan": missing}}
    assert parser.document(orjson.dumps(mention)) == Document("1", f"We get {missing}")


def test_a_date_in_days_is_a_time():
    parser = RecordParser(InputSettings(time_field="day"))
    assert parser.document(b'{"text": "x", "day": 19860}').attributes()["time"][:10] == "2024-05-17"
    for other in (b"2024", b"45429", b'"19860"'):
        with pytest.raises(BadInput, match="time"):
            parser.document(b'{"text": "x", "day": %s}' % other)


@pytest.mark.parametrize("empty", [{"text": ""}, {"text": " ", "title": "", "fields": {}}])
def test_an_empty_text_beside_an_id_is_no_text(empty):
    label = RecordParser(InputSettings()).label(orjson.dumps({"id": 1, "labels": ["a"], **empty}))
    assert label == Label("1", ("a",))
