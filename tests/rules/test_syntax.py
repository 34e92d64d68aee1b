import contextlib
import random
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamer.errors import BadInput
from streamer.rules.syntax import format_rule, parse_rule
from streamer.text.stemming import stem
from streamer.text.terms import make_term
from streamer.text.words import join_words, words
from streamer.values.profile import Condition, Rule

KEYWORDS = ["and", "or", "not", "in", "title", "twice", "number", "of", "4", "digits", "ın"]


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ('runway AND engines AND NOT "bird strikes"', ["runway", "engin", "bird strike"]),
        ("rejected IN TITLE AND NOT oil TWICE", ["title:reject", "twice:oil"]),
        ("NUMBER OF 4 DIGITS AND NOT NUMBER OF 1 DIGIT", ["digits:4", "digits:1"]),
        ("NUMBER OF 12+ DIGITS AND number AND 1987", ["digits:12", "number", "1987"]),
        ('"not" AND NOT "and" TWICE', ["not", "twice:and"]),
        (
            '(smoke OR "hot oil smell" OR haze TWICE) AND cabin',
            ["any:hot oil smell\nsmoke\ntwice:haze", "cabin"],
        ),
        (
            'c++ AND NOT "Plan B" = "Gold" AND n >= 2.50',
            ["c++", "field:plan b\t=\tgold", "field:n\t>=\t2.5"],
        ),
        ('AFFIRMED smoke AND NOT NEGATED "eye pains"', ["affirmed:smoke", "negated:eye pain"]),
        ('valves NEAR/3 "got stuck"', ["near:3\tgot stuck\tvalv"]),
        ('*rechnung* AND shoulder~ AND "back * pain"', ["*rechnung*", "shoulder~", "back * pain"]),
        ("HAS STACK TRACE AND has AND negated", ["has:trace", "has", "negat"]),
        ('"東京" AND улица AND 🙂', ["東 京", "улица", "🙂"]),
    ],
)
def test_a_rule_names_its_terms_and_prints_as_it_was_written(text, terms):
    conditions = parse_rule(text)
    assert [condition.term for condition in conditions] == terms
    assert format_rule(Rule(conditions, 1)) == text


def test_case_spacing_order_and_curly_quotes_do_not_change_a_rule():
    loose = parse_rule("  not “Bird-Strike”\tand RUNWAYS in title ")
    assert Rule(loose, 1).id == Rule(parse_rule('runway IN TITLE AND NOT "bird strike"'), 1).id


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("", "column 1: expected a word"),
        ("runway AND", "column 11: expected a word"),
        ("runway takeoff", "column 8: expected AND"),
        ("a OR b AND c", "column 8: put the alternatives in brackets"),
        ('a AND "bird strike', "column 7: this quote is never closed"),
        ("a AND b OR c", "column 9: put the alternatives in brackets"),
        ("(a AND b) OR c", "column 4: brackets hold alternatives"),
        ("(a OR NOT b)", "column 7: an alternative cannot hold NOT"),
        ("(" * 100_000, "column 2: an alternative cannot hold"),
        ("a)", "column 2: this bracket was never opened"),
        ("(a OR b) IN TITLE", "column 10: write IN TITLE or TWICE after each"),
        ("amount > lots", "column 10: > compares numbers"),
        ("plan = AND a", "column 8: expected a value"),
        ('"' + "a " * 201 + '"', "column 1: a phrase has at most 200"),
        ("NOT NOT a", "column 5: expected a word"),
        ("a AND (b", r"column 9: expected OR or \)"),
        ("run^2", r"column 4: \^ has no meaning"),
        ("*", "column 1: expected a word"),
        ("ab~", "column 1: ~ follows a word of 3 letters"),
        ("roam~0.8", "column 1: write ~, ~1 or ~2"),
        ('"a b"~3', "column 6: NEAR joins two words"),
        ("a NEAR b", "column 3: NEAR joins two words"),
        ("a NEAR/101 b", "column 3: expected the most words"),
        ("HAS wings", "column 5: after HAS, expected one of URL"),
        ("NEGATED a TWICE", "column 11: NEGATED does not combine"),
        ("-closed", "column 1: - has no meaning"),
        ('"a b" TWICE', "column 7: IN TITLE and TWICE apply to one word"),
        ("a IN text", "column 6: expected TITLE"),
        ("NUMBER OF 0 DIGITS", "column 11: expected a count"),
        ("NUMBER OF 3", "column 12: expected DIGITS"),
        ("bird AND NOT birds", "column 10: the rule already tests"),
        ('"..."', "column 1: expected a word"),
        ("`title:a`", "column 1: a stem holds no colon"),
        ("`a\ud800`", "column 1: a stem holds no colon and no unprintable"),
        (" AND ".join("abcdefghijklmnopq"), "column 97: a rule has at most 16"),
    ],
    ids=lambda text: text[:20].encode(errors="replace").decode(),
)
def test_a_malformed_rule_is_refused_with_its_column(text, fault):
    with pytest.raises(BadInput, match=fault):
        parse_rule(text)


