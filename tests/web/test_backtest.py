import json

from streamer.formats.records.headers import RESCORE
from streamer.values.records import Message
from tests.web.running_app import BIRDS

DOCUMENTS = [
    {"id": "a", "text": "=geese on the runway"},
    {"id": "b", "text": "a swan on the runway"},
    {"id": "c", "text": "more geese"},
]


def test_the_feed_is_backtested_exported_and_counted(app):
    app.learn()
    app.publish(*DOCUMENTS)
    version = app.profile(BIRDS)["version"]

    def get(route, **query):
        return app.http.get(f"/v1/{route}", params={"profile": BIRDS, **query})

    def rows(**query):
        return [(row["id"], row.get("change")) for row in get("backtest", **query).json()["rows"]]

    swan = {"command": "add_rule", "text": "swan"}
    assert rows() == [("a", None), ("c", None)]
    assert rows(limit=1) == [("a", None)]
    assert rows(latest=1) == [("c", None)]
    assert rows(until="1h") == []
    assert rows(edit=json.dumps(swan)) == [("b", "gained")]
    assert app.profile(BIRDS)["version"] == version
    assert get("backtest", edit="swan").json()["reason"] == "bad_command"
    assert get("backtest", since="soon").json()["reason"] == "bad_time"

    app.command("add_rule", profile=BIRDS, text="swan")
    assert rows(baseline=version) == [("b", "gained")]
    assert rows(version=version) == [("b", "lost")]
    lines = get("backtest/export", carry="text").text.splitlines()
    assert len(lines) == 4
    assert lines[1].endswith(",'=geese on the runway,,'=geese on the runway")
    periods = get("trend", by="month").json()["periods"]
    assert sum(period["matches"] for period in periods) == 3
    assert version + 1 in periods[-1]["versions"]
    assert app.get("status/periods")["all"]["matches"] == 2


def test_a_half_life_calls_for_a_rebuild(app):
    for at, yes, no, count in [("2023", "jam", "reset", 10), ("2025", "reset", "jam", 5)]:
        for n in range(count):
            for text, labels in [(yes, ["urgent"]), (no, [])]:
                label = {"id": f"{at}{text}{n}", "text": text, "labels": labels}
                app.post("labels", label | {"at": f"{at}-01-01T00:00:00Z"})
    app.command("settle")
    for half_life, expected in [(30 * 86400, ["urgent"]), (0, [])]:
        app.command("set_options", profile="urgent", half_life=half_life)
        app.command("settle")
        assert app.post("score", {"text": "reset today"})["labels"] == expected


def test_the_feed_does_not_show_rescored_documents(app):
    score = json.dumps(app.post("score", {"id": "old", "text": "geese"})).encode()
    writer = app.daemon.log.writer()
    writer.write([Message(app.daemon.settings.topics.scores, b"old", score, [(RESCORE, b"1")])])
    app.publish({"id": "new", "text": "geese"})
    assert [each["score"]["id"] for each in app.http.get("/v1/scores").json()["scores"]] == ["new"]


def test_a_bar_lists_documents_whose_own_time_is_ahead_of_their_arrival(serve):
    app = serve(input={"time_field": "time"})
    app.learn()
    app.publish({"id": "ahead", "text": "geese", "time": "2099-01-05T10:00:00Z"})
    [bar] = app.get("trend", profile=BIRDS)["periods"]
    listed = app.get("backtest", profile=BIRDS, since=bar["since"], until=bar["until"])
    assert (bar["matches"], [row["id"] for row in listed["rows"]]) == (1, ["ahead"])
