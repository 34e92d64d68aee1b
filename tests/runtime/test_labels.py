import time

import pytest

from streamer.errors import Unavailable
from streamer.protocol.commands import LookUp, Rebuild, Retract, Settle
from streamer.rules.syntax import format_rule
from streamer.values.draw import Subject
from streamer.values.edits import SetOptions
from tests.fixtures.daemons import until
from tests.runtime.site import REPORTS, Site, changed, rules_of


def by_id(label):
    return {"id": label["id"], "labels": label["labels"]}


def counts(site, name):
    profile = site.profile(name)
    return profile.positives, profile.negatives


def test_labels_work_with_their_text_and_by_id_before_or_after_their_document(site):
    assert site.learn(*REPORTS[:30]) == {"applied": 30}
    site.produce("documents", *REPORTS[30:60])
    assert site.learn(*map(by_id, REPORTS[30:])) == {"applied": 30, "waiting": 30}
    site.produce("documents", *REPORTS[60:])
    until(lambda: counts(site, "fire") == (30, 60))
    assert site.score("gulls during climb")["labels"] == ["bird"]
    assert site.learn(*REPORTS) == {"repeated": 90}
    assert site.metric("labels_total", outcome="applied") == 90
    assert site.metric("label_to_profile_seconds_count") == 90
    assert site.metric("induction_duration_seconds_count", kind="full") >= 3
    assert site.metric("worker_cpu_seconds_total", priority="foreground") > 0


def test_a_restart_restores_profiles_examples_waiting_labels_and_recent_documents(site):
    site.produce("documents", {"id": "seen", "text": "smoke"})
    site.learn(*REPORTS, {"id": "unseen", "labels": ["fire"]})
    before = site.daemon.client.snapshot().profiles
    site.restart()
    assert site.daemon.client.snapshot().profiles == before
    site.produce("documents", {"id": "unseen", "text": "flames"})
    assert site.learn(REPORTS[0], {"id": "seen", "labels": ["fire"]}) == {
        "applied": 1,
        "repeated": 1,
    }
    assert counts(site, "fire") == (32, 60)


def test_a_window_closes_by_itself_and_a_false_positive_teaches(taught):
    assert taught.score("smoke detector test")["labels"] == ["fire"]
    label = {"text": "smoke detector test", "profile": "fire", "match": False}
    taught.produce("labels", {"id": "t1", **label}, {"id": "t2", **label})
    until(lambda: counts(taught, "fire") == (30, 62))
    assert taught.score("smoke detector test")["labels"] == []
    assert taught.score("smoke during climb")["labels"] == ["fire"]
    assert taught.metric("induction_duration_seconds_count", kind="incremental") >= 1


def test_corrected_forgotten_and_retracted_labels_leave_no_trace(taught, start_daemon, tmp_path):
    taught.learn(
        {**REPORTS[0], "labels": ["ice"], "by": "vandal"},
        {"id": "extra", "text": "sleet and geese", "labels": ["fire"]},
        {**REPORTS[1], "labels": []},
        {"id": "absent", "labels": [], "by": "vandal"},
    )
    taught.learn({"id": "extra", "labels": None}, REPORTS[1])
    assert taught.ask(Retract(by="vandal")) == {"retracted": 2}

    settings = taught.settings.model_copy(update={"data_dir": tmp_path / "clean"})
    clean = Site(changed(settings, learner={"workers": 2}), start_daemon)
    clean.learn(*reversed(REPORTS))
    for name in ("fire", "bird", "ice"):
        assert rules_of(taught.profile(name)) == rules_of(clean.profile(name))
        assert counts(taught, name) == (30, 60)


def test_labels_are_retracted_by_a_range_of_time(site_with):
    site = site_with()
    site.learn(*({**REPORTS[n], "at": f"2024-05-0{n}T00:00:00Z"} for n in (1, 2, 3)))
    retract = Retract(since="2024-05-02T01:00:00+01:00", until="2024-05-03T00:00:00Z")
    assert site.ask(retract) == {"retracted": 1}
    assert set(site.ask(LookUp(ids=["r1", "r2", "r3"]))["answers"]) == {"r1", "r3"}


def test_a_sampled_working_set_depends_on_the_surviving_examples_alone(site_with):
    site = site_with(rules={"working_set": 30})
    for start in range(0, 90, 15):
        site.learn(*REPORTS[start : start + 15])
    site.learn(*({"id": label["id"], "labels": None} for label in REPORTS[70:]))
    site.ask(Rebuild())
    before = site.profile("fire")
    site.restart()
    site.ask(Rebuild())
    assert rules_of(site.profile("fire")) == rules_of(before)
    assert counts(site, "fire") == (24, 46)
    assert all(rule.positives + rule.negatives <= 30 for rule in before.rules)


