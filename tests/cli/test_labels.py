import csv
import io

import pytest

from streamer.errors import Unavailable


def listed(served, *conditions):
    return served.json("labels", "list", *conditions)["labels"]


@pytest.mark.parametrize("file", ["labels.csv", "labels.jsonl"])
def test_learn_reads_an_export_back(served, file):
    name, by = f"=a, b; {file}", f"@{file}"
    rows = [
        {"id": f"-{file}", "title": "+1", "text": '=SUM(1)\n"so"', "labels": [name]},
        {"id": f"b{file}", "text": "'=kept", "labels": []},
        {"id": f"b{file}", "profile": name, "match": None},
        {"id": f"c{file}", "text": "née", "profile": name, "match": False},
    ]
    served("learn", served.file("rows.jsonl", rows), "--by", by)
    before, path = listed(served, "--by", by), served.folder / file
    served("labels", "export", "--by", by, "--since", "1h", "-o", path)
    assert listed(served, "--by", by, "--until", "2001-01-01") == []
    if file.endswith("csv"):
        cells = [cell for row in csv.reader(io.StringIO(path.read_text())) for cell in row]
        assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]
    assert "Would retract 4 labels" in served("retract", "--by", by, "--dry-run").stdout
    assert "Retracted 4 labels" in served("retract", "--by", by).stdout
    assert listed(served, "--by", by) == []
    served("learn", path)
    assert sorted(listed(served, "--by", by), key=str) == sorted(before, key=str)
    served("retract", "--by", by)
    served("rules", "delete", name, "--yes")


def test_rename_merge_and_delete(served, teach):
    first, second = teach("first part"), teach("second part")
    served("rules", "add", second, "soot")
    served("rules", "rename", first, "renamed")
    assert "already a profile" in served("rules", "rename", "renamed", second, status=1).stderr
    served("rules", "merge", "renamed", second, "--into", "whole")
    [whole] = served.json("rules", "list", "whole")["profiles"]
    assert whole["positives"] == 24
    assert {"smoke", "soot"} <= {rule["text"] for rule in whole["rules"]}
    causes = [each["cause"] for each in served.json("rules", "versions", "whole")["versions"]]
    assert {"created", "renamed from first part"} <= set(causes)
    assert any(cause.startswith(second) and cause.endswith("add rule") for cause in causes)

    late = {"id": "late", "text": "smoke again", "profile": first, "match": True}
    served("learn", served.file("late.jsonl", [late]))
    assert listed(served, "--profile", "whole")[0]["id"] == "late"
    assert "whole: yes" in served("labels", "list", "--search", "smoke again").stdout

    parts = served.file("parts.csv", f"text,{first},{second}\nsmoke there,yes,no\n")
    columns = ["--label-columns", f"{first},{second}"]
    assert served.json("backtest", "whole", parts, *columns)["current"]["precision"] == 1
    assert served.json("evaluate", parts, *columns)["micro"]["f1"] == 1
    assert "It is now 'whole'" in served("backtest", first, status=1).stderr

    assert "49 documents" in served("rules", "delete", "whole", status=1).stderr
    served("rules", "delete", "whole", "--yes")
    served("labels", "list", "--profile", "whole", status=1)


def test_what_puts_a_decision_at_risk_says_so(served, teach):
    name = teach()
    version = served.json("rules", "list", name)["profiles"][0]["version"]
    served("rules", "add", name, "soot")
    assert "left with no rules" in served("rules", "rollback", name, 1, "--dry-run").stderr
    assert "pinned rule `soot`" in served("rules", "rollback", name, version, "--dry-run").stderr
    assert "soot" in served("rules", "list", name).stdout
    served("rules", "rollback", name, version)
    assert f"{name} was frozen by a rollback" in served("rules", "unfreeze", name).stderr


def test_an_export_that_fails_midway_leaves_the_earlier_one(served, teach, monkeypatch):
    def first_label_only(ask, selection):
        yield ask(selection)["labels"][0]
        raise Unavailable("no_progress", "The learner has stopped.")

    teach()
    monkeypatch.setattr("streamer.cli.teaching.labels.all_labels", first_label_only)
    earlier = served.file("nightly.jsonl", "earlier")
    served("labels", "export", "-o", earlier, status=1)
    assert earlier.read_text() == "earlier"
