"""`backtest`, `trend`, `rescore` and `score`'s reports, on a log with no daemon."""

import csv
import json
from contextlib import closing

import pytest

from streamer.log.open import open_log
from streamer.protocol.commands import ImportProfiles
from streamer.protocol.ranges import RecordRange, TimeRange
from streamer.runtime.rescore import Rescore
from streamer.values.edits import AddRule

ARCHIVE = """\
id,time,Site,label,text
1,2026-01-05T10:00:00Z,=cmd(),fire,=1+1 smoke in the galley
2,2026-01-06T10:00:00Z,007,[],no smoke without paperwork
3,2026-01-20T10:00:00Z,SEA,fire,fumes in the cabin
4,2026-02-02T10:00:00Z,SEA,[],late bags
"""


def profiles(*rules):
    listed = [{"text": rule, "weight": 8} for rule in rules]
    return {"schema": 1, "profiles": [{"name": "fire", "rules": listed}]}


@pytest.fixture
def archive(cli):
    cli("rules", "import", cli.file("rules.json", json.dumps(profiles("smoke"))))
    return cli.file("archive.csv", ARCHIVE)


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def published(log, topic):
    return list(RecordRange.whole(log, [topic]).each())


def test_a_file_and_the_topic_give_the_same_matches_and_nothing_changes(cli, archive):
    cli("send", archive)
    with closing(open_log(cli.settings)) as log:
        topics = [topic.name for topic in cli.settings.all_topics()]
        before = log.ends(topics)
        for source in ([archive], []):
            result = cli.json("backtest", "fire", *source, "--since", "2026-01-06")
            assert ([row["id"] for row in result["rows"]], result["documents"]) == (["2"], 3)
            result = cli.json("backtest", "fire", *source, "--since", "2026-02-01")
            assert (result["rows"], result["documents"]) == ([], 1)
            weeks = cli.json("trend", "fire", *source, "--by", "week", "--until", "2026-02-01")
            counts = [(p["period"], p["documents"], p["matches"]) for p in weeks["periods"]]
            assert counts == [("2026-01-05", 2, 2), ("2026-01-12", 0, 0), ("2026-01-19", 1, 0)]
        cli("backtest", "fire", "--version", "1", "--add", "fumes")
        [note] = cli.json("backtest", "fire", "--carry", "absent")["notes"]
        assert "'absent'" in note
        assert log.ends(topics) == before


def test_a_draft_shows_what_it_gains_and_loses(cli, archive):
    draft = ["--add", "fumes", "--add", "galley", "--ban", "smoke"]
    result = cli.json("backtest", "fire", archive, *draft)
    assert [(row["id"], row["change"]) for row in result["rows"]] == [
        ("2", "lost"),
        ("3", "gained"),
    ]
    shown = cli("backtest", "fire", archive, *draft, "--all").stdout
    assert "kept  1" in shown
    assert "On 4 labelled documents that it has not learned" in shown
    assert "precision 50% (9%-91%, n=2) -> 100% (34%-100%, n=2)" in shown

    cli("learn", archive, status=1)  # The profile is frozen, but the answers are kept.
    assert cli.json("backtest", "fire", archive)["current"]["precision"] is None
    assert "no precision or recall" in cli("backtest", "fire", archive).stdout


def test_score_and_backtest_write_the_same_report(cli, archive):
    for command in (["score", archive, "--profile", "fire"], ["backtest", "fire", archive]):
        cli(*command, "--carry", "site", "-o", cli.folder / "out.csv")
        first, second = read_csv(cli.folder / "out.csv")
        assert list(first.values())[:6] == [
            *("1", "2026-01-05T10:00:00Z", "fire", "0.982", "smoke"),
            "'=1+1 smoke in the galley",
        ]
        assert (first["site"], second["site"]) == ("'=cmd()", "007")
    cli("score", archive, "-o", cli.folder / "all.csv")
    assert [row["profile"] for row in read_csv(cli.folder / "all.csv")] == ["fire", "fire", "", ""]
    lines = cli.lines("score", archive, "--profile", "fire", "--carry", "Site")
    assert [line["columns"] for line in lines] == [{"Site": "=cmd()"}, {"Site": "007"}]
    cli("trend", "fire", archive, "--plot", cli.folder / "trend.svg")
    assert "matches by day" in (cli.folder / "trend.svg").read_text()


def test_mistakes_name_their_cause(cli, archive):
    undated = cli.file("undated.csv", "text\nsmoke\n")
    for words, cause in [
        (["backtest", "fier"], "no profile named 'fier'"),
        (["backtest", "fire", "--version", "9"], "Version 9 is not kept"),
        (["backtest", "fire", "--since", "1d", "--until", "2d"], "ends before it begins"),
        (["backtest", "fire", archive, "-o", archive], "is the input"),
        (["backtest", "fire", archive, "-o", cli.folder / "out.doc"], "must end in"),
        (["backtest", "fire", archive, "--carry", "nope"], "`nope`"),
        (["backtest", "fire", undated, "--since", "30d"], "--time-column"),
        (["trend", "fire", undated], "--time-column"),
        (["rescore"], "--since"),
        (["rescore", "--since", "1d", "--to", "documents"], "something else"),
        (["rescore", "--resume"], "No rescore is unfinished"),
    ]:
        assert cause in cli(*words, status=1).stderr
    assert archive.read_text() == ARCHIVE
    unrelated = cli.file("jira.csv", "text,labels\nsmoke,backend\n")
    assert "none is fire" in cli("backtest", "fire", unrelated).stderr


def test_a_rescore_resumes_with_the_profiles_that_it_began_with(
    log_settings, start_daemon, commands_for, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)  # On Kafka, a rescore keeps its checkpoint there.
    settings = log_settings
    daemon, cli = start_daemon(settings), commands_for(settings)
    daemon.client.ask(ImportProfiles(export=profiles("smoke")))
    cli("send", cli.file("many.jsonl", [{"id": n, "text": "smoke, fumes"} for n in range(1500)]))
    topic = f"{settings.topics.scores}-again"
    with Rescore(daemon.log, settings) as job:
        job.start(TimeRange(0), topic)
        assert 0 < next(job.run()) < 1
        assert "Another rescore" in cli("rescore", "--resume", status=1).stderr
    daemon.client.ask(AddRule(profile="fire", text="fumes"))
    cli("send", cli.file("late.jsonl", [{"id": "late", "text": "smoke"}]))
    assert "--resume or --restart" in cli("rescore", "--since", "1h", status=1).stderr
    assert "Published 1,500 scores" in cli("rescore", "--resume").stdout

    records = published(daemon.log, topic)
    scores = [json.loads(record.value) for record in records]
    assert sorted(int(score["id"]) for score in scores) == list(range(1500))
    assert {score["matches"][0]["version"] for score in scores} == {1}
    marks = {(s["rescore"]["id"], *r.headers) for s, r in zip(scores, records, strict=True)}
    assert marks == {(job.plan["id"], ("streamer-rescore", job.plan["id"].encode()))}
    assert "No rescore" in cli("rescore", "--resume", status=1).stderr


def test_texts_that_a_machine_taught_measure_nothing(cli):
    def rows(numbers):
        kinds = (("smoke", ["fire"]), ("tea", []))
        return [{"text": f"{word} {n}", "labels": names} for n in numbers for word, names in kinds]

    cli("learn", cli.file("taught.jsonl", rows(range(15))), "--machine")
    both = cli.file("both.jsonl", rows(range(20)))
    report = cli.json("evaluate", both)
    assert (report["documents"], report["learned"]) == (10, 30)
    assert cli.json("backtest", "fire", both)["unseen"] == 10
