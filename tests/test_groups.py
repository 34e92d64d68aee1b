"""Groups and precision, through `Model`. The daemon's side is in runtime/test_groups.py."""

import random
from copy import deepcopy

import pytest

from streamer import BadInput, Model, Settings

WORDS = {
    "billing": ["invoice", "charge", "refund"],
    "access": ["password", "login", "locked"],
    "shipping": ["parcel", "courier", "delivery"],
}
FILLER = [f"filler{letter}" for letter in "abcdefghijkl"]


def tickets(count, seed=0):
    """A fifth of them hold a word of another queue too, so that no rule can route them."""
    chance = random.Random(seed)
    for n in range(count):
        queue, other = chance.sample(sorted(WORDS), 2)
        words = [chance.choice(WORDS[queue]), *chance.sample(FILLER, 4)]
        words += [chance.choice(WORDS[other])] * (n % 5 == 0)
        chance.shuffle(words)
        yield {"id": f"{seed}-{n}", "text": " ".join(words), "labels": [queue]}


def only_yes(label):
    return {"id": label["id"], "text": label["text"], "profile": label["labels"][0], "match": True}


def choice(model, text):
    return model.score(text)["choices"]["queue"]


@pytest.fixture(scope="module")
def trained():
    model = Model()
    model.learn(tickets(90))
    model.set_group("queue", all=True)
    return model


@pytest.fixture
def model(trained):
    return deepcopy(trained)


def test_a_group_chooses_one_member_and_leaves_labels_alone():
    model = Model()
    model.learn(tickets(90))
    before = model.score("invoice and refund")
    model.set_group("queue", ["billing", "access"])
    after = model.score("invoice and refund")
    assert after.pop("choices")["queue"]["profile"] == "billing"
    assert after == before
    assert choice(model, "parcel by courier")["profile"] is None
    model.remove_group("queue")
    assert model.score("invoice and refund") == before


@pytest.mark.parametrize("text", ["the weather is fine", ""])
def test_a_text_like_none_is_unsure(model, text):
    assert choice(model, text)["profile"] is None
    assert choice(model, text)["probability"] < 0.7


def test_most_close_calls_are_unsure(model):
    texts = [f"{a} {b}" for a in WORDS["billing"] for b in WORDS["access"] + WORDS["shipping"]]
    assert sum(choice(model, text)["profile"] is None for text in texts) > len(texts) / 2
    assert all(choice(model, word)["profile"] == "access" for word in WORDS["access"])


def test_a_yes_for_one_member_is_a_no_for_the_others_later_ones_too():
    model = Model()
    model.set_group("queue", all=True)
    model.learn(map(only_yes, tickets(60)))
    assert {p["positives"] + p["negatives"] for p in model.rules().values()} == {60}
    assert choice(model, "my parcel")["profile"] == "shipping"


def test_the_latest_yes_stands_until_the_group_is_removed(model):
    text = "invoice charge refund"
    for profile in ("billing", "access"):
        model.learn([{"id": "moved", "text": text, "profile": profile, "match": True}])
    assert choice(model, text) == {"profile": "access", "probability": 1}
    assert model.score(text)["labels"] == ["access"]
    model.remove_group("queue")
    assert sorted(model.score(text)["labels"]) == ["access", "billing"]


def test_a_member_that_a_person_refused_is_not_chosen(model):
    model.learn([{"text": "invoice refund", "profile": "billing", "match": False}])
    assert choice(model, "invoice refund")["profile"] != "billing"


def test_the_precision_that_is_asked_for_holds_on_new_tickets():
    model = Model()
    model.learn(tickets(1000))
    new = list(tickets(2000, seed=1))
    fresh = Model()
    coverages = []
    for precision in (0.8, 0.97):
        assert not model.set_group("queue", all=True, precision=precision)["held_out"]["warning"]
        fresh.import_rules(model.export_rules())
        chosen = [(choice(fresh, t["text"])["profile"], t["labels"][0]) for t in new]
        right = [got == wanted for got, wanted in chosen if got]
        assert sum(right) / len(right) >= precision - 0.02
        coverages.append(len(right) / len(new))
    assert coverages[0] > 0.98
    assert 0.75 < coverages[1] < 0.95


