import pytest

from streamer import BadInput, Model

SWANS = {"id": "s", "text": "two swans crossed the runway"}


def test_a_profile_matches_by_its_keywords_at_once_and_after_answers(app):
    reply = app.post("profiles", {"profile": " wildlife ", "keywords": ["deer", "wild boar", ""]})
    assert reply["profile"] == "wildlife"
    assert app.post("score", {"text": "A WILD BOAR AHEAD"})["labels"] == ["wildlife"]
    assert app.post("score", {"text": "a wild ride"})["labels"] == []
    app.learn()
    assert app.post("score", {"text": "deer on the field"})["labels"] == ["wildlife"]


def test_examples_become_answers_and_a_name_in_use_changes_none(app):
    app.post("profiles", {"profile": "wildlife", "like": [SWANS], "by": "ann"})
    [label] = app.get("labels")["labels"]
    assert (label["id"], label["match"], label["by"]) == ("s", True, "ann")
    assert app.post("score", SWANS)["labels"] == ["wildlife"]

    app.learn([{**SWANS, "profile": "wildlife", "match": False}])
    for body, reason in [
        ({"profile": "Wildlife ", "like": [SWANS]}, "profile_exists"),
        ({"profile": "other", "like": [{"id": "no text"}]}, "missing_text"),
        ({"profile": "other", "keywords": "a,b"}, "bad_parameter"),
        ({"profile": "other", "like": [SWANS], "by": "x" * 5000}, "bad_name"),
    ]:
        assert app.http.post("/v1/profiles", json=body).json()["reason"] == reason
    assert [label["match"] for label in app.get("labels")["labels"]] == [False]
    assert [profile["name"] for profile in app.get("status")["profiles"]] == ["wildlife"]


def test_a_model_starts_a_profile_in_the_same_way():
    model = Model()
    model.create_profile("fire", keywords=["smoke", "fumes"])
    model.create_profile("wildlife", description="Animals on the runway", like=[SWANS, "a deer"])
    assert model.score("Fumes in the galley")["labels"] == ["fire"]
    assert model.score(SWANS)["labels"] == ["wildlife"]
    assert [label["match"] for label in model.labels("wildlife")] == [True, True]


@pytest.mark.parametrize(
    ("name", "options", "reason"),
    [
        (" ", {}, "bad_name"),
        ("\u200b", {}, "bad_name"),
        ("x" * 5000, {}, "bad_name"),
        ("fire ", {}, "profile_exists"),
        ("Fire.", {}, "profile_exists"),
        ("FI\u200bRE", {}, "profile_exists"),
        ("other", {"keywords": ["?!"]}, "bad_keyword"),
        ("other", {"like": [{"id": "no text"}]}, "missing_text"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_refused_profile_leaves_nothing_behind(name, options, reason):
    model = Model()
    model.create_profile("fire", keywords=["smoke"])
    with pytest.raises(BadInput) as refusal:
        model.create_profile(name, **options)
    assert (refusal.value.reason, list(model.rules())) == (reason, ["fire"])


def test_a_profile_from_one_document_is_reported_once_the_teacher_has_taught_it(app):
    subjects = ("swans crossed the runway", "coffee was spilled", "bags came late", "a seat broke")
    app.publish(*({"id": f"d{n}", "text": f"{subjects[n % 4]} {n}"} for n in range(200)))
    app.command("settle", taught=True)
    reply = app.post("profiles", {"profile": "wildlife", "like": [SWANS]})
    assert "It matches from now on" in reply["summary"]
    assert app.profile("wildlife")["status"] == "active"
