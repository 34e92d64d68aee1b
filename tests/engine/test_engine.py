"""Single events and orders of jobs that real workers seldom show."""

from dataclasses import replace
from itertools import permutations

import pytest

from streamer import BadInput, Settings
from streamer.engine import worker
from streamer.engine.scheduling.jobs import (
    TEACHER,
    Outcome,
    RebuildProfiles,
    RecountProfiles,
    UpdateProfiles,
)
from streamer.engine.state import examples
from streamer.engine.state.answered import AnsweredTexts
from streamer.errors import Unavailable
from streamer.values.document import Document
from streamer.values.evidence import WordEvidence
from tests.engine.simulation import FEED, Simulation, WordTrainer, start_jobs


def words(daemon, name):
    return {c.term for rule in daemon.snapshot.profiles[name].rules for c in rule.conditions}


def served(daemon, text, name):
    answers = daemon.snapshot.answered.get(Document("", text))
    return answers and answers.given(daemon.snapshot.profiles[name])


def test_an_update_does_not_wait_for_every_example_to_follow_a_new_glossary(daemon, monkeypatch):
    def expanded():
        examples = daemon.workers[0]._trainer.examples.values()
        return sum(each.expanded != each.document for each in examples)

    monkeypatch.setitem(worker._EXPANDED_A_JOB, UpdateProfiles, 4)
    daemon.send("edit_glossary", action="set", shorts=["smoke"], long="smouldering")
    daemon.step(finish_jobs=False)
    daemon.workers[0].run(UpdateProfiles(("fire",), (20,)))
    assert 0 < expanded() <= 4
    daemon.workers[0].run(RebuildProfiles(("fire",)))
    assert expanded() == 10


def test_a_recount_counts_the_examples_as_a_new_glossary_expands_them(monkeypatch):
    monkeypatch.setattr(worker, "_EXPANDED_A_JOB", {UpdateProfiles: 2, RecountProfiles: 5})
    daemon = Simulation(Settings(teacher={"encoder": "none"}))
    for n in range(20):
        daemon.label(id=f"a{n}", text=f"acft {n}", labels=["air"])
        daemon.label(id=f"s{n}", text=f"ship {n}", labels=[])
    daemon.ask("settle", batch="")
    daemon.send("edit_glossary", action="set", shorts=["acft"], long="aircraft")
    for step in range(400):
        if step == 20:
            daemon.label(id="new", text="acft again", labels=["air"])
        daemon.step()
    rule = daemon.snapshot.profiles["air"].rules[0]
    assert (rule.conditions[0].term, rule.positives) == ("aircraft", 21)


def test_an_update_goes_before_a_rebuild_that_a_command_waits_for(daemon):
    daemon.label(id="first", text="flame", profile="fire", match=True)
    daemon.ask("settle", batch="")
    daemon.label(id="second", text="blaze", profile="fire", match=True)
    assert isinstance(start_jobs(daemon)[0], UpdateProfiles)
    daemon.label(id="third", text="ember", profile="fire", match=True)
    daemon.send("rebuild")
    for _ in range(5):
        start_jobs(daemon)
    while 0 in daemon.running:
        daemon.advance_job(0)
    assert isinstance(start_jobs(daemon)[0], UpdateProfiles)


def test_a_label_is_learned_and_recounted_by_the_first_worker_alone(daemon):
    given = []
    daemon.label(id="new", text="flame", profile="fire", match=True)
    for _ in range(200):
        daemon.step()
        given += [(worker, type(job)) for worker, (job, _) in daemon.running.items()]
    assert set(given) == {(0, UpdateProfiles), (0, RecountProfiles)}


def test_an_update_neither_waits_for_a_rebuild_nor_is_lost_to_it(daemon):
    daemon.send("ban_term", profile="fire", term="soot")
    assert start_jobs(daemon) == {1: RebuildProfiles(("fire",))}
    late = daemon.workers[1].run(daemon.running[1][0])
    daemon.label(id="new", text="flame", profile="fire", match=True)
    assert start_jobs(daemon)[0] == UpdateProfiles(("fire",), (20,))
    daemon.advance_job(0)
    start_jobs(daemon)
    assert words(daemon, "fire") == {"smoke", "flame"}
    daemon.running[1][1] = late
    daemon.ask("settle")
    assert words(daemon, "fire") == {"smoke", "flame"}