def test_a_group_is_the_same_in_any_order_and_with_one_word_is_that_word():
    assert parse_rule("smoke or fumes OR Smoking") == parse_rule("(fume OR smoke)")
    assert parse_rule("(smoke OR smoking) AND plan != a") == parse_rule("smoke AND NOT plan = a")


@st.composite
def conditions(draw):
    word = st.sampled_from(KEYWORDS) | st.text().map(words).filter(bool).map(lambda found: found[0])
    kind = draw(st.sampled_from(["word", "title", "twice", "phrase", "digits"]))
    if kind == "digits":
        real = stems = [str(draw(st.integers(1, 12)))]
    else:
        real = [draw(word) for _ in range(2 if kind == "phrase" else 1)]
        stems = list(map(stem, real))
    shown = draw(st.sampled_from([join_words(real), " ".join(real), "", "another"]))
    return Condition(make_term(kind, stems), draw(st.booleans()), shown)


@settings(max_examples=300)
@given(st.lists(conditions(), min_size=1, max_size=4, unique_by=lambda each: each.term))
def test_every_printed_rule_parses_back(drawn):
    assert parse_rule(format_rule(Rule(tuple(drawn), 1))) == tuple(drawn)


def test_every_character_that_folding_changes_survives_printing():
    signs = list(map(chr, range(128, sys.maxunicode + 1)))
    changed = set(words(" ".join(signs))).difference(signs)
    assert "ss" in changed
    for word in changed:
        condition = Condition(stem(word), word=word)
        assert parse_rule(format_rule(Rule((condition,), 1))) == (condition,)


PIECES = [
    *KEYWORDS,
    *' "`“”:()=<>!+#&.\t\n\0\u00ad\u0301\ud800éİß東℀🙂',
    *(" AND ", " OR ", " OR ", " NOT ", " = ", " >= ", "a", "b c", "-1.50", "1e5", ".net", "C++"),
    *("*", "?", "~", "~2", " NEAR/2 ", "NEGATED ", "HAS "),
]
RULES = [
    '(a OR "b c d" OR `e`) AND NOT f IN TITLE',
    '"x y" != "z" AND (n < 5 OR NUMBER OF 2 DIGITS)',
    'AFFIRMED "ab* c" AND (word~ NEAR/3 e?f OR HAS URL)',
]


def test_any_text_is_refused_or_is_a_rule_that_prints():
    """Seeded fuzzing: random pieces, and valid rules with pieces put in."""
    rng, accepted = random.Random(0), 0
    for _ in range(12_000):
        text = rng.choice(["", *RULES])
        for piece in rng.choices(PIECES, k=rng.randint(1, 2 if text else 6)):
            at = rng.randint(0, len(text))
            text = text[:at] + piece + text[at + rng.randrange(2) :]
        parsed = None
        with contextlib.suppress(BadInput):
            parsed = parse_rule(text)
        if parsed:
            accepted += 1
            wordless = tuple(Condition(each.term, each.present) for each in parsed)
            for conditions in (parsed, wordless):
                printed = format_rule(Rule(conditions, 1)).encode().decode()
                assert parse_rule(printed) == parsed, text
    assert accepted > 1000
