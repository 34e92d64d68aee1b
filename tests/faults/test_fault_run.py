import os
from contextlib import closing

import pytest

from streamer.log.kafka import cluster as kafka
from streamer.log.open import open_log
from streamer.protocol.commands import LookUp, Settle
from streamer.protocol.table import Table
from streamer.runtime.learner.restore import read_rows
from tools.faults.crashes import with_crashes
from tools.faults.injection import SHORT
from tools.faults.runs import with_faults, without_faults
from tools.faults.scenario import kafka_settings
from tools.faults.workload import generate
from tools.rigs.cluster import Cluster
from tools.rigs.kafka import NoKafka

pytestmark = pytest.mark.timeout(900)

MARKER_BYTES = 78


@pytest.fixture(scope="module")
def workload():
    return generate(seed=1, documents=6000, labels=600)


@pytest.fixture(scope="module")
def baseline(workload, tmp_path_factory):
    return without_faults(tmp_path_factory.mktemp("baseline"), workload)


def test_a_daemon_without_faults_learns_what_the_labels_say_and_repeats_nothing(baseline):
    assert baseline.violations == {}
    assert baseline.number("Repeated scores") == 0
    assert baseline.number("Examples") > 200
    assert baseline.number("Rules after a rebuild") > 40


@pytest.mark.kafka
def test_three_replicas_on_three_brokers_lose_and_repeat_nothing_under_faults(
    workload, baseline, tmp_path
):
    try:
        cluster = Cluster()
    except NoKafka as error:
        pytest.skip(str(error))
    with cluster:
        settings = kafka_settings(cluster.address, partitions=2, exactly_once=True)
        clients = ["kafka-python", "confluent-kafka"]
        faulty = with_faults(settings, tmp_path, workload, SHORT, 1, cluster, clients)
    assert faulty.compared_with(baseline).exactly_once().violations == {}
    assert faulty.number("Versions learned with the teacher") > 0
    assert faulty.number("Abbreviations learned from the feed") > 0


def test_the_embedded_log_loses_and_repeats_nothing_when_killed_in_its_writes(
    workload, baseline, tmp_path
):
    faulty = with_crashes(tmp_path, workload, crashes=12, seed=1)
    assert faulty.compared_with(baseline).exactly_once().violations == {}


@pytest.mark.kafka
def test_a_commit_whose_marker_the_broker_skipped_is_completed(secured, open_scenario):
    """A broker that shuts down sometimes does. Here the marker is cut from its file instead."""
    settings = kafka_settings(secured.address, partitions=1)
    scenario = open_scenario(settings)
    first = scenario.replicas.add().wait_ready()
    scenario.send(scenario.workload.first_labels)
    scenario.ask(Settle())
    scenario.replicas.stop(first)
    with closing(open_log(settings)) as log:
        assert list(read_rows(log, Table(settings.state_topic), lambda: None))
    secured.kill()
    (segment,) = secured.directory.glob(f"data/{settings.state_topic}-0/*.log")
    os.truncate(segment, segment.stat().st_size - MARKER_BYTES)
    secured.start()
    with closing(kafka.Cluster(settings)) as cluster:
        assert cluster.open_transactions() == [(settings.state_topic, 0)]
    assert len(scenario.replicas.add().wait_ready().profiles()) == 8
    assert scenario.ask(LookUp(ids=["opening-0"]))["answers"]["opening-0"]["yes"] == ["topic-0"]
