"""A backup taken while documents flow restores to a log that goes on exactly where it was."""

import threading
from contextlib import closing

import orjson
import pytest

from streamer.errors import Unavailable
from streamer.log.open import open_log
from streamer.protocol.client import Client
from streamer.protocol.commands import Settle
from streamer.values.document import Document
from streamer.values.label import Label
from tests.cli.conftest import Commands
from tests.log.reading import read_all


@pytest.fixture
def elsewhere(embedded_settings, tmp_path):
    (folder := tmp_path / "elsewhere").mkdir()
    return Commands(embedded_settings.model_copy(update={"data_dir": folder / "data"}), folder)


def test_a_backup_of_a_busy_daemon_restores(
    embedded_settings, elsewhere, start_daemon, until, tmp_path
):
    daemon, backup, done = start_daemon(embedded_settings), tmp_path / "backup", threading.Event()
    daemon.client.send_labels([Label("a", ("bird",), document=Document("a", "a gull"))])
    daemon.client.ask(Settle())

    def send():
        while not done.wait(0.001):
            daemon.client.send_documents([Document("d", "a gull")] * 20)

    sender = threading.Thread(target=send)
    sender.start()
    try:
        until(lambda: daemon.log.committed(["documents"]))
        Commands(embedded_settings, tmp_path)("backup", backup)
    finally:
        done.set()
        sender.join()
    elsewhere("restore", backup)
    restored = start_daemon(elsewhere.settings)
    assert restored.snapshot().profiles["bird"].positives == 1
    ends = restored.log.ends(["documents"])
    until(lambda: restored.log.committed(["documents"]) == ends)
    offsets = [orjson.loads(r.value)["source"]["offset"] for r in read_all(restored.log, "scores")]
    assert offsets == list(range(ends["documents", 0]))


def test_nothing_is_overwritten_and_no_other_file_is_restored(
    embedded_settings, elsewhere, tmp_path
):
    here, other = Commands(embedded_settings, tmp_path), elsewhere.file("notes", "text " * 1000)
    assert "no log" in here("backup", tmp_path / "backup", status=1).stderr
    with closing(open_log(embedded_settings)) as log:
        log.prepare(embedded_settings.all_topics())
    assert "exists" in here("backup", other, status=1).stderr
    assert "Cannot write" in here("backup", tmp_path / "absent/backup", status=1).stderr
    assert "holds a log already" in here("restore", other, status=1).stderr
    assert "is damaged" in elsewhere("restore", other, status=1).stderr
    assert list(elsewhere.settings.data_dir.iterdir()) == []


def test_learn_says_that_its_labels_were_kept_when_the_learner_fails(elsewhere, monkeypatch):
    def full(_):
        raise Unavailable("disk_full", "The disk is full.")

    monkeypatch.setattr("streamer.runtime.learner.loop.Scratch", full)
    labels = elsewhere.file("labels.jsonl", [{"text": "a gull", "labels": ["bird"]}])
    said = " ".join(elsewhere("learn", labels, status=1).stderr.split())
    assert "The disk is full. The log has kept 1 label" in said


def test_what_was_learned_moves_to_kafka_and_back(
    embedded_settings, kafka_settings, elsewhere, start_daemon, tmp_path
):
    def label(id, answer):
        return Label(id, answer, document=Document(id, f"{'a gull' if answer else 'rain'} {id}"))

    here = Commands(embedded_settings, tmp_path)
    rows = [{"text": f"gull {n}", "labels": ["bird"]} for n in range(3)]
    here("learn", here.file("labels.jsonl", rows))
    with closing(open_log(embedded_settings)) as log, closing(Client(log, here.settings)) as client:
        client.send_labels([label("unread", ())])
        client.send_documents([Document("unscored", "gull")])
    here("backup", tmp_path / "first")

    (folder := tmp_path / "kafka").mkdir()
    there = Commands(kafka_settings, folder)
    there("restore", tmp_path / "first")
    assert there("rules", "export").stdout == here("rules", "export").stdout
    assert "has state already" in there("restore", tmp_path / "first", status=1).stderr
    daemon = start_daemon(kafka_settings)
    daemon.client.send_labels([label("on-kafka", ("bird",))])
    daemon.client.ask(Settle())
    there("backup", tmp_path / "second")
    assert [r.key for r in read_all(daemon.log, kafka_settings.topics.documents)] == [b"unscored"]

    elsewhere("restore", tmp_path / "second")
    assert elsewhere("labels", "export").stdout == there("labels", "export").stdout
    listed = {row["id"] for row in elsewhere.lines("labels", "export")}
    assert len(listed) == 5
    assert listed > {"unread", "on-kafka"}


def test_a_restore_on_the_same_topics_repeats_no_score_and_misses_no_label(
    kafka_settings, start_daemon, until, tmp_path
):
    topics, first = kafka_settings.topics, start_daemon(kafka_settings)
    first.client.send_labels([Label("a", ("bird",), document=Document("a", "a gull"))])
    first.client.send_documents([Document("before", "gull")])
    first.client.ask(Settle())
    until(lambda: sum(first.log.committed([topics.documents]).values()))
    Commands(kafka_settings, tmp_path)("backup", tmp_path / "backup")
    first.stop()

    renamed = kafka_settings.model_copy(update={"application_id": f"{topics.labels}.second"})
    with closing(open_log(renamed)) as log, closing(Client(log, renamed)) as client:
        client.send_labels([Label("b", ("bird",), document=Document("b", "a tern"))])
        client.send_documents([Document("after", "gull")])
    Commands(renamed, tmp_path)("restore", tmp_path / "backup")
    second = start_daemon(renamed)
    second.client.ask(Settle())
    assert second.snapshot().profiles["bird"].positives == 2
    until(lambda: second.log.committed([topics.documents]) == second.log.ends([topics.documents]))
    assert sorted(r.key for r in read_all(second.log, topics.scores)) == [b"after", b"before"]
    assert len(read_all(second.log, topics.labels)) == 2
