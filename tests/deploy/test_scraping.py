"""A real Prometheus scrapes working daemons, and answers the dashboard's queries."""

import math
import re
import subprocess
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace

import httpx
import pytest
import yaml

from streamer.demo import sample
from streamer.protocol.commands import SetGroup, Settle
from streamer.settings.http import HttpSettings
from streamer.settings.output import OutputSettings
from streamer.values.records import Message
from streamer.web.server import Server
from tests.deploy.files import ALERTS, DEPLOY, dashboard, load_yaml, panels, query, rules
from tests.fixtures.daemons import until
from tests.runtime.webhooks.receiver import Receiver
from tools.rigs.kafka import free_port

pytestmark = pytest.mark.prometheus

HISTORY = 140


@contextmanager
def prometheus(folder, urls):
    """With the shipped settings, but for the targets and the pace."""
    settings = load_yaml("prometheus/prometheus.yml")
    settings["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    settings["rule_files"] = [str(ALERTS)]
    targets = [url.removeprefix("http://") for url in urls]
    settings["scrape_configs"][0]["static_configs"] = [{"targets": targets}]
    (folder / "prometheus.yml").write_text(yaml.safe_dump(settings))
    address = f"127.0.0.1:{free_port()}"
    command = [
        "prometheus",
        f"--config.file={folder / 'prometheus.yml'}",
        f"--storage.tsdb.path={folder / 'samples'}",
        f"--web.listen-address={address}",
        "--log.level=warn",
    ]
    with (
        subprocess.Popen(command) as process,
        httpx.Client(base_url=f"http://{address}", timeout=30, trust_env=False) as api,
    ):
        try:
            until(lambda: is_ready(api))
            yield api
        finally:
            process.kill()


def is_ready(api):
    with suppress(httpx.TransportError):
        return api.get("/-/ready").is_success


def ask(api, route, **parameters):
    response = api.get(f"/api/v1/{route}", params=parameters)
    assert response.is_success, response.text
    return response.json()["data"]


def now(api, expression):
    return [float(found["value"][1]) for found in ask(api, "query", query=expression)["result"]]


def drawn(api, target):
    """The numbers that a panel gets for one of its queries. Grafana draws nothing for NaN."""
    expression = query(target["expr"])
    if target["instant"]:
        values = now(api, expression)
    else:
        end = time.time()
        found = ask(api, "query_range", query=expression, start=end - 300, end=end, step=5)[
            "result"
        ]
        values = [float(value) for series in found for _, value in series["values"]]
        for label in re.findall(r"{{(\w+)}}", target["legendFormat"]):
            assert all(label in series["metric"] for series in found), expression
    return [value for value in values if math.isfinite(value)]


def await_true(api, comparison):
    def holds():
        time.sleep(0.2)  # Asking without a pause would take the daemons' CPU.
        return now(api, comparison)

    until(holds)


def await_scrapes(api):
    await_true(api, f"min(timestamp(streamer_log_reachable)) > {time.time()}")


def work(daemon, api):
    """History, then a feed that is labelled after it is scored, and one bad record."""
    client, labels = daemon.client, sample.labelled_reports()
    client.send_labels(labels[:HISTORY])
    client.ask(SetGroup(name="queue", all=True, precision=0.5))
    client.ask(Settle())
    # An increase is only seen from a sample at 0, which each replica adds once it has the group.
    await_true(api, 'count(streamer_choices_total{outcome="unsure"}) == count(up)')
    await_scrapes(api)
    with closing(daemon.log.writer()) as writer:
        writer.write([Message(daemon.settings.topics.documents, None, b"junk")])
    client.send_documents([label.document for label in labels[HISTORY:]])
    await_true(api, f"sum(streamer_documents_total) >= {len(labels) - HISTORY}")
    client.send_labels([replace(label, document=None, sampled=True) for label in labels[HISTORY:]])
    client.ask(Settle())
    await_true(api, 'streamer_quality{kind="all"}')
    await_scrapes(api)


def test_the_shipped_settings_are_valid(promtool):
    promtool("check", "config", DEPLOY / "prometheus" / "prometheus.yml")


@pytest.fixture
def receiver():
    with closing(Receiver()) as receiver:
        yield receiver


def test_no_panel_is_empty_on_a_working_deployment(
    promtool, log_settings, start_daemon, receiver, tmp_path
):
    # As in a container, the API needs a token, and Prometheus has none.
    output = OutputSettings(webhooks=[receiver.hook(events=["matches"])])
    settings = log_settings.model_copy(
        update={"http": HttpSettings(token="secret"), "output": output}
    )
    daemons = [start_daemon(settings) for _ in range(2 if settings.brokers else 1)]
    with ExitStack() as running:
        servers = [Server(daemon) for daemon in daemons]
        for server in servers:
            server.start()
            running.callback(server.stop)
        api = running.enter_context(prometheus(tmp_path, [server.url for server in servers]))
        await_true(api, f"sum(up) == {len(servers)}")
        work(daemons[0], api)

        for server in servers:
            text = httpx.get(f"{server.url}/metrics", trust_env=False).text
            promtool("check", "metrics", text=text)
        # A scrape that takes over its second leaves every series without a value until the next.
        for attempts_left in reversed(range(5)):
            try:
                check_dashboard_and_alerts(api)
                break
            except AssertionError:
                if not attempts_left:
                    raise
                await_scrapes(api)


def check_dashboard_and_alerts(api):
    empty = [t["expr"] for panel in panels() for t in panel["targets"] if not drawn(api, t)]
    assert empty == []
    tiles = {panel["title"]: drawn(api, panel["targets"][0]) for panel in panels()}
    assert tiles["Active learners"] == [1]
    assert tiles["Broker: replicas cut off"] == [0]
    [refused] = tiles["Input: refused, last 5 min"] or [0]
    assert 0 < refused < 0.05
    assert 0 < min(tiles["Rules: worst precision on the feed"], default=0) <= 1

    jobs = dashboard()["templating"]["list"][1]["query"]
    metric, label = re.fullmatch(r"label_values\((\w+), (\w+)\)", jobs).groups()
    assert ask(api, f"label/{label}/values", **{"match[]": metric}) == ["streamer"]

    # A misspelt name or label would leave an alert silent for ever.
    watched = " ".join(rule["expr"] for rule in rules())
    selectors = set(re.findall(r"(?<![:\w])streamer_\w+(?:{[^}]*})?", watched))
    assert [selector for selector in selectors if not now(api, selector)] == []
    assert now(api, 'ALERTS{alertstate="firing"}') == []
