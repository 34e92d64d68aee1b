"""Audits, the figures that they give, and suspect labels, through `Model`."""

import pickle
import random

import pytest

from streamer import BadInput, Model, Settings

RULES = {"schema": 1, "profiles": [{"name": "fire", "rules": [{"text": "smoke", "weight": 8}]}]}


def report(n):
    """2% hold "smoke", and three in five of those are fires. As many fires say "flames"."""
    word, is_fire = ("smoke", n // 50 % 5 < 3) if n % 50 == 0 else ("delay", False)
    if n % 50 == 1 and n // 50 % 5 < 3:
        word, is_fire = "flames", True
    return {"id": str(n), "text": f"{word} on flight {n}"}, is_fire


FEED, TRUTH = zip(*map(report, range(6000)), strict=True)


def answers(items, **fields):
    for item in items:
        match = TRUTH[int(item["document"]["id"])]
        yield (
            item["document"] | {"profile": "fire", "match": match, "audit": item["audit"]} | fields
        )


@pytest.fixture
def model():
    model = Model(Settings(teacher={"enabled": False}))
    model.import_rules(RULES)
    return model


@pytest.fixture
def audited(model):
    model.learn(answers(model.audit(FEED, "fire", seed=0), by="ana"))
    return model


def test_45_answers_measure_a_rare_topic(audited):
    quality = audited.quality("fire")
    precision, recall = quality["precision"], quality["recall"]
    assert precision["low"] < 0.6 < precision["high"] <= precision["low"] + 0.3
    assert recall["low"] < 0.5 < recall["high"]
    assert (quality["answers"], precision["answers"], quality["missing"]) == (45, 39, "")
    assert pickle.loads(pickle.dumps(audited)).quality("fire") == quality


def test_a_long_audit_weights_its_strata_to_the_feed(audited):
    audited.learn(answers(audited.audit(FEED, "fire", limit=2000, seed=0)[:900]))
    recall = audited.quality("fire")["recall"]
    assert 0.1 < recall["low"] < 0.5 < recall["high"] < 0.85


def test_without_an_audit_there_is_no_figure_and_the_remedy_is_named(model):
    model.learn(doc | {"profile": "fire", "match": True} for doc in FEED[:500:50])
    quality = model.quality("fire")
    assert (quality["precision"], quality["recall"]) == (None, None)
    assert "audit" in quality["missing"]


def test_a_machines_answers_count_for_nothing_and_are_not_drawn_again(model):
    first = model.audit(FEED, "fire", seed=0)
    model.learn(answers(first, machine=True))
    assert model.quality("fire")["answers"] == 0
    ids = {item["document"]["id"] for item in model.audit(FEED, "fire", seed=0)}
    assert ids.isdisjoint(item["document"]["id"] for item in first)


def test_a_changed_or_undone_answer_changes_the_figures(audited):
    given = [label for label in audited.labels() if label["text"].startswith("smoke")]
    audited.learn({"id": each["id"], "profile": "fire", "match": True} for each in given)
    assert audited.quality("fire")["precision"]["estimate"] == 1
    audited.retract(by="ana")
    assert audited.quality("fire")["answers"] == 0


def test_figures_follow_a_rename_and_end_with_an_edit(audited):
    before = audited.quality("fire")
    audited.rename_profile("fire", "blaze")
    assert audited.quality("blaze") == before
    audited.set_options("blaze", threshold=0.999)
    assert audited.quality("blaze")["precision"] is None
    assert "again" in audited.quality("blaze")["missing"]


def test_figures_end_when_a_profile_has_learned_much_more():
    model = Model(Settings(teacher={"enabled": False}))
    model.create_profile("fire", ["smoke"])
    model.learn(answers(model.audit(FEED, "fire", seed=0)))
    assert model.quality("fire")["answers"] == 45
    model.learn(doc | {"profile": "fire", "match": TRUTH[n]} for n, doc in enumerate(FEED[:300]))
    assert model.quality("fire")["precision"] is None


def test_an_audit_field_of_another_origin_is_ignored(model):
    model.learn([{"text": "smoke", "profile": "fire", "match": True, "audit": "1 done"}])
    assert model.quality("fire")["answers"] == 0


@pytest.mark.parametrize("names", [{}, {"profile": "fir"}, {"group": "fire"}])
def test_an_unknown_subject_is_refused(model, names):
    with pytest.raises(BadInput):
        model.quality(**names)
    with pytest.raises(BadInput):
        model.audit(FEED[:5], **names)


WORDS = {"billing": ["invoice", "refund"], "access": ["password", "login"]}


def tickets(count, seed, strangers=0.0):
    """A stranger belongs to neither queue, though a third of them share a word with one."""
    chance = random.Random(seed)
    for n in range(count):
        queue = chance.choice(sorted(WORDS))
        words, labels = [*WORDS[queue]], [queue]
        if chance.random() < strangers:
            words, labels = ["weather", *words[: chance.random() < 1 / 3]], []
        yield {"id": f"{seed}-{n}", "text": f"{' '.join(words)} t{seed}x{n}", "labels": labels}


def test_a_group_among_other_subjects_promises_nothing_until_it_is_audited():
    feed = {each["id"]: each for each in tickets(1500, 1, strangers=0.8)}
    unlabelled = [{"id": id, "text": each["text"]} for id, each in feed.items()]
    model = Model(Settings(teacher={"encoder": "none"}))
    model.learn(tickets(100, 0))
    assert model.set_group("queue", all=True, precision=0.9)["kept"]

    model.learn([], unlabelled)
    group = model.groups()["queue"]
    assert (group["kept"], group["threshold"], group["held_out"]["precision"]) == (False, 1, None)

    for seed in range(2):
        items = model.audit(unlabelled, group="queue", limit=60, seed=seed)
        model.learn(feed[item["document"]["id"]] | {"audit": item["audit"]} for item in items)
    assert model.groups()["queue"]["kept"]
    items = model.audit(unlabelled, group="queue", limit=60, seed=2)
    model.learn(feed[item["document"]["id"]] | {"audit": item["audit"]} for item in items)
    assert model.quality(group="queue")["recall"]["estimate"] > 0.8
    new = list(tickets(500, 2, strangers=0.8))
    chosen = (model.score(each["text"])["choices"]["queue"]["profile"] for each in new)
    right = [name in each["labels"] for name, each in zip(chosen, new, strict=True) if name]
    assert len(right) > 50
    assert sum(right) >= 0.87 * len(right)


def test_the_audit_of_a_group_that_chooses_nothing_draws_its_rare_candidates():
    feed = [{"id": str(n), "text": f"weather {n}"} for n in range(12_000)]
    feed += [{"id": each["id"], "text": each["text"]} for each in tickets(90, 1)]
    model = Model(Settings(teacher={"encoder": "none"}))
    model.learn(tickets(100, 0, strangers=0.3), feed)
    model.set_group("queue", all=True, precision=0.9)
    assert model.groups()["queue"]["threshold"] == 1
    items = model.audit(feed, group="queue", seed=0)
    assert sum("weather" not in item["document"]["text"] for item in items) >= 39
    model.learn(item["document"] | {"labels": [], "audit": item["audit"]} for item in items)
    assert "of its audit" in model.quality(group="queue")["missing"]


def test_suspects_are_the_wrong_labels_until_a_person_settles_them():
    labels = list(tickets(120, 0))
    wrong = {each["id"] for each in labels[:6]}
    for each in labels[:6]:
        each["labels"] = sorted(WORDS.keys() - each["labels"])
    model = Model()
    model.learn(each | {"machine": True} for each in labels)
    assert {each["id"] for each in model.suspects()} == wrong
    first, *others = model.suspects("billing")
    assert abs(first["suspect"]["answer"] - first["suspect"]["score"]) > 0.5
    model.learn([{"id": first["id"], "profile": "billing", "match": first["match"]}])
    assert {each["id"] for each in model.suspects("billing")} == {each["id"] for each in others}


def test_an_explanation_names_who_answered(model):
    def entry():
        return model.explain("smoke test")["profiles"][0]

    answer = {"text": "smoke test", "profile": "fire", "match": False}
    model.learn([answer | {"by": "llm", "machine": True}])
    assert entry()["match"]
    assert "answered_by" not in entry()
    model.learn([answer | {"by": "ana"}])
    assert entry()["arithmetic"].startswith("ana answered no")
    model.learn([{"text": "smoke test", "labels": ["fire"], "by": "bo"}])
    assert entry()["answered_by"] == "bo"
    model.retract(by="bo")
    assert entry()["answered_by"] == "ana"
