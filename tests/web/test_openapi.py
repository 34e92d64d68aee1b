import json
import re
from pathlib import Path

import pytest

from streamer.protocol.commands import COMMAND, COMMAND_TYPES
from streamer.web.command_replies import CommandReply
from streamer.web.schemas import Schema, Score
from tests.web.running_app import BIRDS

MANUAL = Path(__file__).parents[2] / "docs" / "http.md"
DOCUMENT = {"id": "d", "title": "RWY", "text": "GS and smoke on the RWY"}


@pytest.fixture(scope="module")
def description(trained):
    return trained.http.get("/openapi.json").json()


def subclasses(base):
    return [each for child in base.__subclasses__() for each in (child, *subclasses(child))]


def test_every_reference_leads_to_a_schema(description):
    named = set(re.findall(r'"#/components/schemas/(\w+)"', json.dumps(description)))
    assert {"Command", "AddRule", "Label", "Score", "Error"} <= named
    assert named == description["components"]["schemas"].keys()


def test_real_replies_have_their_described_shape(trained, description):
    trained.publish(DOCUMENT)
    query = {"profile": BIRDS, "old": 1}
    queries = {"/v1/documents": trained.get("scores")["scores"][0]["score"]["source"]}
    shapes = {shape.__name__: shape for shape in subclasses(Schema)}
    checked = []
    for path, operations in description["paths"].items():
        for method, operation in operations.items():
            status, reply = min(operation["responses"].items())
            reference = reply["content"].get("application/json", {}).get("schema", {}).get("$ref")
            if reference and path not in ("/v1/labels", "/v1/commands"):
                body = DOCUMENT | ({"labels": None} if path == "/v1/answers" else {})
                if operation["operationId"] == "start_profile":
                    body = {"profile": "new_profile"}
                taken = {each["name"] for each in operation.get("parameters", ())}
                params = {k: v for k, v in queries.get(path, query).items() if k in taken}
                response = trained.http.request(method, path, params=params, json=body)
                assert response.status_code == int(status)
                shape = shapes[reference.rpartition("/")[2]]
                shape.model_validate_json(response.text, strict=True, extra="forbid")
                checked.append(path)
    assert {"/v1/explain", "/v1/review", "/v1/scores", "/v1/profiles/comparison"} <= set(checked)


def test_every_reply_is_typed(description):
    for path, operations in description["paths"].items():
        for operation in operations.values():
            content = min(operation["responses"].items())[1]["content"]
            if "application/json" in content:
                assert "$ref" in json.dumps(content["application/json"]), path


def test_a_score_and_the_replies_of_commands_have_their_described_shape(app):
    app.learn()
    fire, dry = {"profile": "fire"}, {"dry_run": True}
    commands = {
        "add_rule": fire | {"text": "fumes"},
        "summarize": fire,
        "list_versions": fire,
        "look_up": {"ids": ["smoke-taxi"]},
        "list_labels": {},
        "settle": {"batch": "b"},
        "set_group": {"name": "queue", "all": True},
        "remove_group": {"name": "queue"},
        "dismiss_subject": {"keywords": ["tea"]},
        "resume": {},
        "retract": fire | dry,
        "delete_profile": fire | dry,
        "add_unlabelled": {"documents": [DOCUMENT]},
        "approve_suggestions": {},
        "erase": {"containing": ["smoke"]} | dry,
    }
    for command, fields in commands.items():
        reply = json.dumps(app.command(command, **fields))
        CommandReply.model_validate_json(reply, strict=True, extra="forbid")
    Score.model_validate_json(json.dumps(app.post("score", DOCUMENT)), strict=True, extra="forbid")
    for kind in COMMAND_TYPES:
        named = re.search(r"Reply[^:]*: `(\w+)`", kind.__doc__)
        assert not named or named[1] in CommandReply.model_fields


def test_the_manual_names_every_route_and_command(description):
    manual = MANUAL.read_text()
    routes = {
        f"{m.upper()} {path}" for path, methods in description["paths"].items() for m in methods
    }
    assert set(re.findall(r"^\| `((?:GET|POST) \S+)`", manual, re.M)) == routes | {
        "GET /",
        "GET /openapi.json",
    }
    for command in COMMAND.json_schema()["discriminator"]["mapping"]:
        assert f"| `{command}` |" in manual
