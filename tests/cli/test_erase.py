"""A customer is erased from every view, and on the embedded log from every byte."""

from contextlib import closing

import orjson
import pytest

from streamer import Model
from streamer.log.open import open_log
from streamer.protocol.commands import AddUnlabelled, Settle
from streamer.protocol.positions import Positions
from streamer.protocol.stored import stored_rows
from streamer.values.document import Document
from streamer.values.label import Label
from streamer.values.records import Message
from tests.log.reading import read_all
from tests.web.running_app import changed, running_app

MARKER = "quorvaldix"
THEIRS = [f"{MARKER}-{n}" for n in range(6)]


def labels():
    rows = [{"id": id, "text": f"{MARKER} wants a refund", "labels": ["refund"]} for id in THEIRS]
    rows[0]["text"] = f"{MARKER.upper()} again"
    rows += [{"id": f"r{n}", "text": f"a refund of {n}", "labels": ["refund"]} for n in range(6)]
    return rows + [{"id": f"o{n}", "text": f"the app is slow {n}", "labels": []} for n in range(9)]


def files_with_marker(*folders):
    files = (file for folder in folders for file in folder.rglob("*") if file.is_file())
    return [file.name for file in files if MARKER.encode() in file.read_bytes().lower()]


def test_no_view_shows_an_erased_customer(log_settings, tmp_path, until):
    scratch = tmp_path / "scratch"
    with running_app(changed(log_settings, learner={"scratch_dir": scratch})) as app:
        daemon, topics = app.daemon, log_settings.topics

        def command(name, **fields):
            response = app.http.post("/v1/commands", json={"command": name, **fields}, timeout=200)
            assert response.status_code == 200, response.text
            return response.json()

        def views():
            paths = ["scores", "labels", "profiles", "profiles/export", "review?profile=refund"]
            shown = {f"/{p}": app.http.get(f"/v1/{p}").raise_for_status().text for p in paths}
            shown["versions"] = str(command("list_versions", profile="refund"))
            for topic in (topics.documents, topics.labels, topics.scores, topics.dead_letters):
                shown[topic] = str(read_all(daemon.log, topic))
            return {name for name, text in shown.items() if MARKER in text.lower()}

        for row in labels():
            app.http.post("/v1/labels", json=row).raise_for_status()
        command("settle")
        command("rebuild")
        command("freeze", profile="refund", frozen=True)
        daemon.client.send_labels([Label(f"{MARKER}-waits", ("refund",))])
        feed = [
            Document("mail", "Hello"),
            Document("mail", f"Dear {MARKER}"),
            Document("kept", "Hi"),
        ]
        daemon.client.send_documents(feed)
        daemon.log.writer().write([Message(topics.documents, None, b"{" + MARKER.encode())])
        until(lambda: len(read_all(daemon.log, topics.scores)) == 3)
        until(lambda: read_all(daemon.log, topics.dead_letters))
        assert len(views()) == 10

        planned = command("erase", containing=[MARKER], dry_run=True)
        assert planned["ids"] == ["mail", *THEIRS, f"{MARKER}-waits"]
        assert len(views()) == 10
        reply = command("erase", containing=[MARKER])
        assert (reply["labelled"], reply["warnings"]) == (6, [])
        assert reply["records"] == planned["records"]
        assert reply["records"] == {
            topics.documents: 3,
            topics.labels: 7,
            topics.scores: 2,
            topics.dead_letters: 1,
        }
        assert views() == set()
        assert files_with_marker(tmp_path) == []
        assert len(app.http.get("/v1/labels").json()["labels"]) == 15
        assert [record.key for record in read_all(daemon.log, topics.scores)] == [b"kept"]
        stays = {each["topic"]: each["until"] for each in reply["stays"]}
        assert len(stays) == (8 if log_settings.brokers else 0)
        assert all(stays.values())

        command("freeze", profile="refund", frozen=False)
        daemon.client.send_labels([Label("new", ("refund",), document=Document("new", "refund"))])
        daemon.client.ask(Settle())
        assert daemon.snapshot().profiles["refund"].positives == 7


def test_the_command_asks_first_and_needs_no_daemon(cli, tmp_path):
    cli("learn", labelled := cli.file("labels.jsonl", labels()))
    labelled.unlink()
    cli("rules", "add", "refund", MARKER)
    with closing(open_log(cli.settings)) as log:
        alert = {"type": "subject.emerged", "data": {"keywords": [MARKER], "typical_ids": []}}
        Positions(log, cli.settings).put("alert", "1", alert)
    assert "Say what to erase" in cli("erase", "--containing", " ", status=1).stderr
    refused = cli("erase", "--containing", MARKER, status=1)
    assert "Would erase 6 documents" in refused.stderr
    assert not refused.stdout
    assert "a person gave refund" in refused.stderr
    assert files_with_marker(tmp_path) == ["log.sqlite"]
    assert "Erased 6 documents" in cli("erase", "--containing", MARKER, "--yes").stdout
    cli("backup", tmp_path / "backup")
    assert files_with_marker(tmp_path) == []
    assert len(cli.lines("labels", "export")) == 15


@pytest.mark.parametrize("condition", [("--id", "7"), ("--field", "customer.number=17")])
def test_a_document_is_found_by_its_id_or_by_a_field_that_is_not_mapped(cli, tmp_path, condition):
    records = [
        {"id": 7, "text": MARKER, "customer": {"number": 17}},
        {"id": 8, "text": "other", "customer": {"number": 170}},
    ]
    log = open_log(cli.settings)
    log.writer().write([Message("documents", None, orjson.dumps(each)) for each in records])
    log.close()
    assert cli.json("erase", *condition, "--yes")["ids"] == ["7"]
    assert files_with_marker(tmp_path) == []


def test_a_model_erases_in_the_same_way():
    model = Model()
    model.learn(labels())
    assert MARKER in str(model.rules())
    assert model.erase(ids=THEIRS) == THEIRS
    assert MARKER not in str([model.rules(), model.labels()])
    model.learn([{"id": "new", "text": "refund", "labels": ["refund"]}])
    assert model.score("a refund")["labels"] == ["refund"]


def test_the_teachers_sample_does_not_outlive_a_retention_that_was_set(
    embedded_settings, start_daemon, until
):
    daemon = start_daemon(changed(embedded_settings, embedded={"retention_seconds": 2}))

    def sampled():
        rows = stored_rows(daemon.log, embedded_settings.state_topic, "sample")
        return {name for name, value in {row.name: row.value for row in rows}.items() if value}

    daemon.client.ask(AddUnlabelled(documents=[{"id": "file", "text": "from a file"}]))
    daemon.client.send_documents([Document("feed", MARKER)])
    until(lambda: sampled() == {"file", "feed"})
    until(lambda: sampled() == {"file"})
