import pytest

from tools.faults.runs import disturbed, undisturbed
from tools.faults.strikes import SHORT, kill_learner, kill_worker
from tools.faults.trial import kafka_settings
from tools.faults.workload import generate
from tools.kafka import Broker, NoKafka

pytestmark = pytest.mark.timeout(900)


@pytest.fixture(scope="module")
def workload():
    return generate(seed=1, documents=6000, labels=600)


@pytest.fixture(scope="module")
def calm(workload, tmp_path_factory):
    return undisturbed(tmp_path_factory.mktemp("calm"), workload)


@pytest.fixture
def own_broker():
    try:
        broker = Broker()
    except NoKafka as error:
        pytest.skip(str(error))
    with broker:
        yield broker


def test_an_undisturbed_daemon_learns_what_the_labels_say_and_repeats_nothing(calm):
    assert calm.breaches == {}
    assert calm.number("Repeated scores") == 0
    assert calm.number("Examples") > 200
    assert calm.number("Rules after a rebuild") > 40


@pytest.mark.kafka
def test_three_replicas_on_two_partitions_lose_nothing_under_faults(
    own_broker, workload, calm, tmp_path
):
    settings = kafka_settings(own_broker.address, partitions=2)
    rough = disturbed(settings, tmp_path, workload, SHORT, seed=1, broker=own_broker)
    assert rough.beside(calm).breaches == {}


def test_the_embedded_log_loses_nothing_when_killed_at_seeded_moments(
    embedded_settings, workload, calm, tmp_path
):
    strikes = [*[kill_learner] * 4, kill_worker]
    rough = disturbed(embedded_settings, tmp_path, workload, strikes, seed=1)
    assert rough.beside(calm).breaches == {}
