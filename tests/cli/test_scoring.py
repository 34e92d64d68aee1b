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
