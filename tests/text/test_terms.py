import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.text.analyser import terms
from streamer.text.terms import (
    make_term,
    split_term,
)
from streamer.text.words import PAUSE, join_words, word_spans, words
from streamer.values.document import Document


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don't re-use B737_MAX!", ["don", "t", "re", "use", "b737", "max"]),
        ("STRASSE Straße ΟΔΌΣ οδός", ["strasse", "strasse", "οδόσ", "οδόσ"]),
        ("cafe\u0301 CAFÉ ＣＡＦÉ", ["café"] * 3),
        ("İzmir izmir", ["izmir"] * 2),
        ("हिन्दी भाषा, தமிழ்", ["हिन्दी", "भाषा", "தமிழ்"]),
        ("مَدْرَسَة كبيرة", ["مَدْرَسَة", "كبيرة"]),
        ("飞机A320起飞", ["飞", "机", "a320", "起", "飞"]),
        ("ที่ทำ", ["ที่", "ทำ"]),
        ("항공기 이륙", ["항공기", "이륙"]),
        ("great😀❤️", ["great", "😀", "❤"]),
        ("\ud800 \x00 …", []),
    ],
)
def test_words_in_any_script_are_words(text, expected):
    assert words(text) == expected


@given(st.text() | st.text(st.characters(max_codepoint=127)))
def test_spans_hold_the_same_words(text):
    spans = list(word_spans(text))
    assert [word for word, _, _ in spans] == words(text)
    assert all(words(text[start:end]) == [word] for word, start, end in spans if word != PAUSE)


@given(st.text())
def test_words_can_be_written_down_and_read_again(text):
    assert words(join_words(words(text))) == words(text)


def test_a_document_has_terms_of_every_kind():
    assert terms(Document("1", text="Card 404", title="My cards")) == {
        *("my", "card", "404", "title:my", "title:card"),
        *("twice:card", "my card", "card 404", "digits:3"),
    }


def test_both_the_short_and_the_long_form_are_terms():
    held = terms(Document("1", "TKOF wet"), Document("1", "TAKEOFF wet"))
    assert held == {"tkof", "takeoff", "wet", "tkof wet", "takeoff wet"}


@given(st.text(), st.text())
def test_a_term_can_be_taken_apart(text, title):
    for term in terms(Document("1", text, title)):
        assert make_term(*split_term(term)) == term
