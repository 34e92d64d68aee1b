"""A mistyped --data-dir is named as the cause, and is not created."""

import pytest


@pytest.mark.parametrize(
    "line",
    [
        "labels list",
        "labels list --suspect",
        "rules list",
        "status",
        "rules import --dry-run RULES",
        "score DOCUMENTS",
        "explain smoke",
    ],
)
def test_a_command_that_only_reads_creates_nothing(cli, line):
    files = {
        "RULES": cli.file("rules.json", '{"schema": 2, "profiles": [{"name": "a", "rules": []}]}'),
        "DOCUMENTS": cli.file("documents.jsonl", [{"text": "smoke"}]),
    }
    result = cli(*(files.get(word, word) for word in line.split()))
    assert "--dry-run" in line or str(cli.settings.data_dir) in result.stderr
    assert not cli.settings.data_dir.exists()


@pytest.mark.parametrize(
    "line",
    [
        "erase --id r-1 --yes",
        "retract --by ann",
        "rules ban fire smoke",
        "rules delete fire",
        "rules versions fire",
        "rescore --since 1d",
    ],
)
def test_a_command_that_needs_stored_data_fails(cli, line):
    assert f"no log in {cli.settings.data_dir}" in cli(*line.split(), status=1).stderr
    assert not cli.settings.data_dir.exists()


@pytest.mark.parametrize(
    "line", ["labels export -o", "rules export -o", "abbreviations export -o", "model export"]
)
def test_an_earlier_export_is_not_replaced_by_an_empty_one(cli, line):
    earlier = cli.file("export.json", "earlier")
    assert "no log in" in cli(*line.split(), earlier, status=1).stderr
    assert earlier.read_text() == "earlier"
    assert not cli.settings.data_dir.exists()
