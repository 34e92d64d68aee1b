"""Negation, nearness, word parts and technical text. The sentences are model-written."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from streamer.text import technical
from streamer.text.analyser import ENGLISH, TermLocator
from streamer.text.technical import NAMES, kinds_in, prose
from streamer.text.templates import template_terms
from streamer.values.document import Document
from tests.text.test_analyser import fires


@pytest.mark.parametrize(
    ("words", "text", "affirmed", "negated"),
    [
        ("eye", "Employee denied eye pain", False, True),
        ('"eye pain"', "He denied any eye pain.", False, True),
        ("eye", "Acid splashed in his left eye; he had no eye protection on", True, True),
        ("snow", "There was no ice or snow", False, True),
        ("smoke", "No smoke seen in the hold", False, True),
        ("smoke", "Smoke was not seen.", False, True),
        ("seen", "Smoke was not seen.", False, True),
        ("change", "no change in the pain", False, True),
        ("pain", "no change in the pain", True, False),
        ("smoke", "We didn’t see smoke", False, True),
        ("smoke", "No fire, but smoke filled the cabin", True, False),
        ("smoke", "No fire. Smoke filled the cabin", True, False),
        ("smoke", "Not only smoke was seen", True, False),
        ("smoke", "SMOKE FROM NO 2 ENGINE", True, False),
        ("pain", "no fever, chills, nausea or pain", False, True),
        ("slipped", "He did not see the ice and slipped", True, False),
        ("fracture", "A fracture was ruled out", False, True),
        ("fracture", "We cannot rule out a fracture", True, False),
        ("seven", "no one two three four five six seven", True, False),
        ("smoke", "no fire", False, False),
    ],
)
def test_a_mention_is_negated_inside_the_scope_of_a_cue(words, text, affirmed, negated):
    assert fires(f"AFFIRMED {words}", text) == affirmed
    assert fires(f"NEGATED {words}", text) == negated
    assert fires(words, text) == (affirmed or negated)


@pytest.mark.parametrize(
    ("text", "negated"),
    [
        ("Es gab keinen Rauch.", True),
        ("Rauch wurde nicht festgestellt", True),
        ("Kein Feuer, sondern Rauch", False),
        ("Nicht nur Rauch", False),
    ],
)
def test_german_has_cues_of_its_own(text, negated):
    assert fires("NEGATED Rauch", text, "german") == negated
    assert fires("AFFIRMED Rauch", text, "german") != negated


@pytest.mark.parametrize(
    ("rule", "text", "expected"),
    [
        ("valve NEAR/3 stuck", "the valves were found to stuck", True),
        ("valve NEAR/3 stuck", "a stuck bleed valve", True),
        ("valve NEAR/3 stuck", "the valve was found to be stuck", False),
        ("valve NEAR/0 valve", "a valve", False),
        ('"bleed valve" NEAR/1 stu*', "stuck: left bleed valve", True),
        ("hydraul*", "HYDRAULICS failed", True),
        ("authenticat*", "authentication", True),
        ("auth*", "oauth", False),
        ("*rechnung*", "die Schlussrechnungen", True),
        ("*pump", "fuelpumps", True),
        ("te?t", "a text", True),
        ("te?t", "a tempt", False),
        ('"back * pain"', "back and pain", True),
        ('"back * pain"', "back pain", False),
        ("shoulder~", "left sholder", True),
        ("shoulder~", "his shuolders", True),
        ("shoulder~", "he should", False),
        ("hydraulic~", "hidralic leak", True),
        ("hydraul* TWICE", "hydraulic hydraulics", True),
        ("NEGATED leak*", "no leakage", True),
    ],
)
def test_nearness_and_word_parts(rule, text, expected):
    assert fires(rule, text) == expected


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("see https://example.org/a#b.", {"url"}),
        ("write to a.b@example.org", {"email"}),
        (r"in C:\Users\me and /usr/lib/x", {"path"}),
        ("since 3fa9c1d", {"hash"}),
        ("run\n```\nls\n```", {"code"}),
        ('Traceback (most recent call last):\n  File "a.py", line 3', {"trace"}),
        ("Error\n\tat org.a.Main.run(Main.java:12)", {"trace"}),
        ("a/c and/or 1/2/2020, a decade faced 1234567 at 10:30 (est.)", set()),
    ],
)
def test_technical_parts_are_told_from_prose(text, kinds):
    assert kinds_in(text) == kinds
    assert {kind for kind, name in NAMES.items() if fires(f"HAS {name}", text)} == kinds


PIECES = [*"@/\\_.-: \n", "www", "com", "a", "c", "0", "12", "x", "abcd", "deadbeef", "12345678"]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
@example("deadbeef-abcd-abcd-abcd-deadbeefabcd 1.22.3 0X12 www.1")
def test_reading_only_the_marked_pieces_misses_no_technical_part(text):
    found = [each.span() for each in technical._inline(text)]
    assert found == [each.span() for each in technical._INLINE.finditer(text)]


def test_words_in_technical_parts_are_searchable_but_are_not_prose():
    text = "Crash on Windows_NT, see https://example.org/1#issuecomment-123456"
    assert fires("nt AND issuecomment", text)
    assert ENGLISH.words(prose(Document("d", text)).text) == ["crash", "on", "see"]


def test_a_template_is_the_lines_that_most_documents_share():
    forms = [Document(str(n), f"Steps to reproduce:\ncrash {n}") for n in range(6)]
    found = template_terms([*forms, Document("x", "hello")], ENGLISH)
    assert found == {"step", "to", "reproduc", "step to", "to reproduc"}
    assert not template_terms(forms[:4], ENGLISH)


@pytest.mark.parametrize(
    ("term", "marked"),
    [
        ("negated:smoke", ["Smoke"]),
        ("affirmed:smoke", ["smoking"]),
        ("near:1\tsee\tsmoke", ["smoking", "see"]),
        ("smok*", ["Smoke", "smoking"]),
        ("has:url", ["www.example.org"]),
    ],
)
def test_each_condition_knows_its_place_in_the_text(term, marked):
    text = "No Smoke, but smoking: see www.example.org"
    assert [text[a:b] for a, b in TermLocator(ENGLISH, text, False).spans(term)] == marked
