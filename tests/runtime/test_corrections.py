"""Answers and edits that must hold in a running daemon, and the rebuilds that they spare."""

import time

from streamer.protocol import commands
from streamer.rules.syntax import format_rule
from streamer.runtime.learner.recent import RecentRecords
from streamer.runtime.learner.scratch import Scratch
from streamer.settings.runtime import LearnerSettings
from streamer.values.document import Document
from streamer.values.edits import AddRule, BanTerm, EditGlossary
from streamer.values.records import Record
from tests.runtime.site import REPORTS


def rebuilds(site):
    site.ask(commands.Settle())
    return site.metric("induction_duration_seconds_count", kind="full")


def test_an_answer_holds_against_the_rules_until_it_is_forgotten(site):
    site.learn(*REPORTS)
    site.ask(AddRule(profile="fire", text="drill", weight=30))
    site.learn(
        {
            "id": "d",
            "text": "drill",
            "profile": "fire",
            "match": False,
            "at": "2099-01-01T00:00:00Z",
        }
    )
    site.restart()
    score = site.score("drill")
    assert score["labels"] == []
    assert score["answered"] == {"fire": {"match": False, "rules_score": 1.0}}
    explained = site.daemon.scorer().explain(Document("e", "drill"))["profiles"][-1]
    assert explained["arithmetic"].startswith("A person answered no for this text. The rules ")
    assert site.score("drill again")["labels"] == ["fire"]
    site.learn({"id": "d", "labels": None})
    assert site.score("drill")["labels"] == ["fire"]
    assert site.daemon.client.snapshot().answered.get(Document("", "drill")) is None


def test_corrections_are_the_last_answers_to_be_dropped(site_with):
    site = site_with(learner={"answered_texts": 3})
    site.learn({"id": "d", "text": "drill", "profile": "fire", "match": False})
    site.learn(*REPORTS[:9])

    def kept():
        answered = site.daemon.client.snapshot().answered
        texts = ["drill", *(report["text"] for report in REPORTS[:9])]
        return [n for n, text in enumerate(texts) if answered.get(Document("", text))]

    assert kept() == [0, 8, 9]
    site.restart(learner={"answered_texts": 5})
    site.ask(commands.Settle())
    assert kept() == [0, 6, 7, 8, 9]


def test_the_rules_follow_the_glossary_and_a_ban_covers_an_abbreviation(taught):
    taught.learn(*({"id": n, "text": f"SMK {n}", "labels": ["fire"]} for n in range(8)))
    taught.ask(EditGlossary(action="set", shorts=["SMK"], long="soot"))
    taught.ask(commands.Settle())
    assert "fire" in taught.score("soot")["labels"]

    taught.ask(BanTerm(profile="fire", term="soot"))
    for command in (commands.Settle(), commands.Rebuild()):
        rules = " ".join(map(format_rule, taught.profile("fire").rules))
        assert "smk" not in rules
        taught.ask(command)
    assert taught.score("SMK")["labels"] == []
    assert len(taught.profile("fire").controls.banned) == 1


def test_unfrozen_imported_rules_stay_until_there_is_enough_to_learn(site_with):
    site = site_with()
    profile = {"name": "laser", "rules": [{"text": "laser", "weight": 8}]}
    command = commands.ImportProfiles(export={"schema": 1, "profiles": [profile]}, freeze=False)
    assert "laser is not frozen" in site.ask(command)["warnings"][0]
    site.learn({"text": "laser printer", "profile": "laser", "match": False})
    site.ask(commands.Rebuild())
    assert [site.score(text)["labels"] for text in ("laser", "laser printer")] == [["laser"], []]


def test_a_document_with_an_old_timestamp_is_kept_from_when_it_arrives(tmp_path):
    scratch = Scratch(tmp_path)
    recent = RecentRecords(scratch, "documents", "documents", LearnerSettings())
    recent.add([(id, Record("documents", 0, 0, 1000, None, b""), id) for id in "ab"])
    recent.evict(time.time())
    assert recent.as_of("a", 2000) == "a"
    recent.evict(time.time() + 8 * 86_400)
    assert recent.count == 0
    scratch.close()
