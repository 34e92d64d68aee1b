import pytest

from streamer import BadInput, Model


def model_with(*rules):
    model = Model()
    listed = [{"text": rule, "weight": 8} for rule in rules]
    model.import_rules({"schema": 1, "profiles": [{"name": "p", "rules": listed}]})
    model.import_glossary("short,long\nRWY,runway\nACFT,aircraft\n")
    return model


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("happy", "HAPPIER, no: Happy"),
        ('"bird strike"', "bird\n strikes"),
        ("runway", "RWY"),
        ('"runway incursion"', "RWY INCURSION"),
        ("cafe", "çafé"),
        ("(smoke OR fumes) AND NOT drill", "fumes"),
        ("NUMBER OF 4 DIGITS", "2700"),
    ],
)
def test_the_passage_holds_the_words_that_fired_as_they_were_written(rule, words):
    decoys = "bird ACFT unhappy happen 12 " * 30
    [row] = model_with(rule).backtest("p", [f"{decoys}and {words} then {decoys}"])["rows"]
    assert " ".join(words.split()) in row["passage"]
    assert row["passage"][0] == row["passage"][-1] == "…"
    assert len(row["passage"]) < 200


def test_matches_follow_answers_and_learned_answers_give_no_precision():
    model = model_with("smoke")
    answers = {"smoke alarm test": False, "smoke and flames": True, "flames": True}
    model.learn({"text": text, "profile": "p", "match": match} for text, match in answers.items())
    result = model.backtest("p", [*answers, "smoke"])
    assert [row["passage"] for row in result["rows"]] == ["smoke and flames", "flames", "smoke"]
    assert (result["current"]["precision"], result["current"]["recall"]) == (None, None)

    result = model.backtest("p", [*answers, "smoke"], [{"command": "ban_term", "term": "smoke"}])
    assert [(row["passage"], row["change"]) for row in result["rows"]] == [("smoke", "lost")]
    assert model.score("smoke")["labels"] == ["p"]
    with pytest.raises(BadInput, match="no known `command`"):
        model.backtest("p", [], [{"command": "freeze"}])


def test_a_trend_has_calendar_periods_in_utc_and_outlasts_wrong_dates():
    times = ["2024-02-29T23:30:00-01:00", "2023-12-31", "0001-01-01", "9999-12-31", None]
    documents = [{"text": "smoke", "time": time} for time in times]
    result = model_with("smoke").trend("p", documents, "month")
    assert [(period["period"], period["matches"]) for period in result["periods"]] == [
        *[("0001-01", 1), ("2023-12", 1), ("2024-01", 0)],
        *[("2024-02", 0), ("2024-03", 1), ("9999-12", 1)],
    ]
    assert result["undated"] == 1
