from contextlib import closing

import pytest

from streamer.errors import Unavailable
from streamer.log.open import open_log
from streamer.protocol.client import Client
from streamer.protocol.commands import Freeze
from streamer.protocol.table import Table
from streamer.settings import Settings
from streamer.values.label import Label
from tests.runtime.site import REPORTS, changed

ANSWER = {"text": "a private remark", "profile": "ice", "match": True}


def test_a_model_moves_from_staging_to_production_with_its_answers(cli, commands_for, tmp_path):
    cli("learn", cli.file("labels.jsonl", [*REPORTS[:30], ANSWER]))
    texts = cli.file("texts.jsonl", [{"text": ANSWER["text"]}, {"text": "smoke and a swan"}])
    staged, version = (
        cli.lines("score", texts),
        cli.json("rules", "versions", "fire")["versions"][0],
    )
    cli("model", "export", path := tmp_path / "model.json")

    production = commands_for(Settings(data_dir=tmp_path / "production"))
    assert production.lines("score", texts, "--model", path) == staged
    assert staged[0]["labels"] == ["ice"]
    production("abbreviations", "set", "SMK", "smoke")
    refused = production("model", "import", path, status=1)
    assert "SMK stands for “smoke”" in refused.stderr
    assert not production.json("rules", "list")["profiles"]
    production("model", "import", path, "--yes")
    for score, before in zip(production.lines("score", texts), staged, strict=True):
        assert score | {"glossary_version": 0} == before | {"glossary_version": 0}
    [imported] = production.json("rules", "versions", "fire")["versions"]
    assert imported["version"] == version["version"]


def test_looking_writes_nothing_even_where_a_rebuild_is_due(cli, commands_for):
    cli("learn", cli.file("labels.jsonl", REPORTS[:30]))
    other = commands_for(changed(cli.settings, rules={"max_conditions": 1, "threshold": 0.9}))
    topics = [topic.name for topic in cli.settings.all_topics()]
    with closing(open_log(cli.settings)) as log:
        before = log.ends(topics)
        assert other.json("rules", "versions", "fire")["versions"]
        assert len(other.lines("labels", "export")) == 30
        assert "Would retract 30" in other("retract", "--profile", "fire", "--dry-run").stdout
        assert log.ends(topics) == before


def test_nothing_is_sent_to_an_earlier_releases_learner(embedded_settings):
    settings = embedded_settings
    with closing(open_log(settings)) as log, closing(log.leader_election()) as election:
        log.prepare(settings.all_topics())
        assert election.is_leader(5)
        models = Table(settings.models_topic)
        models.put("progress", "", {"revision": 7})
        log.writer().write(models.drain(1000))
        with closing(Client(log, settings)) as client:
            with pytest.raises(Unavailable, match="earlier release"):
                client.ask(Freeze())
            with pytest.raises(Unavailable, match="earlier release"):
                client.send_labels([Label("1", ("fire",))], batch="answer")
        assert not any(log.ends([settings.topics.labels, settings.commands_topic]).values())
