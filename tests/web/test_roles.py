"""Every route and every command, against every role."""

import pytest

from streamer.errors import BadSettings
from streamer.protocol.commands import COMMAND_TYPES
from streamer.settings import Settings
from streamer.values.roles import ROLES
from streamer.web.roles import ROUTE_ROLES
from streamer.web.tokens import Tokens
from tests.web.running_app import changed, running_app

OPEN = {"/healthz", "/readyz", "/metrics"}
# What a role may do is written out here, so that opening anything takes a second edit.
POSTS = {
    "read": {"score", "explain", "commands"},
    "label": {"documents", "labels", "answers"},
}
ADMIN_GETS = set()
COMMANDS = {
    "read": {"look_up", "list_labels", "list_versions", "summarize", "export_model"},
    "label": {"settle", "retract"},
}
EXAMPLE_VALUES = {"string": "absent", "integer": 1, "number": 1, "object": {}}


def example(schema):
    if schema.get("type") == "array":
        return [example(schema["items"])]
    return schema.get("enum", [EXAMPLE_VALUES.get(schema.get("type"))])[0]


def entries(**roles):
    return "".join(f'[{n}]\nrole = "{role}"\ntoken = "{n}-token"\n' for n, role in roles.items())


def bearer(name):
    return {"authorization": f"Bearer {name}-token"}


def allowed(table, role):
    return set().union(*(table.get(each, ()) for each in ROLES[: ROLES.index(role) + 1]))


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("roles")
    (folder / "tokens.toml").write_text("")
    http = {"tokens_file": folder / "tokens.toml", "token": "single-token"}
    settings = Settings(data_dir=folder / "data", listen="127.0.0.1:0", http=http)
    with running_app(changed(settings)) as app:
        yield app


@pytest.fixture
def tokens_file(guarded):
    file = guarded.daemon.settings.http.tokens_file
    file.write_text(entries(read="read", label="label", admin="admin", ana="label"))
    return file


@pytest.fixture
def post(guarded, tokens_file):
    return lambda name, path, /, **body: guarded.http.post(
        f"/v1/{path}", json=body, headers=bearer(name)
    )


@pytest.mark.parametrize("name", [*ROLES, "single", "unknown"])
def test_each_route_admits_just_its_roles(guarded, tokens_file, name):
    paths = guarded.http.get("/openapi.json", headers=bearer("single")).json()["paths"]
    routes = {(method.upper(), path) for path in paths.keys() - OPEN for method in paths[path]}
    routes |= {("GET", "/"), ("GET", "/openapi.json")}
    assert ROUTE_ROLES.keys() <= {" ".join(route) for route in routes}
    wrong = []
    for method, path in sorted(routes):
        status = guarded.http.request(method, path, json={}, headers=bearer(name)).status_code
        if name in ("admin", "single", "unknown"):
            expected = 401 if name == "unknown" else None
        elif method == "GET":
            expected = 403 if path in ADMIN_GETS else None
        else:
            expected = None if path.removeprefix("/v1/") in allowed(POSTS, name) else 403
        if (status if status in (401, 403, 500) else None) != expected:
            wrong.append((method, path, status))
    assert not wrong, "State the role in web/roles.py, or list the route here as for admins."


@pytest.mark.parametrize("role", ROLES)
def test_each_command_admits_just_its_roles(guarded, post, role, monkeypatch):
    # Only the gate is under test. Some commands would take seconds, and change the shared app.
    monkeypatch.setattr(guarded.daemon.client, "ask", lambda command, author: {"sent": author})
    monkeypatch.setattr("streamer.web.routes.commands.erase", lambda _, __, ask, each: ask(each))
    for command in COMMAND_TYPES:
        schema = command.model_json_schema()
        fields, name = schema["properties"], schema["properties"]["command"]["const"]
        body = {field: example(fields[field]) for field in schema.get("required", ())}
        body |= {"ids": ["absent"]} if name == "erase" else {}
        reply = post(role, "commands", command=name, by=role, **body).json()
        if role == "admin" or name in allowed(COMMANDS, role):
            assert reply == {"sent": role}, name
        else:
            assert reply["reason"] == "forbidden", name


def test_the_tokens_name_is_the_author_of_labels_and_versions(guarded, post):
    label = {"text": "smoke", "profile": "fire", "match": True, "by": "someone else"}
    post("admin", "answers", id="0", **label).raise_for_status()
    assert post("ana", "answers", id="1", **label).json()["label"]["by"] == "ana"
    post("label", "labels", id="2", **label).raise_for_status()
    assert post("single", "answers", id="3", **label).json()["label"]["by"] == "someone else"
    listed = post("read", "commands", command="list_labels", ids=["2"]).json()["labels"]
    assert [each["by"] for each in listed] == ["label"]

    post("admin", "commands", command="add_rule", profile="fire", text="soot").raise_for_status()
    versions = post("read", "commands", command="list_versions", profile="fire").json()["versions"]
    authors = {version["cause"]: version["by"] for version in versions if version["by"]}
    assert authors == {"created": "admin", "add rule": "admin"}
    me = guarded.http.get("/v1/me", headers=bearer("ana")).json()
    assert me == {"name": "ana", "role": "label"}


