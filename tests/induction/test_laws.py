"""What holds for every method of learning."""

import os
import random
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from streamer.text.stemming import stem
from streamer.text.terms import split_term
from streamer.text.words import words
from streamer.values.answers import Answers
from streamer.values.document import Document
from streamer.values.profile import Condition, Controls, Profile, Rule
from tests.induction.stories import (
    accuracy,
    built,
    example,
    fires,
    matches,
    stories,
    taught,
    trained,
)

pytestmark = pytest.mark.parametrize("method", ["weighted", "hybrid"])


def conditions(profile):
    return [condition for rule in profile.rules for condition in rule.conditions]


def noisy(count):
    """With one label in ten wrong, there are many rules, and many ties between them."""
    return [
        example(each.document.id, each.document.text, not each.answers.yes) if n % 10 == 0 else each
        for n, each in enumerate(stories(count))
    ]


def test_a_rebuild_finds_the_causes(method):
    assert accuracy(built(trained(stories(400), method=method)), stories(300, seed=1)) > 0.97


def test_a_stream_finds_the_causes(method):
    accuracies = []
    for seed in 0, 2, 3, 4:
        trainer, profile, examples = trained([], method=method), Profile("fire"), stories(400, seed)
        for start in range(0, 400, 8):
            profile = taught(trainer, profile, *examples[start : start + 8])
        assert profile.method == method
        accuracies.append(accuracy(profile, stories(300, seed=1)))
    assert sum(accuracies) / 4 > 0.9


def test_a_rebuild_ignores_order_and_whatever_was_held_before(method):
    examples = noisy(300)
    other = trained(stories(200, seed=5), method=method)
    other.put(replace(each, answers=Answers(complete=True)) for each in examples[:40])
    earlier = built(other)
    other.remove(each.document.id for each in stories(200, seed=5))
    for each in random.Random(0).sample(examples, len(examples)):
        other.put([replace(each, at=-each.at)])
    assert repr(other.rebuild(earlier)) == repr(built(trained(examples, method=method)))


def test_a_rebuild_of_a_sampled_search_ignores_order(method, corpora):
    from tools.benchmarks import labelled

    examples = labelled.examples(labelled.load(corpora, "reuters21578").train[:1500])
    one, other = trained(examples, method=method), trained(examples[:20:-1], method=method)
    other.put(examples[:30])
    assert repr(one.rebuild(Profile("acq"))) == repr(other.rebuild(Profile("acq")))


def test_a_rebuild_ignores_the_hash_seed(method):
    script = (
        "from tests.induction.stories import *\n"
        "examples = [example(n, e.document.text, n % 3 == 0) for n, e in enumerate(stories(90))]\n"
        f"print(built(trained(set(examples), method={method!r})))"
    )
    one, other = (
        subprocess.check_output(
            [sys.executable, "-c", script],
            env=os.environ | {"PYTHONHASHSEED": seed},
            cwd=Path(__file__).parents[2],
        )
        for seed in "12"
    )
    assert b"Rule(" in one
    assert one == other


def test_a_removed_example_leaves_no_trace(method):
    trainer = trained(stories(200), method=method)
    before = built(trainer)
    swayed = taught(trainer, before, *(example(f"x{n}", "sparks", True) for n in range(8)))
    assert matches(swayed, "sparks")
    trainer.remove(f"x{n}" for n in range(8))
    assert repr(trainer.rebuild(swayed)) == repr(before)


def test_false_positives_teach(method):
    examples = [example(n, "alarm", True) for n in range(3)] + stories(100)
    trainer = trained(examples, method=method)
    profile = built(trainer)
    assert matches(profile, "alarm clock")
    profile = taught(trainer, profile, *(example(f"x{n}", "alarm clock", False) for n in range(3)))
    assert not matches(profile, "alarm clock")
    assert matches(profile, "flames")


def test_easy_examples_and_those_of_other_profiles_change_nothing(method):
    trainer = trained(stories(300), method=method)
    profile = built(trainer)
    unrelated = replace(example("a", "flames", False), answers=Answers(yes=frozenset(["rain"])))
    trainer.put([unrelated, example("b", "calm", False)])
    assert trainer.update([profile], ["a", "b", "never put"]) == []


@pytest.mark.parametrize("control", ["frozen", "retired"])
def test_a_frozen_or_retired_profile_does_not_learn(method, control):
    trainer = trained(stories(100), method=method)
    profile = replace(built(trainer), controls=Controls(**{control: True}))
    assert taught(trainer, profile, example("x", "sparks", True)) is profile


def test_a_profile_warms_up_and_says_why(method):
    trainer = trained([], method=method, hybrid_threshold=0.65)
    profile = built(trainer)
    assert "too few positives" in profile.warming
    profile = taught(trainer, profile, example(1, "volcano erupts", True))
    assert "no negatives" in profile.warming
    profile = taught(trainer, profile, example(2, "rain falls", False))
    assert "too few negatives" in profile.warming
    assert not profile.rules
    profile = taught(trainer, profile, example(3, "wind blows", False))
    assert profile.status == "active"
    assert matches(profile, "volcano erupts")
    assert not matches(profile, "snow melts")


