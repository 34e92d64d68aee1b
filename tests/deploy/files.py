"""The files under deploy/."""

import json
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
ALERTS = DEPLOY / "prometheus" / "alerts.yml"


def load_yaml(name):
    return yaml.safe_load((DEPLOY / name).read_text())


def rules():
    return [rule for group in load_yaml(ALERTS)["groups"] for rule in group["rules"]]


def alerts():
    return [rule for rule in rules() if "alert" in rule]


def dashboard():
    return json.loads((DEPLOY / "grafana" / "dashboards" / "streamer.json").read_text())


def panels():
    return [panel for panel in dashboard()["panels"] if panel["type"] != "row"]


def query(expression):
    """As Grafana sends it, with its variables filled in."""
    for name, value in {"$job": "streamer", "$__rate_interval": "1m", "$__range": "3h"}.items():
        expression = expression.replace(name, value)
    return expression
