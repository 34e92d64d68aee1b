"""Learning from a sample of the feed."""

import random
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from streamer.induction.examples.feed_sample import Reservoir, draw_sample, priority
from streamer.induction.teacher.single import shifts_by_answers
from streamer.induction.teacher.vector_cache import VectorCache
from streamer.induction.trainer import Trainer
from streamer.rules.keywords import with_keywords
from streamer.settings.rules import RuleSettings
from streamer.text.encoder import DEFAULT_MODEL
from streamer.values.answers import Answers
from streamer.values.document import Document
from streamer.values.example import Example
from streamer.values.profile import Profile
from tests.induction.feeds import SUBJECTS, f1, feed
from tests.induction.stories import built, example, matches, score, taught, trained

SAMPLE = [document for document, _ in feed(600)]


def labels(pairs, complete=True):
    return [Example(d, d, Answers(frozenset([name]), complete=complete), 0) for d, name in pairs]


def with_sample(examples, sample=SAMPLE, **settings):
    trainer = trained(examples, **settings)
    trainer.set_sample((document, document) for document in sample)
    return trainer


def f1_of(profile):
    return f1(partial(matches, profile))


POSITIVES = labels(feed(8, 1, ["fire"]), complete=False)


def test_the_feed_teaches_the_words_that_the_labels_lack():
    examples = labels(feed(12, seed=1))
    assert f1_of(built(with_sample(examples))) > max(0.9, f1_of(built(trained(examples))) + 0.1)


def test_a_yes_with_a_no_for_all_the_others_teaches_as_a_full_label():
    full = labels(feed(18, seed=1))
    grouped = [
        replace(e, answers=Answers(e.answers.yes, frozenset(SUBJECTS) - e.answers.yes))
        for e in full
    ]
    assert built(with_sample(grouped)) == built(with_sample(full))


def test_positives_alone_work_against_the_feed():
    assert "no negatives" in built(trained(POSITIVES)).warming
    profile = built(with_sample(POSITIVES))
    assert profile.status == "active"
    assert f1_of(profile) > 0.8


def test_one_example_claims_its_many_near_copies_in_a_feed_of_templates():
    subjects = ("swans crossed the runway", "coffee was spilled", "bags came late", "a seat broke")
    sample = [Document(str(n), f"{subjects[n % 4]} {n}") for n in range(200)]
    given = Document("given", "two swans crossed the runway")
    profile = built(with_sample(labels([(given, "fire")], complete=False), sample))
    assert [matches(profile, f"{each} 999") for each in subjects] == [True, False, False, False]


def test_labels_for_some_subjects_do_not_claim_the_whole_feed():
    profile = built(with_sample(labels(feed(24, 1, ["fire", "flood", "theft"]))))
    assert f1_of(profile) > 0.8


def test_labels_that_are_no_random_sample_do_not_set_the_share():
    examples = labels(feed(20, 1, ["fire"]) + feed(5, 2, list(SUBJECTS)[1:]))
    assert f1_of(built(with_sample(examples))) > 0.8


def test_keywords_alone_learn_related_words():
    started = with_keywords(Profile("fire"), SUBJECTS["fire"][:5])
    missed = [pair for pair in feed(240, seed=99) if not matches(started, pair[0])]
    profile = with_sample([]).rebuild(started)
    related, others = (
        [score(profile, each) for each, subject in missed if (subject == "fire") == is_related]
        for is_related in (True, False)
    )
    assert len(related) > 10
    assert min(related) > max(others)