def test_too_few_labels_are_said_to_be_so_until_more_come():
    model = Model()
    model.learn(tickets(30))
    group = model.set_group("queue", all=True, precision=0.95)
    assert "Too few labels" in group["held_out"]["warning"]
    assert group["threshold"] == 0.95
    model.learn(tickets(300, seed=2))
    held_out = model.groups()["queue"]["held_out"]
    assert (held_out["warning"], held_out["examples"]) == ("", 330)


def test_a_group_follows_its_members_through_renames(model):
    model.set_group("queue", ["billing", "access"], precision=0.5)
    model.rename_profile("billing", "payments")
    assert model.groups()["queue"]["profiles"] == ["access", "payments"]
    assert choice(model, "an invoice")["profile"] == "payments"
    model.delete_profile("access")
    model.delete_profile("payments")
    assert choice(model, "an invoice") == {"profile": None, "probability": 0}


def test_setting_one_thing_keeps_the_other(model):
    model.set_group("queue", precision=0.8)
    assert model.set_group("queue", ["billing", "access"])["precision"] == 0.8
    group = model.set_group("queue", precision=0)
    assert (group["precision"], group["profiles"]) == (None, ["access", "billing"])


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"name": "other"}, "bad_group"),
        ({"name": "other", "profiles": ["billing", "billing"]}, "bad_group"),
        ({"name": "other", "profiles": ["billing", "access"], "all": True}, "bad_group"),
        ({"name": "other", "profiles": ["billing", "acess"]}, "unknown_profile"),
        ({"name": " ", "all": True}, "bad_name"),
        ({"name": "queue", "precision": 95}, "bad_option"),
    ],
)
def test_a_wrong_group_is_refused_and_changes_nothing(model, arguments, reason):
    before = model.groups()
    with pytest.raises(BadInput) as raised:
        model.set_group(**arguments)
    assert (raised.value.reason, model.groups()) == (reason, before)


@pytest.mark.parametrize("groups", [{}, [7], [{"name": "g", "members": ["nobody"]}], [{}]])
def test_a_wrong_group_in_an_export_is_refused(model, groups):
    with pytest.raises(BadInput, match="groups"):
        Model().import_rules(model.export_rules() | {"groups": groups})


def test_a_profile_keeps_its_threshold_at_a_precision():
    model = Model(Settings(learner={"answered_texts": 0}))
    model.learn(tickets(900))
    new = list(tickets(2000, seed=1))

    def precision():
        scores = zip(model.score_many(t["text"] for t in new), new, strict=True)
        right = [t["labels"] == ["billing"] for s, t in scores if "billing" in s["labels"]]
        return sum(right) / len(right)

    assert precision() < 0.93
    profile = model.set_options("billing", precision=0.97)
    assert profile["held_out"]["warning"] == ""
    assert profile["threshold"] == profile["held_out"]["threshold"] > 0.5
    assert precision() >= 0.95

    copy = Model()
    copy.import_rules(model.export_rules())
    assert copy.rules()["billing"]["controls"] | {"frozen": False} == profile["controls"]

    profile = model.set_options("billing", threshold=0.4)
    assert profile["threshold"] == 0.4
    assert "precision" not in profile["controls"]
    assert "held_out" not in profile


def test_a_member_that_does_not_match_is_not_chosen(model):
    assert choice(model, "invoice fillera")["profile"] == "billing"
    model.set_options("billing", threshold=1)
    assert choice(model, "invoice fillera")["profile"] is None


def test_a_member_that_matches_everything_needs_words_of_its_own():
    profiles = [
        {"name": "other", "bias": 2, "rules": [{"text": "misc", "weight": 3}]},
        {"name": "billing", "rules": [{"text": "invoice", "weight": 8}]},
    ]
    model = Model()
    model.import_rules({"schema": 1, "profiles": profiles})
    model.set_group("queue", all=True)
    assert model.score("the weather")["labels"] == ["other"]
    assert [choice(model, text)["profile"] for text in ("the weather", "misc")] == [None, "other"]
