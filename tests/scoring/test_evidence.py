"""Word evidence in `matches` and in explanations, against sums that are worked out here."""

from dataclasses import replace

from streamer.values.document import Document
from streamer.values.evidence import WordEvidence
from streamer.values.profile import Controls
from tests.scoring.samples import profile, rule, scorer

# It has 7 distinct words and 8 pairs, so the divisor is sqrt(7 + 8 + 10) = 5.
DOCUMENT = Document("d", "birds hit wings; birds flew off, off: no damage")
EVIDENCE = WordEvidence(
    {"bird": 10, "bird hit": 5, "wing": 5, "flew": 1, "negated:damag": -2, "goos": 9},
    {"bird hit": "birds hit", "negated:damag": "damage"},
)
STRIKE = profile("strike", {"wing": 1.0}, evidence=EVIDENCE, adjustments=WordEvidence({"flew": 1}))


def match_and_entry(chosen, document=DOCUMENT):
    explanation = scorer(chosen).explain(document)
    return next(iter(explanation["matches"]), None), explanation["profiles"][0]


def test_a_match_names_its_three_strongest_words_and_weighs_them_all():
    match, _ = match_and_entry(STRIKE)
    assert match["evidence"] == {
        "weight": 5.386,  # (10 * (1 + ln 2) + 5 + 5 + (1 + 1) - 2) / 5
        "words": [
            {"text": "bird", "weight": 3.386},
            {"text": "birds hit", "weight": 1.0},
            {"text": "wing", "weight": 1.0},
        ],
    }


def test_an_explanation_locates_the_words_for_and_against_and_adds_up():
    _, entry = match_and_entry(STRIKE)
    found = [
        (
            word["text"],
            word["weight"],
            [DOCUMENT.text[s["start"] : s["end"]] for s in word["spans"]],
        )
        for word in entry["evidence"]["words"]
    ]
    assert found == [
        ("bird", 3.386, ["birds", "birds"]),
        ("birds hit", 1.0, ["birds hit"]),
        ("wing", 1.0, ["wings"]),
        ("flew", 0.4, ["flew"]),
        ("NEGATED damage", -0.4, ["damage"]),
    ]
    assert entry["arithmetic"] == "logistic(-4 + 1 + words 5.386) = logistic(2.386) = 0.9158"


def test_words_beyond_the_ten_strongest_are_one_sum():
    words = [f"w{n}" for n in range(20)]  # With 19 pairs, the divisor is 7.
    many = profile("p", {}, evidence=WordEvidence({w: 7 * n for n, w in enumerate(words)}))
    evidence = match_and_entry(many, Document("d", " ".join(words)))[1]["evidence"]
    assert [word["text"] for word in evidence["words"]] == words[:9:-1]
    assert (evidence["weight"], evidence["rest"]) == (sum(range(20)), sum(range(10)))


def test_a_decisive_pin_overrules_the_words_against_it():
    veto = rule("flew", -8.0)
    _, entry = match_and_entry(replace(STRIKE, rules=(veto,), controls=Controls(pinned=(veto,))))
    assert (entry["evidence"]["weight"], entry["evidence"]["overruled"]) == (0, True)
    assert entry["log_odds"] == -12


def test_with_rules_only_the_words_neither_count_nor_show():
    alone = replace(STRIKE, rules=(rule("wing"),), controls=Controls(rules_only=True))
    match, entry = match_and_entry(alone)
    assert "evidence" not in match.keys() | entry.keys()
    assert entry["arithmetic"] == "logistic(-4 + 5) = logistic(1) = 0.7311"
