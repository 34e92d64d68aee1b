import json

import pytest


def profile(cli, name):
    return cli.json("rules", "list", name)["profiles"][0]


def rules(cli, name):
    return {rule["text"]: rule for rule in profile(cli, name)["rules"]}


def matches(cli, name, text):
    return name in cli.json("explain", text)["labels"]


def test_a_rule_is_added_disabled_released_and_pinned(served, teach):
    name = teach()
    added = served("rules", "add", name, "fumes AND NOT drill").stdout
    rule = rules(served, name)["fumes AND NOT drill"]
    assert rule["id"] in added
    assert matches(served, name, "fumes")
    served("rules", "disable", name, rule["id"])
    assert not matches(served, name, "fumes")
    assert f"disabled: {rule['id']}" in served("rules", "list", name).stdout
    served("rules", "release", name, rule["id"])
    assert profile(served, name)["controls"]["disabled"] == []
    served("rules", "pin", name, rules(served, name)["smoke"]["id"])
    served("rules", "rebuild", name)
    assert rules(served, name)["smoke"]["pinned"]


def test_a_banned_term_leaves_the_rules_and_comes_back(served, teach):
    name = teach()
    for action, present in (("ban", False), ("unban", True)):
        served("rules", action, name, "smoke")
        served("rules", "rebuild", name)
        assert any("smoke" in text for text in rules(served, name)) == present


def test_options_are_set_and_a_profile_retires_and_revives(served, teach):
    name = teach()
    served("rules", "set", name, "--threshold", "0.7", "--no-negations", "--method", "hybrid")
    changed = profile(served, name)
    assert (changed["threshold"], changed["method"]) == (0.7, "hybrid")
    assert not changed["controls"]["negations"]
    for action, status in (("retire", "retired"), ("revive", "active")):
        served("rules", action, name)
        assert profile(served, name)["status"] == status


def test_versions_are_listed_compared_and_rolled_back(served, teach):
    name = teach()
    before = profile(served, name)
    served("rules", "add", name, "fumes", "--weight", "-2")
    versions = [entry["version"] for entry in served.json("rules", "versions", name)["versions"]]
    assert versions[0] > before["version"] in versions
    assert "add rule" in served("rules", "versions", name).stdout
    assert "-2.00  fumes" in served("rules", "diff", name, before["version"]).stdout
    assert "is not kept" in served("rules", "diff", name, 999, status=1).stderr
    served("rules", "rollback", name, before["version"])
    assert "fumes" not in rules(served, name)
    assert profile(served, name)["status"] == "frozen"
    assert served.json("rules", "diff", name)["removed"][0]["text"] == "fumes"
    served("rules", "unfreeze", name)


def test_an_export_scores_the_same_on_another_log(served, teach, cli):
    name = teach()
    path = cli.folder / "rules.json"
    served("rules", "export", name, "--output", path)
    assert json.loads(served("rules", "export", name).stdout) == json.loads(path.read_text())
    assert cli("rules", "import", path).stdout == "Imported 1 profile.\n"
    here, there = (each.json("explain", "smoke")["scores"][name] for each in (served, cli))
    assert here == there > 0.5


@pytest.mark.parametrize(
    ("content", "place"),
    [
        ('{"schema": 1,\n "profiles": [,]}', "bad.json: line 2"),
        ('{"schema": 1, "profiles": [{"name": "a", "rules": 3}]}', "profiles[0]"),
    ],
)
def test_a_faulty_import_is_refused_with_its_place(cli, content, place):
    assert place in cli("rules", "import", cli.file("bad.json", content), status=1).stderr
    assert not cli.settings.data_dir.exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["list", "absent"], "no profile named 'absent'"),
        (["pin", "absent", "00000000"], "absent"),
        (["add", "absent", "smoke AND"], "olumn"),
        (["set", "absent"], "--threshold"),
        (["ban", "absent", "caf\udce9"], "not valid text"),
    ],
)
def test_a_wrong_edit_gets_plain_words(served, words, message):
    assert message in served("rules", *words, status=1).stderr


def test_a_number_must_be_one(cli):
    cli("rules", "add", "a", "smoke", "--weight", "nan", status=2)
    cli("rules", "set", "a", "--threshold", "nan", status=2)


def test_a_name_is_never_markup_or_an_escape(served, teach):
    name = teach("[/bold] :fire: \x1b[2J\x9b")
    labelled = served.file("named.jsonl", [{"text": "smoke", "labels": [name]}])
    for words in (["rules", "list"], ["explain", "smoke"], ["evaluate", labelled]):
        assert r"[/bold] :fire: \u001b[2J\u009b" in served(*words).stdout
