"""Applications that share a cluster, topics that are made anew, and offsets that Kafka forgets."""

from contextlib import closing

import pytest
from kafka import errors

from streamer.errors import BadSettings, Unavailable
from streamer.log.diagnosis import diagnose
from streamer.log.open import open_log
from streamer.protocol.client import Client
from streamer.protocol.commands import Settle
from streamer.values.document import Document
from streamer.values.label import Label
from tests.fixtures.logs import fresh_settings
from tests.log.reading import changed, numbered, numbers, take, wait_for


def sharing(settings, *roles):
    shared = {role: getattr(settings.topics, role) for role in roles}
    return changed(fresh_settings(settings.brokers), "topics", **shared)


def recreate(admin, topic):
    def created():
        try:
            return admin.create_topics({topic: plan}, wait_for_metadata=True)
        except errors.TopicAlreadyExistsError:
            return None

    plan = {"num_partitions": 2, "replication_factor": 1}
    if topic in admin.list_topics():
        admin.delete_topics([topic])
    wait_for(created)


@pytest.mark.parametrize("role", ["labels", "scores"])
def test_an_application_on_another_feed_may_not_share(kafka_settings, prepared, admin, role):
    prepared(kafka_settings)
    second = sharing(kafka_settings, role)
    with pytest.raises(BadSettings, match=f"{kafka_settings.application_id} .* topics.{role}"):
        prepared(second)
    assert "already uses" in next(f.detail for f in diagnose(second) if not f.ok)
    assert second.state_topic not in admin.list_topics()
    prepared(kafka_settings)
    admin.delete_topics([kafka_settings.models_topic])
    wait_for(lambda: kafka_settings.models_topic not in admin.list_topics())
    prepared(second)


def test_an_application_may_succeed_one_that_has_stopped(kafka_settings, prepared):
    log, topic = prepared(kafka_settings), kafka_settings.topics.documents
    successor = sharing(kafka_settings, "documents", "labels", "scores")
    with closing(log.writer()) as writer, closing(log.subscribe(topic)) as subscription:
        writer.write(numbered(topic, 1))
        take(subscription, 1)
        with pytest.raises(BadSettings, match=r"topics\.scores"):
            prepared(successor)
    prepared(successor)


def test_a_second_application_may_not_share_a_data_directory(embedded_settings, prepared, keep):
    election = keep(prepared(embedded_settings).leader_election())
    assert election.is_leader()
    election.transactional_writer().write([], {("labels", 0): 1})
    with pytest.raises(BadSettings, match="labels of the application streamer"):
        prepared(embedded_settings.model_copy(update={"application_id": "second"}))


@pytest.mark.parametrize("start", ["earliest", "latest"])
def test_scorers_go_on_where_they_were_after_their_offsets_are_gone(
    kafka_settings, client, start, prepared, admin, keep
):
    settings = changed(kafka_settings, "kafka", scorer_client=client, start=start)
    topic, writer = settings.topics.documents, keep(prepared(settings).writer())
    with closing(open_log(settings)) as log, closing(log.subscribe(topic)) as subscription:
        writer.write(numbered(topic, 20))
        take(subscription, 20)
        subscription.publish([])
    writer.write(numbered(topic, 10, first=20))
    admin.delete_groups([f"{settings.application_id}.scorers"])
    log = prepared(settings)
    assert log.committed([topic]) == {}
    assert numbers(take(keep(log.subscribe(topic)), 10)) == list(range(20, 30))


def test_a_reader_notices_that_its_topic_was_made_anew(kafka_settings, prepared, admin, keep):
    log = prepared(changed(kafka_settings, "kafka", refresh_seconds=0.01))
    topic = kafka_settings.topics.labels
    reader, ids = keep(log.reader([topic], {})), log.topic_ids([topic])
    admin.delete_topics([topic])
    wait_for(lambda: topic not in admin.list_topics())
    with pytest.raises(Unavailable, match="has been deleted"):
        log.ends([topic])
    recreate(admin, topic)
    assert log.topic_ids([topic]) != ids
    with pytest.raises(Unavailable, match="made again"):
        reader.poll(1, 0)


def test_a_scorer_misses_nothing_of_a_feed_that_was_made_anew(
    kafka_settings, client, prepared, admin, keep
):
    settings = changed(kafka_settings, "kafka", scorer_client=client, refresh_seconds=0.5)
    log, topic = prepared(settings), settings.topics.documents
    subscription, seen = keep(log.subscribe(topic)), set()
    keep(log.writer()).write(numbered(topic, 20))
    take(subscription, 20)
    subscription.publish([])
    recreate(admin, topic)
    keep(prepared(settings).writer()).write(numbered(topic, 50, first=100))

    def has_read_all():
        log.ends([topic])  # As the monitor does.
        try:
            seen.update(numbers(subscription.poll(100, 0.1)))
        except Unavailable:
            subscription.rewind()
        return seen == set(range(100, 150))

    wait_for(has_read_all)


@pytest.mark.parametrize("is_running", [False, True])
def test_every_label_of_a_topic_that_was_made_anew_is_learned(
    kafka_settings, start_daemon, admin, is_running
):
    def send(client, numbers):
        documents = (Document(str(n), f"gull {n}") for n in numbers)
        client.send_labels([Label(each.id, ("bird",), document=each) for each in documents])

    settings = changed(changed(kafka_settings, "learner", workers=1), "kafka", refresh_seconds=0.2)
    daemon, topic = start_daemon(settings), settings.topics.labels
    send(daemon.client, range(50))
    daemon.client.ask(Settle())
    if is_running:
        standby = start_daemon(settings)
        admin.delete_topics([topic])
        wait_for(lambda: "has been deleted" in (standby.unready() or ""))
    else:
        daemon.stop()
    recreate(admin, topic)
    with closing(open_log(settings)) as log, closing(Client(log, settings)) as client:
        send(client, range(50, 120))
    daemon = standby if is_running else start_daemon(settings)
    wait_for(lambda: daemon.snapshot().profiles["bird"].positives == 120)
    wait_for(lambda: not daemon.unready())
    assert not daemon.wait(0)