def test_other_profiles_positives_can_serve_as_negatives(method):
    names = {True: "fire", False: "calm"}
    examples = [
        replace(each, answers=Answers(yes=frozenset([names[each.answers.of("fire")]])))
        for each in stories(200)
    ]
    assert "implied_negatives" in built(trained(examples, method=method)).warming
    profile = built(trained(examples, method=method, implied_negatives=True))
    assert accuracy(profile, stories(200, seed=1)) > 0.9


def test_one_positive_in_a_thousand_gives_useful_rules(method):
    examples = [
        example(n, each.document.text + " volcano" * (n % 1000 == 0), n % 1000 == 0)
        for n, each in enumerate(stories(4000))
    ]
    profile = built(trained(examples, method=method))
    unseen = [each.document.text for each in stories(200, seed=1)]
    assert all(matches(profile, f"{text} volcano") for text in unseen)
    assert not any(matches(profile, text) for text in unseen)


@pytest.mark.parametrize("text", ["smoke drill", "", "!!"])
def test_a_positive_that_reads_like_negatives_ends_and_spoils_nothing(method, text):
    trainer = trained(stories(200) + [example(n, text, False) for n in range(3)], method=method)
    profile = taught(trainer, built(trainer), example("x", text, True))
    assert accuracy(profile, stories(200, seed=1)) > 0.9


def test_documents_without_words_give_a_profile_that_matches_nothing(method):
    trainer = trained([example(n, "", n == 0) for n in range(4)], method=method)
    profile = taught(trainer, built(trainer), example("x", "", True))
    assert not profile.rules
    assert not matches(profile, "anything")


@pytest.mark.parametrize("cause", ["आग", "пожар", "火", "حريق", "🔥"])
def test_any_script_can_be_learned(method, cause):
    examples = [
        example(n, each.document.text.replace("flames", cause), bool(each.answers.yes))
        for n, each in enumerate(stories(200))
    ]
    assert matches(built(trained(examples, method=method)), cause)


def test_limits_hold_after_rebuilds_and_updates(method):
    examples = noisy(300)
    trainer = trained(examples[:200], method=method, max_rules=6, max_conditions=2)
    for profile in (first := built(trainer), taught(trainer, first, *examples[200:])):
        assert 0 < len(profile.rules) <= 6
        assert all(len(rule.conditions) <= 2 for rule in profile.rules)
        assert all(rule.conditions[0].present for rule in profile.rules)
        assert len({rule.id for rule in profile.rules}) == len(profile.rules)


def test_rules_show_real_words_and_true_support(method):
    examples = noisy(300)
    trainer = trained(examples[:200], method=method)
    profile = built(trainer)
    trainer.put(examples[200:])
    profile = trainer.recount(profile)
    assert "flames" in {condition.word for condition in conditions(profile)}
    for rule in profile.rules:
        covered = {e.document.id: bool(e.answers.yes) for e in examples if fires(rule, e.document)}
        assert (rule.positives, rule.negatives) == tuple(map([*covered.values()].count, (1, 0)))
        assert all(covered[id] == (rule.weight > 0) for id in rule.examples)
        for condition in rule.conditions:
            assert tuple(map(stem, words(condition.word))) == split_term(condition.term)[1]


def test_rules_see_expanded_words(method):
    examples = [
        replace(
            each, document=Document(each.document.id, each.document.text.replace("flames", "f"))
        )
        for each in stories(200)
    ]
    examples += [example(n, "f", False) for n in range(60)]
    assert matches(built(trained(examples, method=method)), "flames")


def test_controls_hold_after_rebuilds_and_updates(method):
    examples = [
        replace(each, expanded=Document("", f"{each.document.text} " * 2, each.document.text))
        for each in noisy(300)
    ]
    pinned = Rule((Condition("spark", word="sparks"),), 0.875)
    disabled = Rule((Condition("flame", word="flames"),), 1)
    trainer = trained(examples[:200], method=method)
    first = built(
        trainer,
        pinned=(pinned,),
        disabled=(disabled,),
        banned=(Condition("smoke"),),
        negations=False,
        threshold=0.6,
    )
    for profile in (first, taught(trainer, first, *examples[200:], example("x", "smoke", True))):
        weights = {rule.id: rule.weight for rule in profile.rules}
        assert len(weights) > 1
        assert weights[pinned.id] == 0.875
        assert disabled.id not in weights
        assert all(c.present and "smoke" not in c.term for c in conditions(profile))
        assert profile.threshold == 0.6


def test_a_profile_can_choose_its_own_method(method):
    other = "hybrid" if method == "weighted" else "weighted"
    examples = stories(100)
    chosen = built(trained(examples, method=other), method=method)
    assert chosen.rules == built(trained(examples, method=method)).rules


def test_a_summary_counts_every_example_on_its_side_of_the_threshold(method):
    examples = noisy(200)
    trainer = trained(examples, method=method)
    profile = built(trainer)
    summary = trainer.summarize(profile)
    for name, answer in ("member", True), ("other", False):
        side = [each.document for each in examples if each.answers.of("fire") == answer]
        assert sum(summary[f"{name}s"]) == len(side)
        above = summary[f"{name}_strengths"][round(100 * profile.threshold) :]
        assert sum(above) == sum(matches(profile, document) for document in side)
