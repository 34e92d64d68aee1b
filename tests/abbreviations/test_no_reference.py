import os

import numpy as np
import pytest

from streamer.abbreviations.edits import approve_suggestions
from streamer.abbreviations.learning import pipeline
from streamer.abbreviations.learning.language_model import LanguageModel
from streamer.errors import Unavailable
from streamer.settings.abbreviations import AbbreviationSettings
from tests.abbreviations.learning import expanded, learn, live
from tests.abbreviations.maintenance_log import LOG

# Model-written. No long form occurs in it.
NOTES = [
    f"{note} on day {day}."
    for day in range(4)
    for note in (
        "The nurse sent him to the hosp by ambulance",
        "She was admitted to a hosp in town",
        "He made an appt with the doctor",
        "His blood prssr was high",
        "The bldg has three floors",
        "The QZKV was signed",
    )
]
MODEL = AbbreviationSettings.model_fields["language_model"].default


@pytest.fixture(scope="module")
def model():
    try:
        return LanguageModel(MODEL)
    except Unavailable as error:
        (pytest.fail if os.environ.get("REQUIRE_REAL_PARTS") else pytest.skip)(str(error))


def test_long_forms_that_the_text_never_holds_come_from_the_lexicon():
    entries = learn(NOTES, []).entries
    assert (entries["prssr"].long, entries["bldg"].long) == ("pressure", "building")
    assert {entry.status for entry in entries.values()} == {"suggested"}


def test_a_frequent_unknown_word_is_listed_with_no_guess_unless_a_list_has_it():
    entry = learn(NOTES, []).entries["qzkv"]
    assert (entry.short, entry.long, entry.count) == ("QZKV", "", 4)
    assert "QZKV was signed" in entry.contexts[0]
    assert "qzkv" not in learn(NOTES, [], acronyms=["QZKV"]).entries


@pytest.fixture(scope="module", params=["default", "semantic"])
def log_glossary(request):
    if request.param == "semantic":
        request.getfixturevalue("model")
    return learn(LOG, [], language_model=MODEL if request.param == "semantic" else "")


def test_words_acronyms_plurals_and_letters_are_not_confident(log_glossary):
    approved = live(approve_suggestions(log_glossary, 0.6))
    assert approved.keys().isdisjoint({"tab", "aft", "rpms", "h"})
    assert {"cyl": "cylinder", "cyls": "cylinders"}.items() <= approved.items()


@pytest.mark.parametrize(("times", "is_confident"), [(2, False), (9, True)])
def test_only_a_recurring_form_is_confident(times, is_confident):
    texts = [*LOG, *(f"#{n} EXHAUST VLV STUCK." for n in range(times))]
    entry = learn(texts, []).entries["vlv"]
    assert (entry.long, entry.confidence >= 0.8) == ("valve", is_confident)


def test_a_misspelling_gets_no_guess(log_glossary):
    slips = {"engien", "gaskt", "cylnder", "instaled", "tightend", "replacment", "mixutre"}
    assert slips.isdisjoint(log_glossary.entries)


def test_a_slashed_form_gets_a_guess_that_the_text_never_holds(log_glossary):
    entries = [log_glossary.entries[short] for short in ("r/h", "l/h", "s/n")]
    assert [entry.long for entry in entries] == ["right hand", "left hand", "serial number"]
    assert all(entry.confidence < 0.6 for entry in entries)


def test_a_phrase_from_advertising_is_never_guessed():
    entries = learn([f"The female group {n} had a G/S and an F/E." for n in range(9)], []).entries
    guesses = " ".join(f"{entry.long} {entry.runners_up}" for entry in entries.values())
    assert entries["g/s"].long
    assert "sex" not in guesses
    assert "female" not in guesses


@pytest.mark.parametrize(
    ("template", "long"),
    [
        ("Checked cyl #{}.", "cylinder"),
        ("Checked #{} cyl.", "cylinder"),
        ("Checked {} cyl.", "cylinders"),
    ],
)
def test_a_form_is_plural_only_after_a_quantity(template, long):
    texts = [each.format(n) for n in range(2, 30) for each in (template, "Checked {} cylinders.")]
    glossary = approve_suggestions(learn(texts, []), 0)
    assert expanded(glossary, template.format(4)) == template.format(4).replace("cyl", long)


def test_the_model_predicts_a_gap_alike_alone_and_in_a_batch(model):
    gap = ("the plane landed on the", "and taxied to the gate.")
    (alone,), (among, _) = model.predict([gap]), model.predict([gap, gap[::-1]])
    assert "runway" in map(model.word, alone.top[:3].tolist())
    assert among.state == pytest.approx(alone.state, abs=1e-3)
    assert np.exp(model.log_probabilities([alone], range(30522))).sum() == pytest.approx(1, 1e-3)


def test_context_chooses_among_the_candidates(model):
    def guess(*notes):
        texts = [f"{note} {day}." for day in ("today", "again") for note in notes]
        return learn(texts, [], language_model=MODEL).entries["temp"].long

    assert (
        guess("The water temp rose to 90 degrees", "Check the air temp and humidity")
        == "temperature"
    )
    assert (
        guess("Monks pray in the Buddhist temp", "The ancient Hindu temp was rebuilt") == "temple"
    )
    found = live(learn(NOTES, [], language_model=MODEL, approval="never"))
    assert {"hosp": "hospital", "appt": "appointment"}.items() <= found.items()


def test_learning_goes_on_and_says_why_if_there_is_no_model(tmp_path, monkeypatch):
    glossary = learn(NOTES, [], language_model=str(tmp_path))
    assert "cannot be loaded" in glossary.notice
    assert glossary.entries["bldg"].long == "building"
    monkeypatch.setattr(pipeline, "is_installed", lambda: False)
    assert "streamer[semantic]" in learn(NOTES, [], language_model=MODEL).notice
