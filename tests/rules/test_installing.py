from dataclasses import replace

import pytest

from streamer.rules.compare import compare
from streamer.rules.edits import apply_edit, edit_warnings
from streamer.rules.export import (
    export_profiles,
    profile_from_json,
    profile_to_json,
)
from streamer.rules.export_file import import_profiles
from streamer.rules.freezing import frozen, paused, resumed
from streamer.rules.installing import imported, replacement_warnings, rolled_back
from streamer.rules.merging import merge
from streamer.settings.rules import RuleSettings
from streamer.values.edits import AddRule, MarkRule, SetOptions
from streamer.values.profile import Profile

PLAIN = Profile("p")
STRICT = apply_edit(PLAIN, SetOptions(profile="p", threshold=0.8))


@pytest.mark.parametrize(
    ("exported", "field", "control", "chosen"),
    [
        (PLAIN, 0.5, None, None),
        (PLAIN, 0.7, None, 0.7),
        (PLAIN, 0.5, 0.7, 0.7),
        (STRICT, 0.7, 0.8, 0.7),
        (STRICT, 0.8, 0.7, 0.7),
        (STRICT, 0.8, 0.8, 0.8),
    ],
)
def test_whichever_threshold_of_an_export_was_edited_holds(exported, field, control, chosen):
    export = export_profiles([exported])
    export["profiles"][0]["threshold"] = field
    export["profiles"][0]["controls"]["threshold"] = control
    profile = imported(import_profiles(export)[0], exported, True, RuleSettings())
    assert (profile.controls.threshold, profile.threshold) == (chosen, chosen or 0.5)


def test_a_veto_survives_a_change_of_method_a_restart_and_a_change_back():
    before = apply_edit(STRICT, AddRule(profile="p", text="drill", weight=-6))
    hybrid = apply_edit(before, SetOptions(profile="p", method="hybrid"))
    assert "no effect until it is weighted again" in edit_warnings(before, hybrid)[0]
    stored = profile_from_json(profile_to_json(hybrid))
    after = apply_edit(stored, SetOptions(profile="p", method="weighted"))
    assert (after.rules, after.threshold) == (before.rules, 0.8)


def test_a_disabled_rule_of_a_person_comes_back_pinned_after_an_export():
    before = apply_edit(PLAIN, AddRule(profile="p", text="soot", weight=4))
    marks = {
        m: MarkRule(profile="p", rule=before.rules[0].id, mark=m) for m in ("disable", "enable")
    }
    [disabled] = import_profiles(export_profiles([apply_edit(before, marks["disable"])]))
    enabled = apply_edit(disabled, marks["enable"])
    assert apply_edit(enabled, marks["enable"]) == enabled == before


def test_a_rollback_neither_retires_nor_revives():
    retired = replace(PLAIN, controls=replace(PLAIN.controls, retired=True))
    assert not rolled_back(retired, PLAIN, freeze=True).controls.retired
    assert rolled_back(PLAIN, retired, freeze=True).controls.retired


@pytest.mark.parametrize("before", [PLAIN, frozen(PLAIN), frozen(PLAIN, "import")])
def test_resuming_undoes_only_the_pause(before):
    assert resumed(paused(before)) == before
    assert resumed(frozen(paused(before))).controls.frozen


@pytest.mark.parametrize(
    ("option", "named"),
    [
        ({"half_life": 86400}, "the half-life 1d"),
        ({"rules_only": True}, "rules only"),
        ({"negations": False}, "no negations"),
        ({"method": "hybrid"}, "the method hybrid"),
        ({"precision": 0.9}, "the precision 0.9"),
        ({"threshold": 0}, "the threshold 0"),
    ],
)
def test_a_rollback_a_merge_and_a_comparison_name_each_option_that_is_lost(option, named):
    chosen = apply_edit(Profile("q"), SetOptions(profile="q", **option))
    assert named in replacement_warnings(Profile("q"), chosen)[0]
    assert named in merge({"p": PLAIN, "q": chosen}, ["q"], "p", 100).warnings[0]
    assert option.keys() <= compare(Profile("q"), chosen)["options"].keys()
    assert not merge({"p": PLAIN, "q": chosen}, ["p"], "q", 100).warnings
