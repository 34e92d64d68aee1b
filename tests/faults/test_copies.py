"""The state gets three copies on three brokers, however many were up at the first start."""

from contextlib import closing

import pytest

from streamer.log.diagnosis import diagnose
from streamer.log.kafka.cluster import Cluster
from streamer.log.open import open_log
from tests.fixtures.logs import fresh_settings
from tests.log.reading import changed, wait_for
from tools.rigs import cluster as rigs
from tools.rigs.kafka import NoKafka

pytestmark = [pytest.mark.kafka, pytest.mark.long]


@pytest.fixture(scope="module")
def cluster():
    try:
        cluster = rigs.Cluster({"min.insync.replicas": 1})
    except NoKafka as error:
        pytest.skip(str(error))
    with cluster:
        yield cluster


def prepare(settings):
    with closing(open_log(settings)) as log:
        log.prepare(settings.all_topics())


def copies(settings):
    """Of the state, and how many of them a write needs."""
    topic = settings.state_topic
    with closing(Cluster(settings)) as cluster:
        nodes = cluster.describe([topic])[topic]["partitions"][0]["replica_nodes"]
        return len(nodes), cluster.configuration(topic)["min.insync.replicas"]


def test_state_with_too_few_copies_gets_more(cluster):
    settings = fresh_settings(cluster.address)
    prepare(changed(settings, "kafka", replication_factor=2))
    assert "has 2 of 3 copies" in next(f.detail for f in diagnose(settings) if not f.ok)
    prepare(settings)
    wait_for(lambda: copies(settings) == (3, "2"))


def test_a_broker_that_is_down_at_the_first_start_still_gets_a_copy(cluster):
    settings = fresh_settings(cluster.address)
    prepare(fresh_settings(cluster.address))  # The cluster has been in use.
    cluster.brokers[3].stop()
    try:
        prepare(settings)
        assert copies(settings) == (3, "2")
    finally:
        cluster.start_in_background(3)
        cluster.wait_in_sync()