def test_a_few_answers_at_the_threshold_extend_keywords_to_the_related_words():
    trainer, unanswered = with_sample([]), dict(feed(600))
    profile = trainer.rebuild(started := with_keywords(Profile("fire"), SUBJECTS["fire"][:5]))
    for _ in range(4):
        ranked = sorted(unanswered, key=lambda each: abs(score(profile, each) - 0.5))
        for each in *ranked[:4], ranked[len(ranked) // 2]:  # Review draws one in five at random.
            trainer.put([example(each.id, each.text, unanswered.pop(each) == "fire")])
        profile = trainer.rebuild(profile)
    assert f1_of(profile) > f1_of(started) + 0.15


def test_the_count_of_positives_moves_to_the_rank_where_answers_turn():
    def count(*noes):
        ranks = np.array([*range(5, 75, 5), *noes])
        no_hits = np.zeros((len(ranks), 1), bool)
        shift, _ = shifts_by_answers(2 * np.log(300 / ranks), ranks < 75, no_hits)
        return 300 * np.exp(shift / 2)

    assert 70 < count(*range(80, 160, 5)) < 120
    assert count(2000, 5000) > 230
    assert count() == 300


def test_answers_tell_a_good_keyword_from_a_bad_one():
    fired = np.array([[True, False], [False, True]] * 5)
    _, good, bad = shifts_by_answers(np.zeros(10), fired[:, 0], fired)
    assert good > 1 > -0.5 > bad


def test_keywords_alone_are_taught_about_as_many_documents_as_they_match():
    started = with_keywords(Profile("fire"), SUBJECTS["fire"][:5])
    hits = sum(matches(started, each.text) for each in SAMPLE)
    assert hits <= with_sample([]).rebuild(started).taught_positives <= 1.1 * hits


def test_counts_and_examples_are_of_peoples_labels_only():
    trainer = with_sample(POSITIVES)
    profile = built(trainer)
    assert 50 < profile.taught_positives < 150 < profile.taught_negatives
    assert len(trainer) == len(POSITIVES)
    assert all(rule.positives <= len(POSITIVES) and not rule.negatives for rule in profile.rules)
    assert {id for rule in profile.rules for id in rule.examples} <= trainer.ids()


def test_a_person_outranks_the_teacher():
    text = SAMPLE[0].text
    assert matches(built(with_sample(POSITIVES)), text)
    assert not matches(built(with_sample([*POSITIVES, example("x", text, False)])), text)


@pytest.mark.parametrize(("text", "match"), [(SAMPLE[0].text, False), ("sparks fly", True)])
def test_an_update_without_the_sample_follows_the_label_and_keeps_the_lesson(text, match):
    before = built(with_sample(POSITIVES))
    after = taught(trained(POSITIVES), before, example("x", text, match))
    assert (matches(before, text), matches(after, text)) == (not match, match)
    assert f1_of(after) > f1_of(before) - 0.1


@pytest.mark.parametrize("examples", [POSITIVES, labels(feed(18, seed=1))])
def test_a_rebuild_ignores_order_and_earlier_samples(examples):
    other = with_sample(examples[::-1], [d for d, _ in feed(200, seed=7)] + SAMPLE[:50])
    built(other)
    other.set_sample((d, d) for d in random.Random(0).sample(SAMPLE, len(SAMPLE)))
    assert repr(built(other)) == repr(built(with_sample(examples)))


def test_a_small_sample_and_the_hybrid_method_go_untaught():
    examples = labels(feed(18, seed=1))
    assert built(with_sample(examples, SAMPLE[:99])) == built(trained(examples))
    assert built(with_sample(examples), method="hybrid") == built(
        trained(examples), method="hybrid"
    )


@pytest.mark.parametrize("text", ["", "same words", "w{n}"])
@pytest.mark.parametrize("examples", [POSITIVES, POSITIVES[:1], labels(feed(18, seed=1))])
def test_a_feed_that_says_nothing_does_no_harm(text, examples):
    sample = [Document(str(n), text.format(n=n)) for n in range(120)]
    profile = built(with_sample(examples, sample))
    assert not matches(profile, "same words")
    assert profile.warming or matches(profile, examples[0].document)


def test_a_held_out_fold_is_scored_without_its_labels():
    noise = [example(n, f"word{n} other{n}", n % 2 == 0) for n in range(10)]
    trainer = trained(noise)
    folds = [trainer.held_out(Profile("fire"), fold) for fold in range(5)]
    assert sorted(id for ids, _, _ in folds for id in ids) == sorted(trainer.ids())
    assert all(score < 0.5 for _, scores, _ in folds for score in scores)
    assert matches(built(trainer), noise[0].document)


def test_the_encoder_teaches_by_meaning(encoder):
    subjects = {
        "fire": ["smoke", "flames", "a blaze", "burning"],
        "water": ["rain", "a flood", "a downpour", "flooding"],
        "crime": ["a thief", "a robbery", "a burglar", "stealing"],
    }
    places = [f"{a} {b}" for a in ("in", "near", "by") for b in ("town", "school", "port", "home")]
    sample = [
        f"{word} {place}" for words in subjects.values() for word in words for place in places
    ]
    given = [
        (Document(w, f"{w} today"), name) for name, words in subjects.items() for w in words[:2]
    ]
    trainer = Trainer(RuleSettings(), encode=VectorCache(DEFAULT_MODEL))
    trainer.put(labels(given))
    trainer.set_sample((d := Document(text, text), d) for text in sample)
    profile = built(trainer)
    assert matches(profile, "a blaze downtown")
    assert not matches(profile, "a burglar downtown")


def test_each_text_is_encoded_once_until_it_is_dropped(encoder, tmp_path):
    first = VectorCache(DEFAULT_MODEL, tmp_path / "vectors.db")
    assert first(["smoke"])[0] == pytest.approx(encoder.encode(["smoke"])[0], abs=1e-3)
    again = VectorCache(DEFAULT_MODEL, tmp_path / "vectors.db")
    assert again.prepare(["smoke"], seconds=-1)
    again.keep_only([])
    assert not again.prepare(["smoke"], seconds=-1)


def test_the_sample_is_bounded_and_ignores_order_and_repeats():
    drawn = draw_sample(SAMPLE, 100)
    assert len(drawn) == 100
    assert set(draw_sample(SAMPLE[::-1] + SAMPLE, 100)) == set(drawn)
    assert len(draw_sample([replace(SAMPLE[0], text="x" * 10**6)], 100)[0].text) == 4000


def test_the_sample_renews_as_months_pass():
    reservoir = Reservoir(100)
    for day in range(365):
        for n in range(20):
            reservoir.offer(f"{day}-{n}", priority(f"{day}-{n}", day * 86_400))
    days = [int(id.split("-")[0]) for id in reservoir.priorities]
    assert min(days) < 320
    assert sum(day >= 275 for day in days) > 85