def test_a_label_that_a_rebuild_read_late_is_counted(daemon):
    daemon.send("ban_term", profile="fire", term="soot")
    start_jobs(daemon)
    daemon.label(id="new", text="flame", profile="fire", match=True)
    start_jobs(daemon)
    late = daemon.workers[1].run(daemon.running.pop(1)[0])
    daemon.label(id="other", text="sleet", profile="ice", match=True)
    daemon.read_inputs()  # Its window stays open.
    daemon.engine.job_done(1, late)
    daemon.ask("settle")
    assert daemon.snapshot.profiles["fire"].positives == 11


def test_a_rebuild_replies_only_once_the_teacher_is_done(daemon):
    daemon.ask("add_unlabelled", documents=FEED)
    request = daemon.send("rebuild")
    assert list(start_jobs(daemon)) == [TEACHER]
    assert daemon.snapshot.progress.profiles_pending == 2
    assert request not in daemon.replies
    done = daemon.engine.state.queue.jobs_done
    daemon.step()
    assert request in daemon.replies
    assert daemon.engine.state.queue.jobs_done == done + 1


def test_a_command_that_raises_halfway_changes_nothing(daemon, monkeypatch):
    before = daemon.ask("export_model"), daemon.ask("list_versions", profile="fire")
    with monkeypatch.context() as patch:
        patch.setattr(AnsweredTexts, "rename", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            daemon.ask("rename_profile", profile="fire", to="blaze")
    for _ in range(2):
        assert (daemon.ask("export_model"), daemon.ask("list_versions", profile="fire")) == before
        daemon.restart()


@pytest.mark.parametrize("crashes", [False, True])
def test_labels_go_on_and_answers_hold_while_a_rename_is_rewritten(daemon, monkeypatch, crashes):
    monkeypatch.setattr(examples, "RENAMED_PER_STEP", 1)
    for n in range(20):
        daemon.label(id=f"own {n}", text=f"ash {n}", labels=["fire"], by="ana")
    daemon.ask("settle")
    request = daemon.send("rename_profile", profile="fire", to="blaze")
    daemon.label(id="new", text="sleet", labels=["ice"])
    daemon.label(id="own 0", text="ash 0", profile="fire", match=False)
    for _ in range(4):
        daemon.step()
    assert request not in daemon.replies
    assert "sleet" in words(daemon, "ice")
    assert [served(daemon, f"ash {n}", "blaze") for n in range(20)] == [False] + [True] * 19
    assert daemon.snapshot.answered.get(Document("", "ash 1")).author("blaze") == "ana"
    if crashes:
        daemon.restart()
    daemon.ask("create_profile", profile="fire")
    daemon.ask("settle", batch="")
    assert daemon.replies[request]["documents"] == 30
    assert [p.positives for p in daemon.snapshot.profiles.values()] == [29, 0, 11]
    assert (served(daemon, "ash 1", "blaze"), served(daemon, "ash 1", "fire")) == (True, None)
    assert words(daemon, "blaze") == {"smoke", "ash", *map(str, range(1, 20))}


def test_a_job_that_keeps_failing_is_reported_and_done_once_it_can_be(daemon, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(worker.WorkerState, "run", lambda *_: Outcome(failure="MemoryError"))
        daemon.label(id="new", text="flame", profile="fire", match=True)
        with pytest.raises(Unavailable, match=r"4 times \(MemoryError\)"):
            daemon.ask("settle")
    daemon.now += 60
    for _ in range(3):
        daemon.step()
    assert "flame" in words(daemon, "fire")


def test_a_worker_drops_a_deleted_profile(daemon):
    daemon.ask("delete_profile", profile="ice")
    daemon.ask("rebuild")
    assert list(daemon.workers[1]._models.published) == ["fire"]


@pytest.mark.parametrize("times", list(permutations([10, 20, 30])))
def test_an_example_is_dated_by_its_latest_label_in_any_order(daemon, times):
    for at in times:
        daemon.label(id="1", text="soot", labels=["fire"], at=f"1970-01-01T00:00:00.0{at}Z")
        daemon.ask("rebuild")
    assert daemon.workers[1]._trainer.examples["1"].at == 30_000


def test_a_list_is_no_answer_for_a_later_profile(daemon):
    daemon.ask("create_profile", profile="smoke", keywords=["smoke"])
    assert (served(daemon, "smoke", "ice"), served(daemon, "smoke", "smoke")) == (False, None)
    export = {"schema": 2, "profiles": [{"name": "fire", "rules": []}]}
    daemon.ask("delete_profile", profile="fire")
    daemon.ask("import_profiles", export=export)
    assert served(daemon, "smoke", "fire") is None


def test_an_answer_stays_with_the_text_that_it_was_given_for(daemon):
    daemon.label(id="7", text="flame", profile="fire", match=True)
    daemon.label(id="7", text="sleet", profile="ice", match=True)
    daemon.ask("settle")
    assert [served(daemon, text, "fire") for text in ("flame", "sleet")] == [True, None]
    assert words(daemon, "fire") == {"smoke", "flame"}


@pytest.mark.parametrize("name", [" padded ", "FIRE", "\u200b"])
def test_every_way_in_checks_a_name(daemon, name):
    daemon.ask("set_group", name="Fire", all=True)
    export = {"schema": 2, "profiles": [{"name": name, "rules": []}]}
    for command, fields in [
        ("import_profiles", {"export": export}),
        ("rename_profile", {"profile": "ice", "to": name}),
        ("set_group", {"name": name, "all": True}),
    ]:
        with pytest.raises(BadInput, match=r"space at either end|already a|Give the"):
            daemon.ask(command, **fields)


def test_versions_that_people_made_outlast_those_that_learning_made(daemon):
    pinned = daemon.ask("add_rule", profile="fire", text="blaze")["version"]
    for n in range(60):
        daemon.label(id=f"new {n}", text=f"w{n}", profile="fire", match=True)
        daemon.ask("settle")
    versions = daemon.ask("list_versions", profile="fire")["versions"]
    assert [v["version"] for v in versions if v["cause"] == "add rule"] == [pinned]
    assert len(versions) == 22


def test_an_update_stores_no_word_evidence_again(daemon, monkeypatch):
    evidence, rebuild = WordEvidence({"smoke": 2}), WordTrainer.rebuild
    monkeypatch.setattr(WordTrainer, "rebuild", lambda *a: replace(rebuild(*a), evidence=evidence))
    daemon.ask("rebuild")
    stored = daemon.durable.items("evidence"), daemon.durable.items("version_evidence")
    daemon.label(id="new", text="flame", profile="fire", match=True)
    daemon.ask("settle")
    assert "flame" in words(daemon, "fire")
    assert daemon.snapshot.profiles["fire"].evidence == evidence
    assert (daemon.durable.items("evidence"), daemon.durable.items("version_evidence")) == stored


def test_a_dry_run_names_the_decisions_that_would_go(daemon):
    rule = daemon.ask("add_rule", profile="fire", text="drill", weight=-9)["rule"]
    daemon.ask("create_profile", profile="other")
    daemon.ask("edit_glossary", action="set", shorts=["SMK"], long="smoke")
    for command, fields, warning in [
        ("add_rule", {"profile": "fire", "text": "drills"}, "had the weight -9"),
        ("mark_rule", {"profile": "fire", "rule": rule, "mark": "release"}, "no longer pinned"),
        ("merge_profiles", {"profiles": ["fire", "ice"], "into": "other"}, "other is a profile"),
        ("edit_glossary", {"action": "remove", "shorts": ["SMK"]}, "SMK stands for “smoke”"),
    ]:
        [said] = daemon.ask(command, dry_run=True, **fields)["warnings"]
        assert warning in said


def test_a_command_that_was_open_at_a_crash_is_not_applied_over_a_later_decision(daemon):
    request = daemon.send("retract", id="f1")
    daemon.step(finish_jobs=False)
    daemon.label(id="f1", text="soot", labels=["ice"])
    daemon.step(finish_jobs=False)
    assert request not in daemon.replies
    daemon.restart()
    daemon.ask("settle")
    assert daemon.replies[request] == {"retracted": 1}
    assert served(daemon, "soot", "ice")
    assert not daemon.durable.names("applied")


def test_a_group_is_calibrated_while_labels_keep_coming(daemon):
    request = daemon.send("set_group", name="hazard", all=True)
    for n in range(60):
        daemon.label(id=f"new {n}", text="smoke", labels=["fire"])
        daemon.step()
    assert daemon.replies[request]["group"]["name"] == "hazard"


def test_a_merge_within_a_group_loses_it_no_member(daemon):
    daemon.ask("set_group", name="queue", all=True)
    reply = daemon.ask("merge_profiles", profiles=["fire", "ice"], into="hazard", dry_run=True)
    assert "loses" not in str(reply)
    assert "loses fire" in str(daemon.ask("delete_profile", profile="fire", dry_run=True))
