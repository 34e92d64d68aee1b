"""What the embedded log removes, and what it never does."""

import pytest

from streamer.errors import Unavailable
from streamer.log.embedded.log import EmbeddedLog
from streamer.values.records import Message
from tests.log.reading import changed, numbered, numbers, read_all, take

DAY = 86_400


class Clock:
    now = 1_800_000_000.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def settings(embedded_settings):
    return changed(embedded_settings, "embedded", retention_bytes=1_000_000, retention_seconds=DAY)


@pytest.fixture
def log(settings, clock, keep):
    return keep(EmbeddedLog(settings, clock))


@pytest.fixture
def learner_writer(log, keep):
    election = keep(log.leader_election())
    assert election.is_leader()
    return election.transactional_writer()


def test_the_file_stays_within_the_bound_however_much_passes(log, settings, keep):
    writer, subscription = log.writer(), keep(log.subscribe("documents"))
    for first in range(0, 20_000, 200):
        writer.write(numbered("documents", 200, first, size=1000))
        assert numbers(take(subscription, 200)) == list(range(first, first + 200))
        writer.write(numbered("scores", 200, first, size=1000))
        subscription.publish([])
    kept = numbers(read_all(log, "scores"))
    assert kept == list(range(20_000 - len(kept), 20_000))
    assert 800 < len(kept) <= 1000
    log.close()
    assert sum(path.stat().st_size for path in settings.data_dir.iterdir()) < 2_400_000


def test_documents_that_are_not_scored_refuse_more_instead_of_going(log, learner_writer, keep):
    writer = log.writer()
    writer.write(numbered("documents", 900, size=1000))
    learner_writer.write([], {("documents", 0): 900})
    subscription = keep(log.subscribe("documents"))
    take(subscription, 500)
    with pytest.raises(Unavailable, match=r"documents is full.*retention_bytes"):
        writer.write(numbered("scores", 1) + numbered("documents", 300, 900, size=1000))
    assert numbers(read_all(log, "documents")) == list(range(900))
    assert read_all(log, "scores") == []
    subscription.publish([])
    writer.write(numbered("documents", 300, 900, size=1000))
    assert numbers(take(subscription, 700)) == list(range(500, 1200))


@pytest.mark.parametrize("topic", ["labels", "streamer.commands"])
def test_the_learners_inputs_go_only_once_it_has_consumed_them(log, learner_writer, topic):
    writer = log.writer()
    writer.write(numbered(topic, 900, size=1000))
    with pytest.raises(Unavailable, match="is full"):
        writer.write(numbered(topic, 300, 900, size=1000))
    learner_writer.write([], {(topic, 0): 500})
    writer.write(numbered(topic, 300, 900, size=1000))
    assert 0 < log.starts([topic])[topic, 0] <= 500


def test_age_removes_outputs_and_consumed_inputs_while_nothing_is_written(log, clock, keep):
    writer, subscription = log.writer(), keep(log.subscribe("documents"))
    topics = ["documents", "labels", "scores", "streamer.state"]
    for first in (0, 5):
        writer.write([message for topic in topics for message in numbered(topic, 5, first)])
    take(subscription, 7)
    subscription.publish([])
    clock.now += DAY - 10
    subscription.poll(1, 0)
    assert set(log.starts(topics).values()) == {0}
    clock.now += 20
    subscription.poll(1, 0)
    assert [len(read_all(log, topic)) for topic in topics] == [5, 10, 0, 10]
    assert set(log.ends(topics).values()) == {10}


def test_a_reader_that_falls_behind_is_warned_and_goes_on(log, caplog):
    reader = log.reader(["scores"], {})
    for first in range(0, 3000, 500):
        log.writer().write(numbered("scores", 500, first, size=1000))
    assert reader.poll(1, 0)[0].offset == log.starts(["scores"])["scores", 0] > 0
    assert "Offset 0 of scores partition 0 has expired" in caplog.text


def test_state_keeps_the_last_value_of_each_key_for_ever(log, learner_writer, settings, clock):
    topic = settings.state_topic

    def state_after(seconds):
        clock.now += seconds
        learner_writer.write([], {})
        return [(record.key, record.value) for record in read_all(log, topic)]

    history = [(b"a", b"1"), (b"b", b"1"), (b"c", bytes(2_000_000)), (b"a", b"2"), (b"b", None)]
    learner_writer.write([Message(topic, *entry) for entry in history], {})
    assert state_after(10) == history
    assert state_after(30) == history[2:]
    assert state_after(1000 * DAY) == history[2:4]
    log.prepare(settings.all_topics())


def test_compaction_catches_up_with_a_long_history(log, learner_writer, settings, clock):
    topic = settings.state_topic
    learner_writer.write([Message(topic, b"%d" % (n % 10), b"%d" % n) for n in range(12_000)], {})
    clock.now += 60
    for _ in range(3):
        learner_writer.write([], {})
    assert numbers(read_all(log, topic)) == list(range(11_990, 12_000))


def test_a_command_with_no_settings_keeps_the_daemons_retention(embedded_settings, clock, keep):
    longer = changed(embedded_settings, "embedded", retention_seconds=30 * DAY)
    daemon = keep(EmbeddedLog(longer, clock))
    keep(daemon.subscribe("documents"))
    daemon.writer().write(numbered("scores", 3))
    command = keep(EmbeddedLog(embedded_settings, clock))
    for days, kept in (20, [0, 1, 2]), (11, []):
        clock.now += days * DAY
        command.writer().write(numbered("documents", 1))
        assert numbers(read_all(command, "scores")) == kept
