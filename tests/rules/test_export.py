import copy

import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamer.errors import BadInput, BadState
from streamer.rules.edits import parse_ban
from streamer.rules.export import (
    describe,
    export_profiles,
    profile_from_json,
    profile_to_json,
)
from streamer.rules.export_file import import_profiles
from streamer.values.profile import Controls, Profile
from tests.scoring.samples import matches, profile, rule, scorer

PINNED = rule('engines IN TITLE AND NOT "bird strikes"', 2.5, positives=3, negatives=1)
PROFILES = [
    Profile(
        "runway/$ 東京",
        version=9,
        rules=(PINNED, rule("NUMBER OF 12+ DIGITS AND ℃", -1.25, examples=("a", "b"))),
        threshold=0.6,
        bias=-3.5,
        controls=Controls(
            "weighted",
            0.6,
            negations=False,
            pinned=(PINNED,),
            disabled=(rule("oil TWICE"),),
            banned=(parse_ban("john smith"), parse_ban("not")),
            frozen=True,
        ),
        positives=30,
        negatives=400,
    ),
    profile("h", {"bird": 2 / 3}, method="hybrid", scheme="average", features=("bird", "engin")),
    Profile("new", warming="It needs a negative."),
]

# As 0.1.0 stored it. Later ones must go on reading this.
FIRST_STORED = b"""{"schema": 1, "terms": 1, "name": "p", "version": 2, "method": "weighted",
"threshold": 0.5, "bias": -4.0, "scheme": "split", "warming": "", "positives": 3, "negatives": 9,
"rules": [[[["title:engin", true, "engines"], ["bird strike", false, "bird strikes"],
["twice:oil", true, "oil"], ["digits:4", true, "4"]], 5.0, 3, 0, ["a"]]], "features": [],
"controls": {"method": null, "threshold": null, "negations": true, "frozen": false,
"retired": false, "pinned": [], "disabled": [], "banned": []}}"""


def through_json(value):
    return orjson.loads(orjson.dumps(value))


@pytest.mark.parametrize("original", PROFILES)
def test_a_stored_profile_comes_back_whole(original):
    loaded = profile_from_json(through_json(profile_to_json(original)))
    assert (loaded, describe(loaded)) == (original, describe(original))


def test_the_first_stored_form_keeps_its_meaning():
    loaded = profile_from_json(orjson.loads(FIRST_STORED))
    assert matches(loaded, "oil, oil 1987", title="Engine")
    assert not matches(loaded, "oil, oil 1987 bird strike", title="Engine")


def test_a_term_from_another_stemmer_follows_its_word():
    older = orjson.loads(FIRST_STORED.replace(b"title:engin", b"title:engine"))
    assert matches(profile_from_json(older), "oil, oil 1987", title="Engine")


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"schema": 4}, "unknown_schema"),
        ({"terms": 4}, "unknown_schema"),
        ({"rules": [[]]}, "damaged_state"),
        ({"controls": {}}, "damaged_state"),
    ],
)
def test_newer_or_damaged_state_is_refused(change, reason):
    with pytest.raises(BadState) as refusal:
        profile_from_json(orjson.loads(FIRST_STORED) | change)
    assert refusal.value.reason == reason


def test_an_export_imports_as_the_same_profiles():
    assert import_profiles(through_json(export_profiles(PROFILES))) == PROFILES


def test_a_file_written_from_nothing_needs_only_names_and_rules():
    entry = {"name": "p", "rules": [{"text": "bird", "weight": 6}]}
    [imported] = import_profiles({"schema": 1, "profiles": [entry]})
    assert [matches(imported, text) for text in ("birds", "geese")] == [True, False]


def with_value(path, value):
    export = inner = through_json(export_profiles(PROFILES))
    for step in path[:-1]:
        inner = inner[step]
    inner[path[-1]] = copy.deepcopy(value)
    return export


@pytest.mark.parametrize(
    ("path", "value", "fault"),
    [
        (["schema"], 3, "schema: this release reads only 1 and 2"),
        (["profiles"], {}, "profiles: expected a list"),
        (["profiles", 1], [], "profiles[1]: expected an object"),
        (["profiles", 1, "name"], "new", "profiles[2].name: an earlier profile"),
        (["profiles", 1, "treshold"], 0.5, "profiles[1].treshold: no such field"),
        (["profiles", 0, "threshold"], 1.5, "profiles[0].threshold: "),
        (["profiles", 0, "rules", 1, "text"], "a b", "profiles[0].rules[1].text: column 3"),
        (["profiles", 0, "rules", 1, "weight"], "2", "profiles[0].rules[1].weight: "),
        (["profiles", 0, "rules", 1, "weight"], float("nan"), "profiles[0].rules[1].weight: "),
        (["profiles", 1, "rules", 0, "weight"], 3, "profiles[1].rules[0].weight: under hybrid"),
        (["profiles", 0, "controls", "banned", 1], "a AND b", "profiles[0].controls.banned[1]: "),
        (
            ["profiles", 0, "rules", 1, "text"],
            'NOT "bird strike" AND engine IN TITLE',
            "profiles[0].rules[1].text: an earlier rule",
        ),
    ],
)
def test_a_malformed_export_is_refused_with_its_place(path, value, fault):
    with pytest.raises(BadInput) as refusal:
        import_profiles(with_value(path, value))
    assert refusal.value.detail.startswith(fault)


def paths(value, path=()):
    steps = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for step in steps:
        yield (*path, step)
        yield from paths(value[step], (*path, step))


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=5)
    | st.just("\ud800"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=2,
)


@settings(max_examples=400)
@given(st.sampled_from(list(paths(export_profiles(PROFILES)))), VALUES)
def test_whatever_is_imported_can_be_stored_and_scored(path, value):
    try:
        imported = import_profiles(with_value(path, value))
    except BadInput:
        return
    assert [profile_from_json(through_json(profile_to_json(p))) for p in imported] == imported
    assert len(scorer(*imported).profiles) == len(imported)
