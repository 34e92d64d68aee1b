from dataclasses import replace

import pytest

from streamer.demo.sample import labelled_reports
from streamer.values.answers import Answers
from streamer.values.document import Document
from streamer.values.example import Example
from streamer.values.profile import Profile
from tests.induction.stories import built, example, matches, stories, taught, trained

LOOSE = Document("loose", "A BIRD WAS LOOSE IN THE CABIN.")


@pytest.mark.parametrize(
    "answers", [Answers(no=frozenset(["bird-strike"])), Answers(complete=True)]
)
def test_a_person_is_never_outvoted_but_a_machine_is(answers):
    trainer, given = demo_trainer(), Example(LOOSE, LOOSE, answers, 0)
    trainer.put([given])
    assert not matches(trainer.rebuild(Profile("bird-strike")), LOOSE)
    trainer.put([replace(given, of_people=Answers())])
    assert matches(trainer.rebuild(Profile("bird-strike")), LOOSE)


def test_the_times_of_labels_make_no_difference():
    examples = [*stories(200), example("x", "flames painted", False)]
    at_once, apart = (
        built(trained(replace(each, at=n * gap) for n, each in enumerate(examples)))
        for gap in (0, 10**6)
    )
    assert at_once == apart


def test_a_correction_makes_no_rule_and_leaves_a_keyword_on():
    trainer = trained(stories(200))
    before = built(trainer, keywords=("lava",))
    after = taught(trainer, before, example("x", "lava lamp on sale", False))
    assert after.rules == before.rules
    assert after.evidence is before.evidence
    for profile in after, trainer.rebuild(after):
        assert not matches(profile, "a lava lamp on sale")
        assert matches(profile, "lava flows")


def demo_trainer():
    examples = [
        Example(each.document, each.document, Answers(frozenset(each.labels), complete=True), 0)
        for each in labelled_reports()
    ]
    return trained(examples)


@pytest.mark.parametrize("complete", [False, True])
def test_near_copies_of_a_correction_hold_at_every_later_version(complete):
    trainer, name = demo_trainer(), frozenset(["bird-strike"])
    profile = trainer.rebuild(Profile("bird-strike"))
    copies = [LOOSE.text, "A SMALL BIRD WAS LOOSE IN THE CABIN.", f"TODAY {LOOSE.text} AGAIN"]
    assert all(matches(profile, text) for text in copies)
    no = Answers(complete=True) if complete else Answers(no=name)
    profile = taught(trainer, profile, Example(LOOSE, LOOSE, no, 10**6))
    for n, text in enumerate(["VULTURE DENTED THE RADOME.", "A BIRD HIT THE CABIN WINDOW."], 2):
        later = Document(text, text)
        profile = taught(trainer, profile, Example(later, later, Answers(name), n * 10**6))
        for version in profile, trainer.rebuild(profile):
            assert matches(version, f"{text} AGAIN")
            assert not any(matches(version, copy) for copy in copies)
            assert matches(version, "BIRD STRIKE ON CLIMB.")


def test_three_positives_among_three_thousand_match():
    texts = ["lava bar dok", "ash cloud fum", "the crater gix opened"]
    others = [replace(each, answers=Answers(complete=True)) for each in stories(3000)]
    profile = built(trained(others + [example(text, text, True) for text in texts]))
    assert all(matches(profile, f"{text} today") for text in texts)
    assert not any(matches(profile, each.document) for each in stories(200, seed=1))
