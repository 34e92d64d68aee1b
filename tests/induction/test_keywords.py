"""Keywords and a description start a profile, and answers refine it."""

from dataclasses import replace

import orjson
import pytest

from streamer.errors import BadInput
from streamer.rules.export import (
    export_profiles,
    profile_from_json,
    profile_to_json,
)
from streamer.rules.export_file import import_profiles
from streamer.rules.keywords import with_keywords
from streamer.values.profile import Condition, Profile
from tests.induction.stories import accuracy, example, matches, stories, taught, trained

STARTED = with_keywords(Profile("fire"), ["Smoke", " burning  smell", "", "smoke"])
both_methods = pytest.mark.parametrize("method", ["weighted", "hybrid"])


def test_one_keyword_matches_at_once():
    assert STARTED.status == "active"
    assert matches(STARTED, "smoking")
    assert matches(STARTED, "a burning smell")
    assert not matches(STARTED, "a smell of burning")


def test_it_takes_two_words_of_a_description():
    profile = with_keywords(Profile("fire"), description="Reports of smoke or fumes in the cabin")
    assert matches(profile, "fumes in a cabin")
    assert not matches(profile, "reports of the cabin")


@pytest.mark.parametrize(
    ("keywords", "description"),
    [(["!!"], ""), (["a" * 300], ""), (map(str, range(60)), ""), ([], "of the"), ([], "ab " * 400)],
)
def test_what_cannot_start_a_profile_is_refused(keywords, description):
    with pytest.raises(BadInput, match=r"keyword|description"):
        with_keywords(Profile("fire"), keywords, description)


def test_keywords_are_stored_and_exported():
    profile = with_keywords(STARTED, ["smoke"], "cabin fumes")
    assert profile_from_json(profile_to_json(profile)) == profile
    assert import_profiles(export_profiles([profile])) == [profile]


@both_methods
@pytest.mark.parametrize("answers", [[], [True], [False], [False] * 30, [True, False] * 5])
def test_answers_about_other_texts_leave_keywords_matching(method, answers):
    trainer = trained([], method=method)
    profile = trainer.rebuild(STARTED)
    for n, match in enumerate(answers):
        profile = taught(trainer, profile, example(n, f"{'lava' if match else 'calm'} w{n}", match))
    for each in profile, trainer.rebuild(profile):
        assert matches(each, "burning smell")
        assert not matches(each, "something else")


@both_methods
def test_answers_refine_keywords_and_never_remove_them(method):
    started = with_keywords(Profile("fire"), ["smoke", "drill"])
    profile = trained(stories(400), method=method).rebuild(started)
    assert accuracy(profile, stories(200, seed=1)) > 0.85
    assert not matches(profile, "drill")
    weights = {rule.id: rule.weight for rule in profile.rules}
    assert all(weights[rule.id] > 0 for rule in started.rules)


def test_a_ban_outranks_a_keyword():
    banned = replace(STARTED, controls=replace(STARTED.controls, banned=(Condition("smoke"),)))
    assert not matches(trained([]).rebuild(banned), "smoke")


def test_refined_keywords_can_be_stored():
    profile = trained(stories(60)).rebuild(STARTED)
    assert profile_from_json(orjson.loads(orjson.dumps(profile_to_json(profile)))) == profile
