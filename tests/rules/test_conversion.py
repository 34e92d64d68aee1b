"""Profiles that 0.1.0 stored, and a change of language."""

from dataclasses import replace

import pytest

from streamer.induction.trainer import Trainer
from streamer.rules.conversion import convert_profile
from streamer.rules.edits import apply_edit
from streamer.rules.export import (
    describe,
    export_profiles,
    profile_from_json,
    profile_to_json,
)
from streamer.rules.export_file import import_profiles
from streamer.settings.rules import RuleSettings
from streamer.text.analyser import ENGLISH, Analyser
from streamer.values.answers import Answers
from streamer.values.document import Document
from streamer.values.edits import AddRule
from streamer.values.example import Example
from streamer.values.profile import Condition, Controls, Profile, Rule
from tests.scoring.samples import matches, profile, scorer

# As that release stored the rules `cafés`, `"C++"` and `"AT&T"`, and a ban of `résumé`.
PINNED = tuple(
    Rule((Condition(term, word=term),), 12.0) for term in ("cafés", "c", "at t", "runway")
)
CONTROLS = Controls(pinned=PINNED, banned=(Condition("résumé", word="résumé"),))
OLD = Profile("old", rules=PINNED, controls=CONTROLS, terms_version=1)


def rebuilt(start, yes, no, language="english", fields=()):
    trainer = Trainer(RuleSettings(), language)
    for number, text in enumerate([*yes, *no]):
        document = Document(str(number), text, fields=fields[number] if fields else ())
        answers = Answers(frozenset([start.name] if number < len(yes) else []), complete=True)
        trainer.put([Example(document, document, answers, number)])
    return trainer.rebuild(start)


def test_an_old_profile_reads_text_as_before_beside_a_new_one():
    both = scorer(profile_from_json(profile_to_json(OLD)), profile("new", {"(cafe OR c)": 9}))
    texts = ["cafés", "cafe", "C++", "run\u00adway"]
    labels = [set(m["labels"]) for m in both.score([Document("d", text) for text in texts])]
    assert labels == [{"old", "new"}, {"new"}, {"old"}, set()]


def test_hand_written_rules_and_bans_survive_the_first_rebuild():
    new = rebuilt(OLD, ["my résumé attached", "a resume attached"] * 4, ["lunch menu"] * 8)
    assert new.terms_version == 3
    assert all(matches(new, text) for text in ("cafés", "cafe", "C++", "AT&T", "run\u00adway"))
    assert PINNED[-1].id in {rule.id for rule in new.controls.pinned}
    assert describe(new)["controls"]["banned"] == ["résumé"]
    assert not any("sum" in rule["text"] for rule in describe(new)["rules"])


def test_a_new_rule_that_the_old_terms_would_misread_converts_the_profile():
    old = replace(profile("p", {"bird": 9}), terms_version=1)
    assert apply_edit(old, AddRule(profile="p", text="goose")).terms_version == 1
    edited = apply_edit(old, AddRule(profile="p", text='"C++"'))
    assert (matches(edited, "C++"), matches(edited, "vitamin C")) == (True, False)


@pytest.mark.parametrize("analyser", [ENGLISH, Analyser("german"), Analyser("english", 1)])
def test_groups_phrases_and_fields_are_stored_and_exported_in_any_language(analyser):
    text = '(Häuser OR "rote alte Dächer" OR n > 5) AND NOT plan = "A ""B"""'
    original = convert_profile(profile("p", {text: 9}), analyser)
    for copy in (
        profile_from_json(profile_to_json(original)),
        *import_profiles(export_profiles([original])),
    ):
        assert copy == original
        assert describe(copy)["rules"][0]["text"] == text.replace("Häu", "häu").replace("Dä", "dä")
        assert matches(copy, "ein Haus") == (analyser.language == "german")


def test_a_rebuild_learns_in_the_language_of_the_settings():
    new = rebuilt(Profile("p"), ["die Rechnungen fehlen"] * 6, ["die Lieferung kam"] * 6, "german")
    assert matches(new, "Rechnung fehlen")
    assert all("`" not in rule["text"] for rule in describe(new)["rules"])


def test_fields_are_learned_and_can_be_banned():
    fields = [(("plan", "Gold" if n < 20 else "free"), ("n", float(n % 7))) for n in range(60)]
    texts = ["help"] * 20, ["help"] * 40
    learned = rebuilt(Profile("p"), *texts, fields=fields)
    assert describe(learned)["rules"][0]["text"] == 'plan = "gold"'
    banned = Controls(banned=learned.rules[0].conditions)
    assert not rebuilt(Profile("p", controls=banned), *texts, fields=fields).rules


def test_a_threshold_on_a_number_is_learned():
    fields = [(("amount", 40.0 * (60 - n)),) for n in range(60)]
    learned = rebuilt(Profile("p"), ["help"] * 36, ["help"] * 24, fields=fields)
    documents = [Document("d", "help", fields=(("amount", n),)) for n in (990.0, 1010.0)]
    assert [m["labels"] for m in scorer(learned).score(documents)] == [[], ["p"]]
