"""A client that openapi-python-client generates from the description, against a real daemon."""

import os
import shutil
import subprocess
import sys
from importlib import import_module

import pytest

from tests.fixtures.daemons import until


@pytest.fixture
def generated(app, tmp_path, monkeypatch):
    """Imports a module of the client. `make test` installs the generator."""
    folders = f"{sys.prefix}/generator/bin{os.pathsep}{os.environ['PATH']}"
    if not (generator := shutil.which("openapi-python-client", path=folders)):
        missing = pytest.fail if os.environ.get("REQUIRE_REAL_PARTS") else pytest.skip
        missing("openapi-python-client is not installed")
    (tmp_path / "api.json").write_bytes(app.http.get("/openapi.json").content)
    (tmp_path / "config.yml").write_text("post_hooks: []")
    options = "--path api.json --config config.yml --meta none --output-path generated"
    command = [generator, "generate", *options.split(), "--fail-on-warning"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    monkeypatch.syspath_prepend(tmp_path)
    return lambda name: import_module(f"generated.{name}")


def test_a_generated_client_labels_by_id_and_gets_typed_replies(app, generated):
    models, client = generated("models"), generated("client").Client(str(app.http.base_url))

    def call(operation, **arguments):
        return generated(f"api.default.{operation}").sync(client=client, **arguments)

    documents = [models.Document(id="a", text="cabin smoke"), models.Document(id="b", text="tea")]
    assert call("send_documents", body=documents).accepted == 2
    until(lambda: app.records("scores") == 2)
    labels = [models.Label(id="a", labels=["fire"]), models.Label(id="b", labels=[])]
    assert labels[0].to_dict() == {"id": "a", "labels": ["fire"]}
    assert call("send_labels", body=labels, batch="one").accepted == 2
    assert call("run_command", body=models.Settle(batch="one")).applied == 2
    assert {label.text for label in call("list_labels").labels} == {"cabin smoke", "tea"}
    assert call("answer", body=models.Label(id="a", profile="fire")).reason == "missing_answer"

    added = call("run_command", body=models.AddRule(profile="fire", text="fumes"))
    assert added.version == call("list_profiles").profiles[0].version
    assert call("score", body=models.Document(text="fumes")).labels == ["fire"]
    assert [score.id for score in call("score", body=documents)] == ["a", "b"]
    assert call("get_status_by_period").all_.documents == 2
