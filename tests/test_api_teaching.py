"""`Model.learn(unlabelled=...)`."""

import pytest

from streamer import BadInput, Model, Settings
from tests.induction.feeds import SUBJECTS, f1, feed

FEED = [{"id": document.id, "text": document.text} for document, _ in feed(400)]
YES = [{"text": d.text, "profile": "fire", "match": True} for d, _ in feed(8, 1, ["fire"])]


def model_with(**teacher):
    return Model(Settings(teacher={"encoder": "none"} | teacher))


def test_unlabelled_documents_are_kept_until_they_are_forgotten():
    model = model_with()
    model.learn([], unlabelled=FEED)
    model.learn(YES)
    assert f1(lambda document: model.score(document.text)["labels"]) > 0.8
    described = model.rules()["fire"]
    assert (described["positives"], described["negatives"]) == (8, 0)
    assert described["taught_positives"] > 40
    model.learn({"id": each["id"], "labels": None} for each in FEED[50:])
    assert model.rules()["fire"]["status"] == "warming"


def test_a_bad_document_changes_nothing():
    model = model_with()
    with pytest.raises(BadInput, match="text"):
        model.learn(YES, unlabelled=[*FEED, {"id": "no text"}])
    assert model.rules() == {}
    model.learn(YES)
    assert model.rules()["fire"]["status"] == "warming"


def test_unlabelled_documents_are_refused_while_the_teacher_is_off():
    with pytest.raises(BadInput, match=r"teacher\.enabled"):
        model_with(enabled=False).learn(YES, unlabelled=FEED)


def test_learning_goes_on_without_a_model_that_cannot_be_loaded(encoder, tmp_path):
    model = model_with(encoder=str(tmp_path))
    with pytest.warns(UserWarning, match="cannot be loaded"):
        model.learn(YES, unlabelled=[each["text"] for each in FEED])
    assert model.rules()["fire"]["status"] == "active"


def test_a_profile_can_be_set_to_rules_alone():
    model = Model()
    model.learn({"text": d.text, "labels": [name]} for d, name in feed(300))
    text = " ".join(SUBJECTS["fire"][:4])
    assert "evidence" in model.score(text)["matches"][0]
    model.set_options("fire", rules_only=True)
    [match] = model.score(text)["matches"]
    assert (match["profile"], "evidence" in match) == ("fire", False)


def test_an_older_list_does_not_speak_against_a_new_keyword():
    model = Model()
    model.learn([{"text": "smoke drill", "labels": []}, {"text": "fire", "labels": ["fire"]}])
    model.create_profile("drills", ["drill"])
    assert "drills" in model.score("smoke drill")["labels"]
