"""What is particular to each method."""

from dataclasses import replace

import pytest

from streamer.values.profile import Condition, Rule
from tests.induction.stories import (
    FILLER,
    accuracy,
    built,
    example,
    matches,
    stories,
    taught,
    trained,
)


def texts(profile):
    return {" ".join("-"[c.present :] + c.word for c in r.conditions): r for r in profile.rules}


def test_hybrid_rules_have_their_laplace_value_and_use_negations():
    rules = texts(built(trained(stories(400), method="hybrid")))
    assert set(rules) == {"flames", "smoke -drill"}
    for rule in rules.values():
        assert rule.weight == pytest.approx((rule.positives + 1) / (rule.positives + 2), abs=1e-4)


def test_hybrid_features_are_the_most_frequent_words_of_the_positives():
    examples = [example(n, f"the 12 smoke {'ash' * (n > 0)} word{n}", True) for n in range(3)]
    profile = built(trained(examples + calm(5), method="hybrid", hybrid_features=2))
    assert profile.features == ("smoke", "ash")


def calm(count):
    return [example(f"calm{n}", "calm day", False) for n in range(count)]


def test_hybrid_only_counts_a_positive_that_is_covered():
    trainer = trained(stories(400), method="hybrid")
    before = built(trainer)
    after = taught(trainer, before, example("x", "flames everywhere", True))
    assert (texts(after).keys(), after.features) == (texts(before).keys(), before.features)
    assert texts(after)["flames"].positives == texts(before)["flames"].positives + 1


def test_hybrid_makes_a_new_rule_from_its_features_where_it_can():
    examples = [example(n, "flames" + " ash" * (n == 0), True) for n in range(4)] + calm(9)
    trainer = trained(examples, method="hybrid", window_positives=1)
    before = built(trainer)
    after = taught(trainer, before, example("x", "ash lava lava", True, at=1))
    assert set(texts(after)) - set(texts(before)) == {"ash"}
    assert after.features == before.features


def test_hybrid_grows_its_features_until_a_rule_is_found():
    trainer = trained([example(1, "flames", True), *calm(9)], method="hybrid")
    after = taught(trainer, built(trainer), example("x", "calm calm calm lava lava rock", True))
    assert after.features == ("flame", "calm", "lava")
    assert "lava" in texts(after)


@pytest.mark.parametrize(("window", "expected"), [(1, "lava"), (4, "ash")])
def test_a_wider_window_makes_hybrid_rules_more_general(window, expected):
    examples = [example(n, "flames lava" if n < 6 else "flames", True, at=n) for n in range(9)]
    examples += [example(n, "flames ash", True, at=n) for n in range(9, 12)]
    trainer = trained(examples + calm(9), method="hybrid", window_positives=window)
    before = replace(built(trainer), features=("lava", "ash"))
    after = taught(trainer, before, example("x", "ash lava", True, at=20))
    assert set(texts(after)) - set(texts(before)) == {expected}


@pytest.mark.parametrize("negatives", [2, 5, 90, 1000])
@pytest.mark.parametrize("text", ["volcano", "the volcano closed the airport"])
def test_a_first_positive_matches_its_own_document_and_not_a_strange_one(text, negatives):
    profile = built(trained([example("x", text, True), *calm(negatives)]))
    assert matches(profile, text)
    assert not matches(profile, "something else")


@pytest.mark.parametrize(("text", "match"), [("sparks fly", True), ("flames painted", False)])
def test_one_correction_flips_its_score_and_leaves_the_rest(text, match):
    trainer = trained(stories(1000))
    before = built(trainer)
    assert matches(before, text) != match
    after = taught(trainer, before, example("x", text, match, at=2000))
    assert matches(after, text) == match
    assert accuracy(after, stories(300, seed=1)) > 0.97


@pytest.mark.parametrize(("yes", "no"), [("good luck", "luck good"), ("飞机", "机飞")])
def test_weighted_learns_phrases(yes, no):
    examples = [
        example(n, f"{FILLER[n // 2]} {no if n % 2 else yes}", n % 2 == 0) for n in range(60)
    ]
    profile = built(trained(examples))
    assert yes in texts(profile)
    assert matches(profile, yes)
    assert not matches(profile, no)


def test_weighted_fits_around_a_pinned_rule():
    trainer = trained(stories(400))
    pinned = Rule((Condition("twice:never", word="never"),), 9), Rule((Condition("flame"),), 9)
    rules = built(trainer, pinned=pinned).rules
    assert sum(rule.weight for rule in rules if rule.conditions[0].term == "flame") == 9


def test_recounting_leaves_weighted_scores_alone():
    trainer = trained(stories(200))
    before = built(trainer)
    trainer.put(stories(100, seed=1))
    after = trainer.recount(before)
    assert after != before
    assert [(r.id, r.weight) for r in after.rules] == [(r.id, r.weight) for r in before.rules]


def test_the_last_word_of_a_huge_document_is_learned():
    huge = " ".join(f"w{n}" for n in range(50_000))
    examples = [example(n, f"{huge} {'volcano' * (n < 2)}", n < 2) for n in range(4)]
    assert "volcano" in texts(built(trained(examples)))


def test_weighted_follows_the_heavier_examples():
    def learned(yes, no):
        disputed = [
            replace(example(f"x{n}", "sparks", n < 15), weight=yes if n < 15 else no)
            for n in range(30)
        ]
        return built(trained(stories(200) + disputed))

    assert matches(learned(yes=1, no=0.1), "sparks")
    assert not matches(learned(yes=0.1, no=1), "sparks")