def test_an_example_keeps_the_labelled_text_until_the_next_label(taught):
    taught.produce("documents", {"id": "d", "text": "volcano"})
    taught.learn({"id": "d", "labels": ["ash"]})
    time.sleep(0.002)  # Timestamps count milliseconds.
    taught.produce("documents", {"id": "d", "text": "pumice"})
    taught.ask(Rebuild(profile="ash"))
    assert list(map(format_rule, taught.profile("ash").rules)) == ["volcano"]
    assert taught.learn({"id": "d", "labels": ["ash"]}) == {"applied": 1}
    assert list(map(format_rule, taught.profile("ash").rules)) == ["pumice"]


def test_a_profile_without_negatives_says_so_until_others_positives_may_serve(site_with):
    site = site_with()
    site.learn(
        *(
            {"id": r["id"], "text": r["text"], "profile": r["labels"][0], "match": True}
            for r in REPORTS
        )
    )
    assert site.profile("fire").status == "warming"
    assert "no negatives" in site.profile("fire").warming
    assert site.score("smoke")["labels"] == []
    site.restart(rules={"implied_negatives": True})
    site.ask(Settle())
    assert (site.profile("fire").status, counts(site, "fire")) == ("active", (30, 60))


def quality(site):
    return site.daemon.client.snapshot().quality(Subject("profile", "fire"))


def test_a_published_score_is_graded_once_by_the_answer_that_stands(taught):
    ids = [taught.score(text)["id"] for text in ("smoke", "flames", "crew")]
    labels = [
        {"id": id, "labels": names, "sampled": True}
        for id, names in zip(ids, (["fire"], [], ["fire"]), strict=True)
    ]
    taught.learn(*labels)
    taught.restart()
    taught.learn(*labels, {"id": ids[0], "profile": "fire", "match": False})
    found = quality(taught)
    assert (found["answers"], found["precision"]["answers"]) == (3, 2)
    assert found["precision"]["estimate"] == found["recall"]["estimate"] == 0


def test_a_score_from_after_its_document_was_learned_is_not_graded(taught):
    document = {"id": "known", "text": "smoke in the galley"}
    taught.learn(document | {"labels": []})
    taught.produce("documents", document)
    until(lambda: any(score["id"] == "known" for score in taught.read("scores", 1)))
    taught.learn({"id": "known", "labels": ["fire"], "sampled": True})
    assert quality(taught)["answers"] == 0


def test_a_profile_is_not_graded_on_scores_from_before_it_could_score(site_with):
    site = site_with()
    early = site.score("smoke")["id"]
    site.learn(*REPORTS)
    site.restart()
    assert site.learn({"id": early, "labels": ["fire"], "sampled": True}) == {"applied": 1}
    assert quality(site)["answers"] == 0


def test_labels_past_a_limit_become_dead_letters(site_with):
    site = site_with(learner={"max_profiles": 2, "max_waiting_labels": 2})
    reply = site.learn(*REPORTS[:3], *map(by_id, REPORTS[3:6]), b"junk")
    assert (reply["applied"], reply["waiting"], reply["refused"]) == (2, 2, 3)
    site.ask(SetOptions(profile="fire", retired=True))
    assert site.learn(REPORTS[2]) == {"applied": 1}
    site.restart(learner={"waiting_seconds": 0.001})
    assert sorted(letter["reason"] for letter in site.read("dead_letters", 5)) == [
        "label_expired",
        "label_expired",
        "not_json",
        "too_many_profiles",
        "too_many_waiting",
    ]


def test_a_document_that_left_the_window_cannot_be_named_but_one_in_a_backlog_can(site_with):
    site = site_with(learner={"recent_documents": 5})
    site.learn(by_id(REPORTS[0]))
    site.produce("documents", *REPORTS)
    until(lambda: site.ask(LookUp(ids=["r0"]))["answers"])
    assert site.learn(by_id(REPORTS[1]), by_id(REPORTS[89])) == {"applied": 1, "waiting": 1}


def test_an_unreadable_labels_topic_is_halted_and_not_drained(site_with):
    site = site_with(halt={"records": 20})
    site.produce("labels", *[{"ticket": 1}] * 30)
    with pytest.raises(Unavailable, match="Stopped reading labels"):
        site.ask(Settle())
    site.restart(halt={"enabled": False})
    assert len(site.read("dead_letters", 30)) == 30
