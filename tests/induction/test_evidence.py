"""Word evidence beside the rules, and what each kind of answer is worth."""

from dataclasses import replace

import numpy as np
import pytest

from streamer.abbreviations.glossary import Glossary
from streamer.induction.examples.index import Index
from streamer.induction.linear import fit_linear
from streamer.induction.scored_rows import ScoredRows
from streamer.rules.export import profile_from_json, profile_to_json
from streamer.rules.relevance import logistic
from streamer.rules.syntax import parse_rule
from streamer.scoring.scorer import Scorer
from streamer.settings.scoring import ScoringSettings
from streamer.text.analyser import Analyser
from streamer.values.profile import Condition, Controls, Profile, Rule
from tests.induction.stories import accuracy, built, example, matches, stories, taught, trained


@pytest.mark.parametrize("is_svm", [False, True])
def test_the_solver_finds_where_the_gradient_is_zero(is_svm):
    chance = np.random.default_rng(0)
    rows, signs = chance.normal(size=(40, 6)), chance.choice([-1.0, 1.0], (40, 1))
    costs = chance.random((40, 2)) * (chance.random((40, 2)) > 0.2)
    duals = fit_linear(lambda a: rows @ (rows.T @ a), signs, costs, signs if is_svm else None)
    errors = rows @ rows.T @ duals - signs
    errors *= (errors * signs < 0) | (not is_svm)
    assert np.abs(rows.T @ (duals + 2 * costs * errors)).max() < 0.01


def test_learning_scores_its_examples_as_the_scorer_does():
    examples = [
        example(
            n, f"{e.document.text} {e.document.text[:9]}", bool(e.answers.yes), title="no smoke"
        )
        for n, e in enumerate(stories(80))
    ]
    trainer = trained(examples)
    profile = built(trainer, pinned=(Rule(parse_rule("bar"), 12),))
    profile = taught(trainer, profile, example("x", "dok dum sparks", True))
    assert profile.adjustments
    index = Index()
    index.add(examples)
    scorer = Scorer([profile], Glossary(), ScoringSettings())
    [matrix] = scorer.score_matrices([each.document for each in examples])
    log_odds, some = ScoredRows(index).log_odds(profile), np.arange(len(index))[::-7]
    assert logistic(log_odds) == pytest.approx(matrix.scores[0], abs=1e-3)
    assert ScoredRows(index, some).log_odds(profile) == pytest.approx(log_odds[some])


def test_rare_words_are_evidence_and_not_rules():
    trainer = trained([*stories(200), *(example(n, f"lava{n} bar", True) for n in range(40))])
    profile = built(trainer)
    assert matches(profile, "lava7 bar")
    assert not matches(profile, "x")
    assert 0 < len(profile.rules) <= 25
    assert min(rule.positives + rule.negatives for rule in profile.rules) >= 3


def test_a_ban_and_a_disabled_rule_keep_their_words_out_of_the_evidence():
    trainer = trained(stories(200))
    profile = built(
        trainer, banned=(Condition("smoke"),), disabled=(Rule(parse_rule("flames"), 1),)
    )
    answer = not matches(profile, text := "smoke and flames at home")
    profile = taught(trainer, profile, example("x", text, answer))
    terms = [*profile.evidence, *profile.adjustments]
    assert "home" in terms
    assert not [term for term in terms if "smoke" in term or "flame" in term]


def test_rules_alone_learn_no_evidence():
    trainer = trained(stories(400))
    profile = taught(trainer, built(trainer, rules_only=True), example("x", "sparks", True))
    assert not profile.evidence
    assert not profile.adjustments
    assert accuracy(profile, stories(200, seed=1)) > 0.97


@pytest.mark.parametrize("keywords", [(), ("flames",)])
def test_lists_from_before_a_profile_existed_do_not_speak_against_it(keywords):
    old = [example(n, e.document.text + " flames" * (n < 25), False) for n, e in enumerate(CALM)]
    trainer = trained(old + [example(f"x{n}", f"flames lava{n}", True) for n in range(3)])
    profile = Profile("fire", controls=Controls(keywords=keywords))
    assert not matches(trainer.rebuild(profile), old[0].document)
    later = trainer.rebuild(replace(profile, epoch=1))
    assert matches(later, "flames in the hall")
    assert not any(matches(later, each.document) for each in old[25:])


CALM = [each for each in stories(500) if not each.answers.yes]


def test_an_imported_profile_keeps_its_language_when_it_learns():
    pinned = (Rule(parse_rule("Rechnung", Analyser("german")), 12),)
    profile = Profile("fire", rules=pinned, controls=Controls(pinned=pinned), language="german")
    trainer = trained([*stories(40), example("x", "Mahnungen", True)])
    profile = replace(trainer.rebuild(replace(profile, imported=True)), imported=False)
    profile = taught(trainer, profile, example("y", "Gutschriften", True))
    for each in profile, trainer.rebuild(profile_from_json(profile_to_json(profile))):
        assert all(matches(each, text) for text in ("Rechnungen", "Mahnung", "Gutschrift"))


def test_a_profile_of_all_but_one_word_does_not_match_a_strange_text():
    texts = [each.document.text for each in CALM[:60]]
    examples = [
        example(n, f"in the {t}" + " drill" * (n < 20), n >= 20) for n, t in enumerate(texts)
    ]
    profile = built(trained(examples))
    assert all(matches(profile, each.document) for each in CALM[60:80])
    assert not matches(profile, "coffee in the hold")
