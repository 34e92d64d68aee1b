import json


def test_scores_keep_the_order_of_the_files_and_nothing_is_stored(cli):
    first = cli.file("a.jsonl", [{"id": n, "text": "x"} for n in range(1200)])
    result = cli("score", first, cli.file("b.csv", "id,text\nlast,x\n"))
    assert [line.split('"')[5] for line in result.stdout.splitlines()] == [
        *map(str, range(1200)),
        "last",
    ]
    assert "no profiles" in result.stderr
    assert not cli.settings.data_dir.exists()


def test_a_bad_row_is_reported_and_the_others_are_scored(cli):
    result = cli("score", cli.file("a.jsonl", '{"text": "a"}\noops\n{"text": "b"}\n'), status=1)
    assert len(result.stdout.splitlines()) == 2
    assert "line 2: skipped (not_json)" in result.stderr


def test_rows_before_a_fault_of_the_whole_file_are_not_lost(cli):
    result = cli("score", cli.file("a.csv", "text\na\n"), cli.file("b.csv", "body\nb\n"), status=1)
    assert len(result.stdout.splitlines()) == 1
    assert "b.csv: No column is named `text`" in result.stderr


def test_explain_shows_the_rule_its_words_and_the_arithmetic(served, teach):
    name = teach()
    shown = served("explain", "It SMOKED", "--title", "Galley", "--profile", name).stdout
    assert f"{name} matches" in shown
    assert "smoke  [SMOKED]" in shown
    assert "logistic(" in shown


def test_evaluate_counts_right_and_wrong_and_draws(served, teach):
    name = teach()
    answers = [("smoke", "yes"), ("smoke", "no"), ("luggage", "yes"), ("luggage", "yes")]
    rows = "".join(f"{text} on flight,{name},{match}\n" for text, match in answers)
    path, plot = served.file("test.csv", f"text,profile,match\n{rows}"), served.folder / "plot.svg"
    micro = served.json("evaluate", path)["micro"]
    assert (micro["precision"], micro["recall"]) == (1 / 2, 1 / 3)
    assert "0.400" in served("evaluate", path, "--plot", plot).stdout
    assert "<svg" in plot.read_text()


def test_evaluate_without_profiles_says_so(cli):
    assert "no profiles" in cli("evaluate", cli.file("a.csv", "text,label\na,b\n"), status=1).stderr


def import_fire(cli, *words):
    rules = [{"text": word, "weight": 8} for word in words]
    export = {"schema": 1, "profiles": [{"name": "fire", "rules": rules}]}
    cli("rules", "import", cli.file("rules.json", json.dumps(export)))


def test_gates_fail_the_command_and_a_baseline_names_what_changed(cli):
    import_fire(cli, "smoke", "flames")
    cli("model", "export", old := cli.folder / "old.json")
    rows = "id,text,label\na,smoke,fire\nb,flames,fire\nc,tea,[]\n"
    test = cli.file("test.csv", rows)
    cli("evaluate", test, "--min-f1", "1", "--baseline", old)

    import_fire(cli, "smoke")
    cli("evaluate", test, "--min-precision", "1", "--min-recall", "0.5")
    assert (
        "recall of 0.5000 is under 0.6"
        in cli("evaluate", test, "--min-recall", "0.6", status=1).stderr
    )
    result = cli("evaluate", test, "--baseline", old, status=1)
    assert "b no longer matches fire: wrong" in result.stdout
    assert "from 1.0000 to 0.6667" in result.stderr

    cli(
        "learn", cli.file("learned.csv", "id,text,label\na,smoke,fire\n"), status=1
    )  # It is frozen.
    report = cli.json("evaluate", test)
    assert (report["learned"], report["in_sample"], report["micro"]["recall"]) == (1, False, 0)
    assert "show fit, not quality" in cli("evaluate", cli.folder / "learned.csv").stdout


def test_explain_gives_a_kept_documents_score_by_the_version_that_gave_it(
    embedded_settings, start_daemon, cli, until
):
    daemon = start_daemon(embedded_settings)
    import_fire(cli, "smoke")
    until(lambda: daemon.scorer().scoring)
    cli("send", cli.file("feed.jsonl", [{"id": "r-1", "text": "thick smoke"}]))
    until(lambda: "published" in cli.json("explain", "--id", "r-1"))
    import_fire(cli, "flames")

    shown = cli("explain", "--id", "r-1").stdout
    assert "it matched fire" in shown
    assert "(version 1, weighted)" in shown
    assert cli.json("explain", "--id", "r-1", "--version", "2")["labels"] == []
    assert cli.json("explain", "smoke", "--version", "1")["labels"] == ["fire"]
    assert "is not kept" in cli("explain", "smoke", "--version", "9", status=1).stderr
    assert "'r-2'" in cli("explain", "--id", "r-2", status=1).stderr
    assert "either" in cli("explain", status=1).stderr


def test_word_evidence_is_shown_until_a_profile_is_set_to_rules_only(served, teach):
    name = teach()
    for option, has_words in ("--rules-only", False), ("--no-rules-only", True):
        served("rules", "set", name, option)
        explained = served.json("explain", "smoke", "--profile", name)
        [match] = (each for each in explained["matches"] if each["profile"] == name)
        assert ("evidence" in match) == has_words
        assert ("  words  " in served("explain", "smoke", "--profile", name).stdout) == has_words
        assert ("word evidence is off" in served("rules", "list", name).stdout) != has_words
    assert match["evidence"]["words"][0]["text"] == "smoke"
