import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.errors import BadState
from streamer.protocol.requests import join, read_part, split
from streamer.protocol.table import Table
from streamer.values.records import Record

LIMIT = 200


def as_records(messages):
    return [Record(m.topic, 0, n, 0, m.key, m.value) for n, m in enumerate(messages)]


def compacted(records):
    last = {record.key: record for record in records}
    return [r for r in records if last[r.key] is r and r.value is not None]


def read_all(records):
    table = Table("state")
    rows = {row.name: row.value for row in map(table.read, records) if row}
    table.check_whole()
    return {name: value for name, value in rows.items() if value is not None}


def written(*values):
    table, messages = Table("state"), []
    for value in values:
        table.put("thing", "a", value)
        messages += table.drain(LIMIT)
    return as_records(messages)


@given(st.lists(st.tuples(st.sampled_from("ab"), st.none() | st.integers(0, 400)), max_size=8))
def test_values_of_any_size_survive_compaction_and_restarts(changes):
    messages, expected = [], {}
    for name, size in changes:
        table = Table("state")
        for record in as_records(messages):
            table.read(record)
        if size is None:
            table.delete("thing", name)
            expected.pop(name, None)
        else:
            expected[name] = "é" * size
            table.put("thing", name, expected[name])
        messages += table.drain(LIMIT)
    records = as_records(messages)
    assert all(message.size() <= LIMIT for message in messages)
    assert read_all(records) == read_all(compacted(records)) == expected
    assert {orjson.loads(record.key)[1] for record in compacted(records)} == set(expected)


def test_an_old_head_whose_pieces_were_compacted_away_is_passed_over():
    old = written("x" * 500)
    both = written("x" * 500, "y" * 500)
    assert read_all(both[len(old) - 1 :]) == {"a": "y" * 500}


def test_a_missing_piece_is_damage():
    with pytest.raises(BadState, match="pieces of a stored thing are missing"):
        read_all(written("x" * 500)[1:])


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (b'{"format":4,"value":1}', "newer_state"),
        (b'{"format":1}', "damaged_state"),
        (b"[]", "damaged_state"),
        (b'{"format":1,"val', "damaged_state"),
    ],
)
def test_a_record_that_this_version_cannot_read_stops_the_reader(value, reason):
    with pytest.raises(BadState) as error:
        read_all([Record("state", 0, 7, 0, b'["thing","a"]', value)])
    assert error.value.reason == reason


@given(st.text(max_size=600))
def test_a_command_of_any_text_is_split_to_fit_and_joined_again(text):
    json = orjson.dumps({"text": text}).decode()
    messages = split("commands", "request", json, 1000)
    parts = [read_part(record) for record in as_records(messages)]
    assert all(message.size() <= 1000 for message in messages)
    assert join(parts[::-1]) == json
    assert join(parts[1:]) is None
