"""What holds of the records of every log, through either client."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from streamer.errors import BadInput, BadSettings
from streamer.log.interface import behind
from streamer.log.open import open_log
from streamer.values.records import Message
from tests.log.reading import TIMEOUT, changed, numbered, numbers, read_all, take, wait_for


@pytest.fixture(
    params=[
        "embedded",
        pytest.param("kafka-python", marks=pytest.mark.kafka),
        pytest.param("confluent-kafka", marks=pytest.mark.kafka),
    ]
)
def log_settings(request):
    if request.param == "embedded":
        return request.getfixturevalue("embedded_settings")
    return changed(request.getfixturevalue("kafka_settings"), "kafka", scorer_client=request.param)


@pytest.fixture
def log(log_settings, prepared):
    return prepared(log_settings)


@pytest.fixture
def writer(log, log_settings, keep):
    return keep(log.scorer_writer() if log_settings.brokers else log.writer())


@pytest.fixture
def topics(log_settings):
    return log_settings.topics


def test_a_record_comes_back_as_it_was_written(log, writer, log_settings):
    topic = log_settings.commands_topic
    messages = [
        Message(topic, b"k", "žluťoučký".encode(), (("näme", b"\x00\xff"), ("näme", b""))),
        Message(topic, None, b"no key"),
        Message(topic, b"", b""),
        Message(topic, b"tombstone", None),
    ]
    writer.write(messages)
    records = read_all(log, topic)
    assert [Message(r.topic, r.key, r.value, tuple(r.headers)) for r in records] == messages
    assert [(r.partition, r.offset) for r in records] == [(0, 0), (0, 1), (0, 2), (0, 3)]
    assert all(10**12 < r.timestamp < 10**13 for r in records)


def test_equal_keys_share_a_partition_and_keep_their_order(log, writer, topics):
    for first in range(0, 3000, 1000):
        run = range(first, first + 1000)
        writer.write([Message(topics.labels, b"%d" % (n % 7), b"%-900d" % n) for n in run])
    records = read_all(log, topics.labels)
    for key in range(7):
        mine = [record for record in records if record.key == b"%d" % key]
        assert len({record.partition for record in mine}) == 1
        assert [int(record.value) for record in mine] == list(range(key, 3000, 7))


def test_preparing_again_keeps_the_records(log, writer, log_settings, topics):
    writer.write(numbered(topics.documents, 5))
    log.prepare(log_settings.all_topics())
    assert numbers(read_all(log, topics.documents)) == list(range(5))


def test_an_empty_topic_is_read_at_once(log, log_settings, keep):
    topics = [log_settings.state_topic, log_settings.topics.documents]
    reader = keep(log.reader(topics, {}))
    assert reader.positions() == log.starts(topics) == log.ends(topics)
    assert reader.poll(10, 0.05) == []


def test_a_reader_goes_on_from_the_positions_of_another(log, writer, topics, keep):
    writer.write(numbered(topics.documents, 700))
    reader = keep(log.reader([topics.documents], {}))
    first = take(reader, 3) + take(reader, 300)
    assert behind(reader.positions(), log.ends([topics.documents])) == 397
    rest = read_all(log, topics.documents, reader.positions())
    assert numbers(first + rest) == list(range(700))


def test_topics_held_back_are_delivered_later(log, writer, topics, keep):
    writer.write(numbered(topics.documents, 20) + numbered(topics.labels, 20, first=20))
    reader = keep(log.reader([topics.documents, topics.labels], {}))
    records = take(reader, 1)
    labels = log.ends([topics.labels])
    while behind(reader.positions(), labels):
        more = reader.poll(5, 0.1, only=[topics.labels])
        assert {record.topic for record in more} <= {topics.labels}
        records += more
    assert reader.poll(5, 0.05, only=[topics.labels]) == reader.poll(5, 0, only=[]) == []
    assert numbers(records + take(reader, 40 - len(records))) == list(range(40))


def test_a_busy_topic_does_not_starve_another(log, writer, log_settings, topics, keep):
    writer.write(numbered(topics.documents, 5000) + numbered(log_settings.commands_topic, 1))
    reader = keep(log.reader([topics.documents, log_settings.commands_topic], {}))
    seen = {record.topic for _ in range(20) for record in take(reader, 10)}
    assert seen == {topics.documents, log_settings.commands_topic}


def test_a_waiting_reader_wakes_for_a_write_through_another_log(log, log_settings, topics, keep):
    reader = keep(log.reader([topics.scores], {}))
    writer = keep(keep(open_log(log_settings)).writer())
    late = threading.Timer(0.2, writer.write, [numbered(topics.scores, 1)])
    late.start()
    assert numbers(reader.poll(10, 10 * TIMEOUT)) == [0]
    late.join()


def test_polls_that_never_wait_still_make_progress(log, writer, topics, keep):
    reader = keep(log.reader([topics.scores], {}))
    writer.write(numbered(topics.scores, 1))
    assert numbers(wait_for(lambda: reader.poll(10, 0))) == [0]


def test_threads_share_a_writer(log, writer, topics):
    batches = [numbered(topics.scores, 50, first) for first in range(0, 1000, 50)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(writer.write, batches))
    assert numbers(read_all(log, topics.scores)) == list(range(1000))


def test_the_record_limit_is_exact(log, writer, topics):
    limit = log.record_limit(topics.scores)
    assert limit > 1_010_000
    largest = Message(topics.scores, b"key", bytes(limit - 5), [("h", b"v")])
    with pytest.raises(BadInput, match=f"over the {limit:,}"):
        writer.write([*numbered(topics.scores, 1), largest._replace(key=b"keys")])
    writer.write([largest._replace(value=b"small"), largest, largest])
    sizes = [len(record.value) for record in read_all(log, topics.scores)]
    assert sizes == [5, limit - 5, limit - 5]


def test_a_write_to_an_unknown_topic_names_it(writer):
    with pytest.raises(BadSettings, match="No such topic: nowhere"):
        writer.write(numbered("nowhere", 1))


def test_only_what_was_not_committed_is_delivered_again(log, writer, topics, keep):
    writer.write(numbered(topics.documents, 100))
    first = keep(log.subscribe(topics.documents))
    done = take(first, 40)
    first.publish([])
    take(first, 30)
    first.close()
    second = keep(log.subscribe(topics.documents))
    assert numbers(done + take(second, 60)) == list(range(100))
    assert second.poll(10, 0.1) == []
    assert second.positions() == log.ends([topics.documents])
    assert log.expired() == {}


def test_publishing_writes_the_messages_and_commits_what_was_polled(log, writer, topics, keep):
    writer.write(numbered(topics.documents, 10))
    first = keep(log.subscribe(topics.documents))
    done = take(first, 4)
    first.publish([Message(topics.scores, record.key, record.value) for record in done])
    first.close()
    rest = take(keep(log.subscribe(topics.documents)), 6)
    assert numbers(read_all(log, topics.scores) + rest) == list(range(10))


def test_a_reader_seeks_by_time(log, writer, topics):
    feed = [topics.documents]
    assert log.offsets_at(feed, 0) == log.ends(feed)
    writer.write(numbered(topics.documents, 10))
    later = 1 + max(record.timestamp for record in read_all(log, topics.documents))
    assert log.offsets_at(feed, later) == log.ends(feed)
    wait_for(lambda: 1000 * time.time() > later)
    writer.write(numbered(topics.documents, 10, first=10))
    assert numbers(read_all(log, *feed, log.offsets_at(feed, later))) == list(range(10, 20))
    assert log.offsets_at(feed, -1) == log.offsets_at(feed, 0) == log.starts(feed)


def test_a_rewind_delivers_again_what_was_not_published(log, writer, topics, keep):
    feeds = [topics.documents, topics.labels]
    writer.write(numbered(topics.documents, 10) + numbered(topics.labels, 10, first=10))
    subscription = keep(log.subscribe(*feeds))
    assert log.committed(feeds) == {}
    done = take(subscription, 4)
    subscription.publish([])
    wait_for(lambda: sum(log.committed(feeds).values()) == 4)
    take(subscription, 9)
    subscription.rewind()
    assert numbers(done + take(subscription, 16)) == list(range(20))


def test_records_are_read_at_any_offset(log, writer, log_settings):
    place = (topic := log_settings.commands_topic, 0)
    writer.write(numbered(topic, 300, size=1000))
    for offset in (250, 3, 4, 299):
        assert numbers(log.read_at(place, offset, 1)) == [offset]
    assert numbers(log.read_at(place, 297, 10)) == [297, 298, 299]
    outside = [(place, 300), (place, 10**15), (place, -1), ((topic, 7), 0)]
    assert [log.read_at(*where, 1) for where in outside] == [[]] * 4
    writer.write(numbered(topic, 1, first=300))
    assert numbers(log.read_at(place, 300, 1)) == [300]


def test_erased_records_reach_no_reader_or_subscription_of_any_process(
    log_settings, prepared, keep
):
    log, topic = prepared(log_settings), log_settings.topics.documents
    keep(log.writer()).write([*numbered(topic, 600), Message(topic, b"tombstone", None)])
    erased = [r for r in read_all(log, topic) if r.value and int(r.value) % 300 > 1]
    other, before = keep(open_log(log_settings)), log.erasures()
    log.erase([record[:3] for record in erased])
    assert other.erasures() > before
    for records in (read_all(other, topic), take(keep(other.subscribe(topic)), 5)):
        assert {record.key for record in records} == {b"0", b"1", b"300", b"301", b"tombstone"}
    found = other.read_at(erased[0][:2], erased[0].offset, 1)
    assert erased[0].offset not in [record.offset for record in found]
