"""Labels through `Model`, which shares their code with the daemon."""

import pytest

from streamer import BadInput, Model, Settings
from streamer.labels.changes import apply_label
from streamer.labels.history import LabelEvent, LabelHistory
from streamer.values.document import Document


def answer(profile, match, id="d", text="words", **more):
    return {"id": id, "text": text, "profile": profile, "match": match, **more}


def model_of(*labels, **settings):
    model = Model(Settings(**settings))
    model.learn(labels)
    return model


def standing(model, profile):
    return {label["id"]: label["match"] for label in model.labels(profile)}


def test_a_yes_matches_while_its_profile_is_warming():
    model = model_of(answer("a", True), rules={"min_positives": 5})
    assert model.score(" words\n")["answered"] == {"a": {"match": True, "rules_score": None}}
    assert model.explain("words")["profiles"][0]["match"]
    assert [model.score(text)["labels"] for text in ("words", "other words")] == [["a"], []]


def test_of_documents_with_one_text_the_latest_answer_for_each_profile_counts():
    model = model_of({"id": 1, "text": "words", "labels": ["a", "b"]}, answer("a", False, id=2))
    assert model.score("words")["labels"] == ["b"]
    model.learn([answer("b", True, id=1)])
    assert model.score("words")["labels"] == ["b"]
    model.learn([{"id": 2, "labels": None}])
    assert sorted(model.score("words")["labels"]) == ["a", "b"]


def test_a_flood_from_one_author_leaves_anothers_answer_and_text_to_come_back():
    edits = [{"id": "d", "text": f"edit {n}", "labels": [], "by": "bot"} for n in range(60)]
    model = model_of(answer("a", True, by="ana"), *edits)
    model.retract(by="bot")
    assert [(label["text"], label["match"]) for label in model.labels()] == [("words", True)]


def test_retracting_for_one_profile_leaves_the_rest_of_a_full_label():
    full = {"id": "d", "text": "words", "labels": ["b"], "by": "bot"}
    model = model_of({"text": "other", "labels": ["c"]}, answer("a", True, by="ana"), full)
    assert [model.retract("a", by="bot") for _ in range(2)] == [1, 0]
    for each in (model, model_of(*model.labels())):
        assert [standing(each, name)["d"] for name in "abc"] == [True, True, False]


def test_a_stored_label_from_the_future_can_be_overruled():
    future = LabelEvent(2**62, 0, 0, ("a",), None, None, None)
    history = LabelHistory("d").add(future, Document("d", "words"))
    forgotten = apply_label(history, LabelEvent(5, 0, 1, None, None, None, None), None, 9)
    assert (bool(forgotten.answers), forgotten.texts) == (False, {})


@pytest.mark.parametrize(
    ("answers", "merged"),
    [
        ([("a", True), ("b", False)], True),
        ([("b", False), ("a", True)], True),
        ([("a", True), ("b", False), ("a", False)], False),
        ([("a", False), ("b", True), ("b", None)], False),
        ([("a", True), ("a", None)], None),
    ],
)
def test_a_merged_profile_has_a_yes_where_any_part_had(answers, merged):
    model = model_of(*(answer(n, True, id=n, text=n) for n in "ab"), *(answer(*a) for a in answers))
    model.merge_profiles(["a", "b"], into="c")
    assert standing(model, "c") == {"a": True, "b": True, "d": merged}


def test_labels_follow_a_name_through_renames_until_the_profile_is_deleted():
    model = model_of(answer("a", True))
    model.rename_profile("a", "b")
    model.rename_profile("b", "c")
    model.learn([answer("a", False, id="e")])
    assert (list(model.rules()), standing(model, "c")) == (["c"], {"d": True, "e": False})
    with pytest.raises(BadInput, match="no space at either end"):
        model.rename_profile("c", "c ")
    model.delete_profile("c")
    assert (model.rules(), model.labels()) == ({}, [])
    model.learn([answer("a", True)])
    assert list(model.rules()) == ["a"]
