"""Meaning at scoring time, with the real encoder."""

import math

import pytest
from pydantic import ValidationError

from streamer import Model, Settings
from streamer.errors import Unavailable

SEMANTIC = Settings(scoring={"semantic": True, "floor": 0})
SUBJECTS = {
    "fire": "smoke flames blaze burning embers inferno sparks soot ashes wildfire arson char fume",
    "water": "rain flood downpour drizzle puddles storm soaked leak damp monsoon tide overflow",
}
UNSEEN = "bonfire near the home", "deluge near the home"


@pytest.fixture(scope="module")
def model(encoder):
    model = Model(SEMANTIC)
    model.learn(
        {"id": word, "text": f"{word} near the {('home', 'port')[n % 2]}", "labels": [name]}
        for name, words in SUBJECTS.items()
        for n, word in enumerate(words.split())
    )
    return model


def imported(exported, settings=SEMANTIC):
    model = Model(settings)
    model.import_rules(exported)
    return model


def test_meaning_decides_what_the_words_cannot(model):
    def lead(scores):
        return [each["scores"]["fire"] - each["scores"]["water"] for each in scores]

    words_alone = imported(model.export_rules(), Settings(scoring={"floor": 0}))
    assert len(set(lead(words_alone.score_many(UNSEEN)))) == 1
    fire, water = lead(model.score_many(UNSEEN))
    assert fire > 0.1
    assert water < -0.1


def test_a_score_depends_on_neither_the_batch_nor_the_place(model):
    copy = imported(model.export_rules())
    assert [copy.score(t)["scores"] for t in UNSEEN] == [
        s["scores"] for s in model.score_many(UNSEEN)
    ]


def test_the_explanation_adds_up_and_names_examples(model):
    explained = model.explain(UNSEEN[0])
    entry = explained["profiles"][0]
    assert entry["score"] == pytest.approx(1 / (1 + math.exp(-entry["log_odds"])), abs=1e-4)
    assert entry["meaning"]["weight"] == explained["meaning"]["fire"]
    assert entry["meaning"]["nearest"][0]["id"] in SUBJECTS["fire"].split()


def test_a_pinned_rule_and_a_text_with_no_evidence_are_left_alone(model):
    copy = imported(model.export_rules())
    copy.command({"command": "add_rule", "profile": "fire", "text": "deluge", "weight": 0.1})
    assert set(copy.score(UNSEEN[1])["meaning"]) == {"water"}
    assert "meaning" not in copy.score("x")


def test_other_files_of_the_encoder_are_refused(model):
    exported = model.export_rules()
    exported["profiles"][0]["evidence"]["meaning"]["digest"] = "other"
    with pytest.raises(Unavailable, match="other files"):
        imported(exported).score("anything")


def test_the_english_encoder_is_refused_for_another_language():
    with pytest.raises(ValidationError, match="reads german"):
        Settings(scoring={"semantic": True}, input={"language": "german"})
