"""What Grafana needs of the dashboard and its provisioning."""

from collections import Counter
from itertools import product
from pathlib import PurePosixPath

from tests.deploy.files import DEPLOY, dashboard, load_yaml, panels


def test_panels_fit_the_grid_and_do_not_overlap():
    cells = Counter()
    for panel in dashboard()["panels"]:
        x, y, width, height = (panel["gridPos"][key] for key in "xywh")
        assert x + width <= 24
        cells.update(product(range(x, x + width), range(y, y + height)))
    assert max(cells.values()) == 1
    assert max(Counter(panel["id"] for panel in dashboard()["panels"]).values()) == 1


def test_every_query_keeps_to_the_chosen_deployment():
    for panel in panels():
        assert panel["datasource"]["uid"] == "${datasource}"
        for target in panel["targets"]:
            assert target["expr"].count('{job="$job"') == target["expr"].count("{") > 0


def test_precision_and_recall_come_from_the_one_definition():
    shown = [p for p in panels() if {"precision", "recall"} & set(p["title"].lower().split())]
    assert shown
    assert all("streamer_quality{" in target["expr"] for p in shown for target in p["targets"])


def test_compose_gives_grafana_the_dashboard_and_its_data_source():
    services = load_yaml("compose.yaml")["services"]
    grafana = services["grafana"]
    mounts = dict(reversed(volume.split(":")[:2]) for volume in grafana["volumes"])
    assert all((DEPLOY / source).is_dir() for source in mounts.values())

    [provider] = load_yaml("grafana/provisioning/dashboards/streamer.yaml")["providers"]
    home = PurePosixPath(grafana["environment"]["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"])
    assert provider["options"]["path"] == str(home.parent)
    assert (DEPLOY / mounts[str(home.parent)] / home.name).is_file()

    [source] = load_yaml("grafana/provisioning/datasources/prometheus.yaml")["datasources"]
    scraping = load_yaml("prometheus/prometheus.yml")
    assert source["url"] == f"http://prometheus:{services['prometheus']['ports'][0].split(':')[-1]}"
    assert source["jsonData"]["timeInterval"] == scraping["global"]["scrape_interval"]
