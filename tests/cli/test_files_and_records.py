"""What `learn` and `check` say of the files and records that they are given."""

import json
from contextlib import closing

import pytest

from streamer.log.open import open_log
from streamer.values.records import Message
from tests.fixtures.registry import FakeRegistry
from tests.runtime.site import changed

ROWS = "Body,Queue\nx,billing\ny,billing\nz,access\n"
COLUMNS = ("--text-column", "Body", "--label-column", "Queue")


def test_a_dry_run_shows_rows_columns_and_counts_and_stores_nothing(cli):
    file = cli.file("a.csv", ROWS)
    assert [
        line.split() for line in cli("learn", file, *COLUMNS, "--dry-run").stdout.splitlines()
    ] == [
        f"{file}: 3 rows; text from `Body`, labels from `Queue`".split(),
        ["2", "profiles:"],
        ["2", "yes", "1", "no", "billing"],
        ["1", "yes", "2", "no", "access"],
    ]
    assert "3 documents" in cli("learn", "--unlabelled", file, *COLUMNS, "--dry-run").stdout
    assert not cli.settings.data_dir.exists()


def test_an_empty_label_cell_stops_learn_before_any_file_is_sent(cli):
    good, half = cli.file("a.csv", "text,label\nx,a\n"), cli.file("b.csv", "text,label\ny,a\nz,\n")
    assert "b.csv: line 3" in cli("learn", good, half, status=1).stderr
    assert not cli.settings.data_dir.exists()
    for flag, no in (("--skip-unlabelled", 0), ("--empty-means-no", 1)):
        assert cli.json("learn", half, flag, "--dry-run")["profiles"] == {"a": {"yes": 1, "no": no}}


def test_ids_that_start_again_in_another_file_are_pointed_out_and_can_be_ignored(cli):
    files = [cli.file(f"{text}.csv", f"id,text,label\n1,{text},a\n") for text in ("may", "june")]
    [warning] = cli.json("learn", *files, "--dry-run")["warnings"]
    assert "--id-column ''" in warning
    shown = cli.json("learn", *files, "--dry-run", "--id-column", "")
    assert (shown["warnings"], shown["files"][0]["columns"].keys()) == ([], {"text", "labels"})


def test_a_list_that_a_later_row_replaces_is_not_counted(cli):
    file = cli.file("a.jsonl", [{"id": 1, "labels": names} for names in (["a"], ["a", "b"])])
    once = {"yes": 1, "no": 0}
    assert cli.json("learn", file, "--dry-run")["profiles"] == {"a": once, "b": once}


def test_learn_shows_the_same_first_and_reports_a_bad_row_once(served):
    rows = [{"text": "previewed", "cats": {"previewed": 1}}, {"text": 7, "labels": []}]
    result = served("learn", served.file("previewed.jsonl", rows), status=1)
    assert result.stderr.index("1 yes") < result.stderr.index("line 2: skipped")
    assert result.stderr.count("line 2: skipped") == 1
    assert result.stdout.startswith("1 applied")


@pytest.mark.parametrize(
    ("labels", "warning"),
    [
        (range(200), "200 of 200 profiles have one example each"),
        ([0, 1, 1], "--label-columns"),
        (["my card was charged twice for one order"], "swapped"),
        (["a", "b", 1], None),
    ],
)
def test_labels_that_look_like_a_mistake_get_a_warning(cli, labels, warning):
    file = cli.file("a.jsonl", [{"text": f"t{n}", "label": name} for n, name in enumerate(labels)])
    warnings = cli.json("learn", file, "--dry-run")["warnings"]
    assert [warning in each for each in warnings] == ([True] if warning else [])


def test_check_suggests_cleaning_until_it_is_set(embedded_settings, commands_for):
    mail = "<p>It broke.</p><p>Regards,<br>Ann</p>"
    with closing(open_log(embedded_settings)) as log, closing(log.writer()) as writer:
        log.prepare(embedded_settings.all_topics())
        writer.write([Message("documents", None, json.dumps({"text": mail}).encode())])
    assert (
        'input.clean = ["html", "replies", "signature"]'
        in commands_for(embedded_settings)("check").stdout
    )
    cleaning = changed(embedded_settings, input={"clean": ["html", "signature"]})
    shown = commands_for(cleaning)("check").stdout
    assert "text='It broke.'" in shown
    assert "input.clean" not in shown


def test_check_tries_the_registry(embedded_settings, commands_for):
    with closing(FakeRegistry()) as registry:
        cli = commands_for(changed(embedded_settings, input={"registry_url": registry.url}))
        assert f"ok     schemas: from {registry.url}" in cli("check").stdout
        registry.failure = (401, b"")
        assert "FAILED schemas" in cli("check", status=1).stdout
