"""What the manual of the last release shows still works. Anything else may change."""

import inspect
import tomllib
from pathlib import Path

import pytest
import typer

from streamer import BadInput, Model, Settings
from streamer.cli.app import build_app
from streamer.runtime.metrics import Metrics
from tests.release.installation import wait_for
from tests.release.working_tree import WorkingTree

DOCUMENTED = {
    part: {name: words.split() for name, words in entries.items()}
    for part, entries in tomllib.loads(
        Path(__file__).with_name("documented.toml").read_text()
    ).items()
}


def missing(part, actual):
    """The documented names that `actual` lacks, each with the words that its entry lacks."""
    lacking = {}
    for name, words in DOCUMENTED[part].items():
        words = {each for word in words for each in DOCUMENTED["flag_sets"].get(word, [word])}
        if name not in actual or words - set(actual[name]):
            lacking[name] = sorted(words - set(actual.get(name, ())))
    return lacking


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    folder = tmp_path_factory.mktemp("documented")
    installation = WorkingTree(folder, {"learner.waiting_seconds": 0.01})
    with installation.daemon() as api:
        yield installation, api


def test_commands_take_their_flags():
    def flags(path, command):
        yield path, [flag for each in command.params for flag in each.opts + each.secondary_opts]
        for name, member in getattr(command, "commands", {}).items():
            yield from flags(f"{path} {name}".strip(), member)

    actual = dict(flags("", typer.main.get_command(build_app())))
    assert missing("commands", actual) == {}
    for name in DOCUMENTED["commands"].keys() - {"demo"}:
        assert {"--config", "--data-dir", "--brokers"} <= set(actual[name]), name


def test_settings_keep_their_names():
    values = Settings().model_dump()
    sections = {name: section for name, section in values.items() if isinstance(section, dict)}
    assert missing("settings", {"": values} | sections) == {}


def test_metrics_keep_their_kinds_and_labels():
    # From the registry, because /metrics shows no labels of a metric that has no series yet.
    actual = {
        family.name + "_total" * (family.type == "counter"): [family.type, *collector._labelnames]
        for collector in Metrics().registry._collector_to_names
        if hasattr(collector, "_labelnames")
        for family in collector.describe()
    }
    assert missing("metrics", actual) == {}


@pytest.mark.parametrize(("method", "arguments"), DOCUMENTED["python"].items())
def test_a_method_of_model_takes_its_arguments_in_order(method, arguments):
    _, *actual = inspect.signature(getattr(Model, method)).parameters.values()
    assert [each.name for each in actual[: len(arguments)]] == arguments
    assert all(each.default is not each.empty for each in actual[len(arguments) :])


def test_bad_input_has_a_reason_and_a_detail():
    with pytest.raises(BadInput) as raised:
        Model().score({"text": 7})
    assert raised.value.reason == "bad_text"
    assert raised.value.detail


def test_routes_take_their_queries(daemon):
    _, api = daemon
    actual = {
        f"{method.upper()} {path}": [each["name"] for each in operation.get("parameters", [])]
        for path, operations in api.get("/openapi.json")["paths"].items()
        for method, operation in operations.items()
    }
    assert missing("routes", actual) == {}
    for path in ("/", "/healthz", "/readyz", "/metrics"):
        assert api.client.get(path).status_code == 200


def test_http_commands_take_their_fields(daemon):
    _, api = daemon
    actual = {
        fields["command"].get("const"): fields
        for schema in api.get("/openapi.json")["components"]["schemas"].values()
        if "command" in (fields := schema.get("properties", {}))
    }
    assert missing("http_commands", actual) == {}


def test_published_messages_have_their_fields(daemon):
    installation, api = daemon
    api.submit("labels", [{"id": "never-sent", "labels": []}])
    api.submit("documents", [{"id": "1", "title": "A title", "text": "A text."}])
    (score,) = wait_for(lambda: installation.tail("scores"))
    (dead_letter,) = wait_for(lambda: installation.tail("dead-letters"))
    assert missing("messages", {"score": score, "dead_letter": dead_letter}) == {}
    assert dead_letter["reason"] == "label_expired"


def test_a_removed_name_is_noticed():
    actual = {"score": DOCUMENTED["messages"]["score"][1:]}
    lacking = missing("messages", actual)
    assert lacking["score"] == ["schema"]
    assert "dead_letter" in lacking
