from contextlib import closing

from streamer.log.open import open_log


def test_learn_counts_each_outcome_and_reports_skipped_rows(served):
    rows = "Key;Body;Queue\nc-1;smoke;counted\nc-1;smoke;counted\nc-2;;counted\nc-3;a;b;c\n"
    columns = ["--id-column", "key", "--text-column", "body", "--label-column", "queue"]
    result = served("learn", served.file("own.csv", rows), *columns, "--by", "counter", status=1)
    assert result.stdout == "1 applied, 1 repeated, 1 waiting, 1 refused\n"
    assert "own.csv: line 5: skipped (bad_row)" in result.stderr
    assert "counted is still warming up" in result.stderr
    assert served("retract", "--by", "counter").stdout.startswith("Retracted")
    assert served.json("rules", "list", "counted")["profiles"][0]["positives"] == 0


def test_learn_fails_while_frozen_and_its_labels_count_later(served, teach):
    name = teach()
    path = served.file("late.jsonl", [{"text": "late smoke", "profile": name, "match": True}])
    served("rules", "freeze", name)
    assert f"frozen for {name}" in served("learn", path, status=1).stderr
    served("rules", "unfreeze", name)
    assert served.json("rules", "list", name)["profiles"][0]["positives"] == 13
    served("rules", "freeze")
    try:
        said = served("learn", path, status=1).stderr
        assert "Learning is frozen." in said
        assert "rules resume" in said
    finally:
        served("rules", "unfreeze")


def test_labels_are_retracted_by_time(served, teach):
    teach(at="2001-05-01T12:00:00Z")
    before = ["--since", "2001-01-01T00:00:00Z", "--until"]
    assert served("retract", *before, "2001-05-01T12:00:00Z").stdout == "Retracted 0 labels.\n"
    assert (
        served("retract", *before, "2001-05-01T14:00:01+02:00").stdout == "Retracted 24 labels.\n"
    )
    assert "--by, --since or --until" in served("retract", status=1).stderr
    served("retract", "--since", "01/02/2001", status=2)


def test_a_mistyped_last_file_sends_nothing(cli):
    good = cli.file("good.jsonl", [{"text": "x", "labels": ["a"]}])
    assert "no such file" in cli("learn", good, "absent.csv", status=1).stderr
    assert not cli.settings.data_dir.exists()


def test_on_kafka_learn_sends_nothing_without_a_learner(kafka_settings, commands_for):
    cli = commands_for(kafka_settings)
    with closing(open_log(kafka_settings)) as log:
        log.prepare(kafka_settings.all_topics())
        result = cli("learn", cli.file("a.jsonl", [{"text": "x", "labels": ["a"]}]), status=1)
        assert "No learner is active" in result.stderr
        assert not any(log.ends([kafka_settings.topics.labels]).values())
