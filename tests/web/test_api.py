import json
import socket

import pytest

from tests.fixtures.daemons import until
from tests.web.running_app import BIRDS, HISTORY, NDJSON, lines


def refusal(response):
    assert response.headers["content-type"] == "application/json"
    error = response.json()
    assert error["detail"]
    assert error.keys() <= {"reason", "detail", "line"}
    return response.status_code, error["reason"], error.get("line")


def test_labels_become_profiles_with_rules(trained):
    profiles = {profile["name"]: profile for profile in trained.get("profiles")["profiles"]}
    assert profiles.keys() == {BIRDS, "fire"}
    birds = profiles[BIRDS]
    assert (birds["status"], birds["positives"], birds["negatives"]) == ("active", 8, 24)
    assert "geese" in [rule["text"] for rule in birds["rules"]]
    assert trained.get("profiles", profile=BIRDS) == {"profiles": [birds]}


def test_scoring_one_document_stores_nothing(trained):
    before = trained.records("documents")
    score = trained.post("score", {"id": 7, "text": "GS ON THE RWY"})
    assert (score["id"], score["labels"]) == ("7", [BIRDS])
    assert score["expanded_text"] == "GEESE ON THE RUNWAY"
    assert "source" not in score
    assert trained.records("documents") == before


def test_accepted_documents_are_already_in_the_log(trained):
    before = trained.records("documents")
    body = '{"text": "one"}\r\n\r\n{"text": "two\u2028lines"}'
    response = trained.http.post("/v1/documents", content=body, headers=NDJSON)
    assert (response.status_code, response.json()) == (202, {"accepted": 2})
    assert trained.records("documents") == before + 2


@pytest.mark.parametrize("content_type", [None, "application/x-www-form-urlencoded", "text/plain"])
def test_a_body_is_json_whatever_it_is_called(trained, content_type):
    headers = {"content-type": content_type} if content_type else {}
    body = json.dumps({"text": "smoke"}, indent=2)
    assert trained.http.post("/v1/score", content=body, headers=headers).json()["labels"] == [
        "fire"
    ]


