from contextlib import closing

import pytest

from streamer.errors import BadInput
from streamer.formats.records.dead_letters import dead_letter
from streamer.log.open import open_log
from streamer.settings.input import InputSettings
from streamer.values.records import Message, Record


def write(settings, *messages):
    with closing(open_log(settings)) as log, closing(log.writer()) as writer:
        log.prepare(settings.all_topics())
        writer.write(messages)


def size(settings, topic):
    with closing(open_log(settings)) as log:
        return sum(log.ends([topic]).values())


def mapped(settings):
    return settings.model_copy(update={"input": InputSettings(text_field="ticket.body")})


def test_a_dead_letter_is_replayed_once_the_mapping_is_mended(
    embedded_settings, commands_for, start_daemon, until
):
    write(embedded_settings, Message("documents", None, b'{"id": 7, "ticket": {"body": "x"}}'))
    cli = commands_for(embedded_settings)
    daemon = start_daemon(embedded_settings)
    [letter] = until(lambda: cli.lines("tail", "dead-letters", "--from-start", "--no-follow"))
    daemon.stop()
    assert letter["reason"] == "missing_text"
    assert "not replayed (missing_text)" in cli("replay", status=1).stderr

    cli = commands_for(mapped(embedded_settings))
    start_daemon(cli.settings)
    assert cli("replay").stdout == "Replayed 1 dead letter.\n"
    [score] = until(lambda: cli.lines("tail", "--from-start", "--no-follow"))
    assert score["id"] == "7"


def test_replay_takes_each_record_once_and_names_those_it_cannot(log_settings, commands_for):
    topics = log_settings.topics

    def letter(offset, value, reason="label_expired", topic=topics.labels, headers=()):
        record = Record(topic, 0, offset, 1000, None, value, headers)
        return dead_letter(topics.dead_letters, record, BadInput(reason, "."), 1000)

    label = b'{"id": "a", "labels": []}'
    origin = [("streamer-origin", f"{topics.labels}/0/1".encode())]
    write(
        log_settings,
        letter(1, label),
        letter(1, label),
        letter(9, label, headers=origin),
        letter(2, b"x" * 2000, "too_large"),
        letter(3, label, "not_json", topic="elsewhere"),
    )
    cli = commands_for(log_settings)
    chosen = cli("replay", "--reason", "label_expired", "--dry-run")
    assert chosen.stdout == "Would replay 1 dead letter.\n"
    assert cli("replay", "--since", "2999-01-01T00:00:00Z").stdout == "Replayed 0 dead letters.\n"
    assert size(log_settings, topics.labels) == 0
    result = cli("replay", status=1)
    assert "cut to fit" in result.stderr
    assert "came from elsewhere" in result.stderr
    assert size(log_settings, topics.labels) == 1


def test_tail_keeps_a_foreign_record_on_one_line(cli):
    write(cli.settings, Message("scores", None, b'{\n"a": "\x1b\xff"}'))
    assert cli.lines("tail", "--from-start", "--no-follow") == [{"a": "\x1b\ufffd"}]


def test_a_row_too_large_for_the_log_is_skipped_alone(embedded_settings, commands_for):
    with closing(open_log(embedded_settings)) as log:
        limit = log.record_limit("documents")
    roomy = InputSettings(max_record_bytes=2 * limit)
    cli = commands_for(embedded_settings.model_copy(update={"input": roomy}))
    texts = ["a", "x" * limit, "b"]
    result = cli("send", cli.file("a.jsonl", [{"text": text} for text in texts]), status=1)
    assert result.stdout == "Sent 2 documents.\n"
    assert "line 2: skipped (too_large)" in result.stderr
    assert size(cli.settings, "documents") == 2


def test_check_shows_how_records_would_be_read(log_settings, commands_for):
    record = b'{"id": 7, "ticket": {"body": "Card declined"}}'
    write(log_settings, Message(log_settings.topics.documents, None, record))
    assert "(missing_text)" in commands_for(log_settings)("check", status=1).stdout
    assert (
        "id='7' title='' text='Card declined'" in commands_for(mapped(log_settings))("check").stdout
    )


def test_check_shows_records_before_the_first_run(kafka_settings, commands_for):
    cli = commands_for(kafka_settings)
    topics = kafka_settings.topics
    assert f"FAILED topics: Missing topics: {topics.documents}" in cli("check", status=1).stdout
    cli("send", cli.file("new.jsonl", [{"id": 7, "text": "Card declined"}]))
    report = cli("check").stdout
    assert f"ok     topics: Missing topics: {topics.labels}" in report
    assert "text='Card declined'" in report


def test_both_logs_act_alike_before_the_first_run(log_settings, commands_for):
    cli = commands_for(log_settings)
    documents = cli.file("new.jsonl", [{"id": 7, "text": "Card declined"}])
    assert cli.lines("tail", "--from-start", "--no-follow") == []
    assert cli("replay").stdout == "Replayed 0 dead letters.\n"
    assert cli.json("rules", "list") == {"profiles": []}
    assert cli.json("abbreviations", "list")["entries"] == []
    assert [score["labels"] for score in cli.lines("score", documents)] == [[]]
    assert cli("send", documents).stdout == "Sent 1 document.\n"
    assert size(log_settings, log_settings.topics.documents) == 1


def test_tail_waits_for_its_topic_and_misses_nothing(kafka_settings, commands_for, spawn):
    tail = spawn(commands_for(kafka_settings).argv("tail"))
    assert "no topic" in tail.stderr.readline()
    write(kafka_settings, Message(kafka_settings.topics.scores, None, b"first"))
    assert tail.stdout.readline() == "first\n"


def test_send_says_when_no_daemon_will_score(cli, served):
    documents = cli.file("new.jsonl", [{"text": "x"}])
    assert "No daemon is running" in cli("send", documents).stderr
    assert served("send", documents).stderr == ""


def test_check_creates_nothing(cli):
    cli("check")
    assert not cli.settings.data_dir.exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["check", "--data-dir", "a", "--brokers", "127.0.0.1:1"], "not both"),
        (["run", "--role", "scorer"], "role all"),
        (["run", "--listen", "nowhere"], "HOST:PORT"),
        (["demo", "--brokers", "127.0.0.1:1"], "off Kafka"),
        (["groups", "set", "g", "--all", "--precision", "nan"], "`precision` must be a finite"),
        (["dismiss", "a," * 1001], "`keywords` must have at most"),
        (["erase", "--field", "no value"], "`fields[0]` is not in the expected form"),
        (["replay", "--reason", "typo"], "label_expired"),
        (["send", ".", "--separator", "ab"], "one character"),
        (["send", "."], "Is a directory"),
        (["send", __file__, "--encoding", "klingon"], "not a known encoding"),
    ],
)
def test_a_wrong_option_gets_plain_words(cli, words, message):
    assert message in cli(*words, status=1).stderr
