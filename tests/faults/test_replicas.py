import time

import pytest
from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient, NewTopic

from streamer.protocol.commands import Settle
from tools.faults.crash_points import program
from tools.faults.external import read_all

ALWAYS_WRITTEN = (b'["position"', b'["progress"', b'["command"')


@pytest.mark.long
@pytest.mark.parametrize("step", ["before-examples", "mid-restore"])
def test_a_learner_that_wakes_after_its_successor_stands_by(kafka_settings, open_scenario, step):
    """The first wakes with a transaction in hand, the second with half of an older state."""
    scenario = open_scenario(kafka_settings)
    replicas, feed = scenario.replicas, scenario.workload.feed
    paused = replicas.add(program(step, "pause"))
    if step == "before-examples":
        paused.wait_ready()
        scenario.create_profiles()
        scenario.send(feed[: len(feed) // 2])
    paused.until(lambda: paused.is_paused)
    replicas.members.remove(paused)
    successor = replicas.add().wait_ready()
    if step == "mid-restore":
        scenario.create_profiles()
        scenario.send(feed[: len(feed) // 2])
    scenario.send(feed[len(feed) // 2 :])
    scenario.retract()
    scenario.ask(Settle())

    paused.resume()
    replicas.members.append(paused)
    paused.until(lambda: "The learner stands by" in paused.output)
    assert scenario.finish().violations == {}
    assert successor.is_ready


def test_a_new_replica_scores_nothing_until_it_has_the_profiles(kafka_settings, open_scenario):
    settings = kafka_settings
    scenario = open_scenario(settings, role="learner")
    learner = scenario.replicas.add().wait_ready()
    # Nobody can read the profiles past a transaction that is still open in their topic.
    blocker = Producer(
        {
            "bootstrap.servers": settings.brokers,
            "transactional.id": settings.models_topic,
            "transaction.timeout.ms": 600_000,
        }
    )
    blocker.init_transactions()
    blocker.begin_transaction()
    blocker.produce(settings.models_topic, b"never", b"committed")
    blocker.flush()
    scenario.replicas.members.remove(learner)
    scenario.create_profiles()
    scenario.send(scenario.workload.feed)

    scenario.replicas.settings = settings.model_copy(update={"role": "scorer"})
    scorer = scenario.replicas.add()
    scorer.until(lambda: scorer.metric("streamer_log_reachable"))
    for _ in range(30):
        assert not scorer.is_ready
        assert not scorer.metric("streamer_documents_total")
        time.sleep(0.1)
    assert scorer.request("/healthz")[0] == 200
    assert scorer.request("/v1/score", b'{"text": "RWY"}')[0] == 503

    blocker.abort_transaction()
    scenario.replicas.members.append(learner)
    assert scenario.finish().violations == {}


def test_a_successor_restores_from_topics_that_were_really_compacted(kafka_settings, open_scenario):
    """Their records are so small that profiles are stored in pieces."""
    settings = kafka_settings
    names = [settings.state_topic, settings.models_topic]
    eager = {
        "cleanup.policy": "compact",
        "segment.ms": "200",
        "delete.retention.ms": "200",
        "min.cleanable.dirty.ratio": "0",
        "max.message.bytes": "1500",
    }
    admin = AdminClient({"bootstrap.servers": settings.brokers})
    for creation in admin.create_topics([NewTopic(n, 1, 1, config=eager) for n in names]).values():
        creation.result()
    scenario = open_scenario(settings)
    first, feed = scenario.replicas.add().wait_ready(), scenario.workload.feed
    scenario.create_profiles()
    scenario.send(feed[: len(feed) // 2])
    scenario.ask(Settle())

    def only_last_values_remain(topic):
        kept = [r for r in read_all(scenario.client, topic) if not r.key.startswith(ALWAYS_WRITTEN)]
        return len({r.key for r in kept}) == len(kept) and all(r.value for r in kept)

    def compacted():
        scenario.ask(Settle())  # Only a write closes a segment.
        return all(map(only_last_values_remain, names))

    scenario.replicas.until(compacted, "compaction")
    assert any(r.key.endswith(b",1]") for r in read_all(scenario.client, settings.models_topic))
    before = first.profiles()
    scenario.replicas.stop(first)
    assert scenario.replicas.add().wait_ready().profiles() == before
    scenario.send(feed[len(feed) // 2 :])
    assert scenario.finish().violations == {}