@pytest.mark.parametrize(
    ("topic", "bad", "reason"),
    [
        ("documents", b"{", "not_json"),
        ("documents", b"[]", "not_an_object"),
        ("documents", b'{"id": "a"}', "missing_text"),
        ("documents", b'{"text": "\xff"}', "not_utf8"),
        ("documents", b'{"text": "x", "a": ' + b"[" * 5000 + b"]" * 5000 + b"}", "too_deep"),
        ("labels", b'{"id": "a", "profile": "p"}', "missing_answer"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_bad_line_refuses_the_whole_request(trained, topic, bad, reason):
    good = lines(HISTORY[:1]).encode()
    before = trained.records(topic)
    response = trained.http.post(
        f"/v1/{topic}", content=good + b"\n" + bad + b"\n" + good, headers=NDJSON
    )
    assert refusal(response) == (422, reason, 3)
    assert trained.records(topic) == before


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "reason"),
    [
        ("GET", "/v1/nothing", None, 404, "not_found"),
        ("GET", "/v1/profiles/", None, 404, "not_found"),
        ("GET", "/docs", None, 404, "not_found"),
        ("GET", "/console/..%2Fserver.py", None, 404, "not_found"),
        ("GET", "/v1/score", None, 405, "method_not_allowed"),
        ("GET", "/v1/profiles?profile=nobody", None, 404, "unknown_profile"),
        ("GET", "/v1/profiles/comparison?profile=fire&old=999", None, 404, "unknown_version"),
        ("GET", "/v1/review", None, 422, "bad_parameter"),
        ("GET", "/v1/scores?limit=0", None, 422, "bad_parameter"),
        ("POST", "/v1/labels?batch=%0A", "{}", 422, "bad_parameter"),
        ("POST", "/v1/score", "", 422, "not_json"),
        ("POST", "/v1/commands", "{", 422, "bad_command"),
        ("POST", "/v1/commands", '{"command": "dance"}', 422, "bad_command"),
        ("POST", "/v1/commands", '{"command": "freeze", "profile": "\\ud800"}', 422, "bad_command"),
        ("POST", "/v1/commands", '{"command": "rebuild", "profile": "x"}', 404, "unknown_profile"),
        (
            "POST",
            "/v1/commands",
            '{"command": "add_rule", "profile": "fire", "text": "a OR"}',
            422,
            "bad_rule",
        ),
    ],
)
def test_every_failure_has_one_shape(trained, method, path, body, status, reason):
    assert refusal(trained.http.request(method, path, content=body)) == (status, reason, None)


def test_several_documents_sent_as_one_are_told_their_content_type(trained):
    response = trained.http.post("/v1/documents", content=lines(HISTORY))
    assert refusal(response) == (422, "not_json", None)
    assert "application/x-ndjson" in response.json()["detail"]


def test_a_request_that_outlasts_the_stop_is_told_so(app):
    url = app.http.base_url
    with socket.create_connection((url.host, url.port), timeout=20) as connection:
        head = "POST /v1/score HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9"
        connection.sendall(f"{head}\r\nExpect: 100-continue\r\n\r\n".encode())
        assert connection.recv(4096).startswith(b"HTTP/1.1 100")
        app.server.stop()
        assert b'"reason":"stopping"' in connection.makefile("rb").read()


def test_a_compressed_body_is_refused_by_name(trained):
    response = trained.http.post("/v1/score", content=b"x", headers={"content-encoding": "gzip"})
    assert refusal(response) == (422, "compressed_body", None)


def unfinished(app, headers, body=b""):
    """The status of the answer to a request whose body never ends."""
    url = app.http.base_url
    with socket.create_connection((url.host, url.port), timeout=20) as connection:
        head = f"POST /v1/documents HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n\r\n"
        connection.sendall(head.encode() + body)
        return int(connection.recv(4096).split()[1])


def test_limits_are_enforced_while_the_body_is_read(serve):
    app = serve(
        input={"max_record_bytes": 3000},
        http={"max_request_bytes": 5000, "request_seconds": 1},
        embedded={"max_message_bytes": 2000},
    )
    many = "Content-Type: application/x-ndjson"
    assert unfinished(app, "Content-Length: 3001") == 413
    assert unfinished(app, f"{many}\r\nContent-Length: 5001") == 413
    assert (
        unfinished(app, f"{many}\r\nTransfer-Encoding: chunked", b"ffffff\r\n" + b"x" * 5001) == 413
    )
    assert unfinished(app, f"{many}\r\nContent-Length: 5000") == 408
    for size in (2500, 3500):  # Over the log's limit, and over the record's.
        body = "\n" + lines([{"text": "fits"}, {"text": "x" * size}])
        response = app.http.post("/v1/documents", content=body, headers=NDJSON)
        assert refusal(response) == (413, "too_large", 3)
    assert app.records("documents") == 0


def test_a_document_at_the_limit_is_scored_or_refused_at_once(serve):
    app = serve(input={"max_record_bytes": 3000})
    body = b'{"text":"' + b"x" * 2989 + b'"}'
    if app.http.post("/v1/documents", content=body).status_code != 413:
        until(lambda: app.records("scores") or app.records("dead-letters"))
    assert app.records("dead-letters") == 0


def test_mapped_and_standard_names_are_both_read(serve):
    app = serve(input={"format": "text", "title_field": "ticket.subject"})
    mapped = app.post("score", {"text": "body", "ticket": {"subject": "head"}})
    standard = app.post("score", {"text": "body", "title": "head"})
    assert mapped == standard
    assert standard["expanded_title"] == "head"


def test_an_unexpected_error_is_logged_without_its_text(trained, monkeypatch, caplog):
    secret = "a private sentence"

    def fail(*_):
        raise KeyError(secret)

    monkeypatch.setattr("streamer.scoring.scorer.Scorer.encode", fail)
    response = trained.http.post("/v1/score", json={"text": secret})
    assert refusal(response) == (500, "internal_error", None)
    assert "KeyError" in caplog.text
    assert secret not in caplog.text + response.text


def test_exports_can_be_imported_elsewhere(trained, app):
    app.command("import_profiles", export=trained.get("profiles/export", profile=BIRDS))
    app.command("import_glossary", csv=trained.http.get("/v1/glossary/export").text)
    assert app.post("score", {"text": "GS ahead"})["labels"] == [BIRDS]


def test_versions_are_compared(app):
    app.learn()
    old = app.command("freeze", profile=BIRDS) and app.profile(BIRDS)["version"]
    new = app.command("add_rule", profile=BIRDS, text="swan")["version"]
    forward = app.get("profiles/comparison", profile=BIRDS, old=old)
    backward = app.get("profiles/comparison", profile=BIRDS, old=new, new=old)
    assert [rule["text"] for rule in forward["added"]] == ["swan"]
    assert [rule["text"] for rule in backward["removed"]] == ["swan"]


def test_probes_follow_the_daemon(serve):
    app = serve(scorer={"stall_seconds": 3})
    until(lambda: app.http.get("/healthz").json() == {"status": "ok"})
    assert app.http.head("/readyz").status_code == 200
    assert "streamer_documents_total 0.0" in app.http.get("/metrics").text
    app.daemon.stop()
    until(lambda: app.http.get("/healthz").is_error)
    assert refusal(app.http.get("/healthz")) == (503, "unhealthy", None)


def test_a_scorer_replica_on_kafka_serves_everything(serve, kafka_settings):
    app = serve(kafka_settings, role="scorer")
    response = app.http.post("/v1/commands", json={"command": "settle"})
    assert refusal(response) == (503, "no_learner", None)
    assert response.headers["retry-after"]

    learner = serve(kafka_settings, role="learner")
    until(app.daemon.log.has_learner)
    app.learn()
    app.command("edit_glossary", action="set", shorts=["GS"], long="geese")
    documents = [{"id": f"d{n}", "text": f"GS at gate {n}", "title": ""} for n in range(6)]
    app.publish(*documents)
    app.learn([{**documents[0], "profile": BIRDS, "match": True}])
    for replica in (app, learner):
        feed = replica.get("scores", profile=BIRDS)["scores"]
        assert sorted((entry["document"] for entry in feed), key=lambda d: d["id"]) == documents
        assert {entry["score"]["source"]["partition"] for entry in feed} == {0, 1}
        assert replica.get("review", profile=BIRDS)["unanswered"] == 5
    assert sum(app.command("summarize", profile=BIRDS)["members"]) == 9


def test_a_batch_is_scored_in_its_own_form_and_order(trained):
    documents = [{"id": "a", "text": "smoke"}, {"id": "b", "text": "coffee"}]
    alone = [trained.post("score", document) for document in documents]
    assert trained.post("score", documents) == alone
    assert trained.post("score", []) == []
    response = trained.http.post("/v1/score", content=lines(documents), headers=NDJSON)
    assert list(map(json.loads, response.text.splitlines())) == alone
    assert refusal(trained.http.post("/v1/score", json=[*documents, {}])) == (
        422,
        "missing_text",
        3,
    )
    assert refusal(trained.http.post("/v1/score", json=documents * 5001))[:2] == (413, "too_large")


def test_only_the_trace_context_of_a_request_is_passed_on(serve):
    app = serve(output={"headers": ["*"]})
    trace = {"traceparent": f"00-{'a' * 32}-{'b' * 16}-01", "tracestate": "desk=1"}
    app.http.post("/v1/documents", json={"text": "x"}, headers=trace | {"cookie": "secret"})
    [score] = until(lambda: app.daemon.log.read_at(("scores", 0), 0, 1))
    assert {name: value.decode() for name, value in score.headers} == trace


def test_on_a_frozen_profile_allow_brings_back_what_a_ban_took(app):
    def rules():
        return {rule["text"]: rule["weight"] for rule in app.profile(BIRDS)["rules"]}

    app.learn()
    app.command("freeze", profile=BIRDS)
    before = rules()
    app.command("ban_term", profile=BIRDS, term="geese")
    app.command("set_options", profile=BIRDS, threshold=0.6, negations=False)
    assert "geese" in before.keys() - rules().keys()
    app.command("ban_term", profile=BIRDS, term="geese", banned=False)
    app.command("set_options", profile=BIRDS, negations=True)
    assert rules() == before