@pytest.mark.parametrize("path", ["labels", "answers"])
@pytest.mark.parametrize("answer", [{"labels": ["typo"]}, {"profile": "typo", "match": True}])
def test_a_reviewer_cannot_create_a_profile(guarded, post, path, answer):
    refusal = post("label", path, id="t", text="smoke", **answer)
    assert (refusal.status_code, "no profile 'typo'" in refusal.text) == (403, True)
    post("label", "commands", command="settle").raise_for_status()
    assert "typo" not in guarded.daemon.snapshot().profiles


def test_a_reviewer_cannot_remove_the_labels_of_another(post):
    post("ana", "answers", id="d", text="gulls", labels=[]).raise_for_status()
    for conditions in ({"by": "ana"}, {"id": "d"}):
        assert post("label", "commands", command="retract", **conditions).status_code == 403
    for path in ("labels", "answers"):
        assert post("label", path, id="d", labels=None).status_code == 403
    assert post("ana", "commands", command="retract", id="d", by="ana").json() == {"retracted": 1}


def test_a_change_of_the_file_needs_no_restart(guarded, tokens_file):
    def me(name):
        return guarded.http.get("/v1/me", headers=bearer(name))

    tokens_file.write_text(entries(ana="admin", ben="read"))
    assert (me("ana").json()["role"], me("ben").json()["role"]) == ("admin", "read")
    assert me("label").status_code == 401
    tokens_file.write_text("[ana")
    assert (me("ana").json()["reason"], me("single").status_code) == ("bad_tokens_file", 200)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("secret", "not TOML"),
        ('secret = "label"', "must be a table"),
        ('[a.b]\nrole = "read"\ntoken = "secret"', "Quote a name"),
        ('[a]\nrole = "owner"\ntoken = "secret"', "roles read, label, admin"),
        ('[a]\nrole = "read"\ntoken = "a secret"', "no spaces"),
        ('a = {role="read", token="secret"}\nb = {role="admin", token="secret"}', "in use"),
    ],
)
def test_a_wrong_file_refuses_the_start_and_is_not_quoted(tmp_path, content, cause):
    (tmp_path / "tokens.toml").write_text(content)
    with pytest.raises(BadSettings, match=cause) as error:
        Tokens(Settings(http={"tokens_file": tmp_path / "tokens.toml"}))
    assert "secret" not in str(error.value)


@pytest.mark.parametrize(
    ("name", "fields", "status", "said"),
    [
        ("read", {"texts": [0] * 30_000, "command": "learn_glossary"}, 403, "role admin"),
        ("read", {"command": "look_up", "ids": [0] * 30_000}, 413, "20,000 values"),
        ("read", {"command": "look_up", "ids": [',[{\\"' * 30_000]}, 200, "answers"),
        (
            "admin",
            {"command": "learn_glossary", "texts": [0] * 30_000},
            422,
            "`texts[0]` must be a text",
        ),
        ("admin", {"command": "retract", "by": "ana", "dryrun": True}, 422, "`dryrun` is not"),
    ],
)
def test_a_command_is_refused_at_its_first_fault(post, name, fields, status, said):
    response = post(name, "commands", **fields)
    assert (response.status_code, said in response.text) == (status, True)
    assert "texts.1" not in response.text


def test_every_list_of_a_command_is_bounded():
    def lists(schema):
        if isinstance(schema, dict):
            yield from [schema] if schema.get("type") == "list" else []
            schema = list(schema.values())
        for part in schema if isinstance(schema, list) else ():
            yield from lists(part)

    for kind in COMMAND_TYPES:
        for found in lists(kind.__pydantic_core_schema__):
            assert found.keys() >= {"max_length", "fail_fast"}, kind


def test_a_machines_token_marks_its_labels_whatever_they_claim(guarded, tokens_file, post):
    tokens_file.write_text(entries(llm="admin") + "machine = true\n")
    label = {"id": "by-llm", "text": "geese", "labels": [], "machine": False}
    assert post("llm", "answers", **label).json()["outcome"] == "applied"
    [listed] = guarded.http.get("/v1/labels?by=llm", headers=bearer("llm")).json()["labels"]
    assert listed["machine"] is True

    tokens_file.write_text(entries(llm="admin") + 'machine = "yes"\n')
    assert post("llm", "answers", **label).status_code == 503
