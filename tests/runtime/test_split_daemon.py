"""`streamer run` scores in a second process, and still looks like one daemon."""

import json

import psutil
import pytest

from streamer.web.roles import ROUTE_ROLES
from tests.log.reading import changed
from tools.rigs.kafka import free_port
from tools.rigs.proxy import Proxy
from tools.rigs.replica import Replica


def has_ended(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


def send(replica, count):
    for n in range(count):
        assert (
            replica.request("/v1/documents", json.dumps({"text": f"gull {n}"}).encode())[0] == 202
        )


def test_one_set_of_probes_and_metrics_covers_both(embedded_settings, tmp_path):
    settings = changed(embedded_settings, "scorer", stall_seconds=8)
    with Replica(settings, tmp_path / "first") as replica:
        send(replica, 3)
        replica.until(lambda: replica.metric("streamer_documents_total") == 3)
        assert replica.metric("streamer_learner_active") == 1
        assert replica.metric("streamer_log_reachable") == 1
        series = [line.rpartition(b" ")[0] for line in replica.request("/metrics")[1].splitlines()]
        samples = [name for name in series if not name.startswith(b"#")]
        assert len(samples) == len(set(samples))

        second = Replica(settings, tmp_path / "second").start()
        assert (second.wait(), "already uses the data directory" in second.output) == (1, True)

        scorer = replica.scorer()

        def health_with_a_stopped_scorer():
            scorer.suspend()  # Each time, so that a stray SIGCONT cannot undo it.
            return replica.request("/healthz", seconds=10)[1]

        replica.until(lambda: b"scorer loop has not advanced" in health_with_a_stopped_scorer())
        scorer.resume()
        replica.until(lambda: replica.request("/healthz")[0] == 200)
        assert (replica.terminate(), has_ended(scorer)) == (0, True)


def test_each_process_ends_with_the_other(embedded_settings, tmp_path, until):
    with Replica(embedded_settings, tmp_path) as replica:
        replica.scorer().kill()
        assert (replica.wait(), "scorer's process has died" in replica.output) == (1, True)
        scorer = replica.start().wait_ready().scorer()
        replica.kill()
        until(lambda: has_ended(scorer))


@pytest.mark.parametrize("role", ["all", "scorer"])
def test_run_outlasts_a_cluster_that_is_down_at_the_start(kafka_settings, tmp_path, role):
    """Whatever people ask of it meanwhile, before its topics exist."""
    port = free_port()
    settings = kafka_settings.model_copy(update={"brokers": f"127.0.0.1:{port}", "role": role})
    replica, proxy = Replica(settings, tmp_path).start(), None
    try:
        replica.until(lambda: b"Cannot reach the broker" in replica.request("/readyz")[1])
        for method, path in map(str.split, ROUTE_ROLES):
            assert replica.request(path, None if method == "GET" else b'{"text": "x"}')[0] != 500
        proxy = Proxy(int(kafka_settings.brokers.split(":")[-1]), port)
        send(replica.wait_ready(), 1)
        replica.until(lambda: replica.metric("streamer_documents_total") == 1)
        assert replica.terminate() == 0
    finally:
        replica.kill()
        if proxy:
            proxy.close()
