import pytest

from streamer.errors import BadInput
from streamer.rules.keywords import with_keywords
from streamer.rules.syntax import format_rule
from streamer.values.profile import Profile


@pytest.mark.parametrize(
    ("keywords", "rules"),
    [
        (["auth*", "-toner"], ["auth* AND NOT toner"]),
        (["a", "-b", '-"c d"'], ['a AND NOT (b OR "c d")']),
        (['"back * pain"', "shoulder~"], ['"back * pain"', "shoulder~"]),
        (["valve NEAR/3 stuck", "AFFIRMED smoke"], ["valve NEAR/3 stuck", "AFFIRMED smoke"]),
        (["smoke AND cabin", "HAS URL"], ["smoke AND cabin", "HAS URL"]),
        (["salt and pepper", "has failed"], ['"salt and pepper"', '"has failed"']),
        (["e-mail", "C++", "-40", "where is it?"], ['"e mail"', "c++", "40", '"where is it"']),
        (["refund?"], ["refund?"]),
    ],
)
def test_a_keyword_is_a_phrase_a_pattern_a_rule_or_an_exclusion(keywords, rules):
    assert [format_rule(rule) for rule in with_keywords(Profile("p"), keywords).rules] == rules


@pytest.mark.parametrize(
    "keyword",
    ["-toner", "+a +b", "a -b", "a && b", "a^2", "title:a", "/a.b/", '"a b"~3', "[a TO b]", "*"],
)
def test_search_syntax_that_rules_lack_is_refused(keyword):
    with pytest.raises(BadInput, match="keyword"):
        with_keywords(Profile("p"), [keyword])


def test_negation_is_refused_in_a_language_without_cues():
    with pytest.raises(BadInput, match="not in french"):
        with_keywords(Profile("p", language="french"), ["NEGATED fumée"])
