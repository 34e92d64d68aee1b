import json

import pytest

from streamer.settings import Settings
from streamer.web.routes.labels import AnswerEffect, LabelPage
from tests.web.running_app import HISTORY, changed, running_app


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    settings = Settings(data_dir=tmp_path_factory.mktemp("data"), listen="127.0.0.1:0")
    with running_app(changed(settings)) as app:
        app.learn([label | {"by": "history"} for label in HISTORY])
        yield app


def answer(app, **label):
    effect = app.post("answers", label)
    AnswerEffect.model_validate(effect, extra="forbid")
    return effect


def test_an_answer_says_what_changed_and_can_be_undone_alone(app):
    label = {"id": "drill", "text": "smoke drill", "profile": "fire"}
    first = answer(app, **label, match=False, by="ana")
    [effect] = first["profiles"]
    assert (effect["before"]["match"], effect["after"]["match"]) == (True, False)
    assert f"now scores {effect['after']['score']:.2f}" in first["summary"]
    again = answer(app, id="drill", profile="fire", match=False, by="ana")
    assert again["summary"].startswith("Nothing changed: this answer already stood.")
    late = answer(app, **label, match=True, by="cy", at="2020-01-01T00:00:00Z")
    assert "a later label overrules this one" in late["summary"]

    second = answer(app, **label, match=True, by="ben")
    assert app.command("retract", **second["label"]) == {"retracted": 1}
    [standing] = app.get("labels", ids="drill", profile="fire")["labels"]
    assert (standing["by"], standing["match"]) == ("ana", False)
    assert app.post("score", {"text": "smoke drill"})["labels"] == []


def test_an_answer_says_why_nothing_was_learned(app):
    assert answer(app, id="unseen", labels=[])["outcome"] == "waiting"
    answer(app, id="ash", text="ash cloud", profile="ash", match=True)
    app.command("set_options", profile="ash", retired=True)
    assert "ash is retired" in answer(app, text="ash", profile="ash", match=True)["summary"]


def test_pages_and_the_export_hold_every_label_once(app):
    ids, query = [], {"by": "history", "limit": 5}
    while query.get("after", True):
        page = LabelPage.model_validate(app.get("labels", **query), extra="forbid")
        ids += [label.id for label in page.labels]
        query["after"] = page.next
    assert ids == [label["id"] for label in reversed(HISTORY)]
    lines = app.http.get("/v1/labels/export", params={"by": "history"}).text.splitlines()
    assert [json.loads(line)["labels"] for line in lines] == [each["labels"] for each in HISTORY]
    found = app.get("labels", search="TAXI smoke")["labels"]
    assert [label["id"] for label in found] == ["smoke-taxi"]
    assert app.http.get("/v1/labels/export", params={"profile": "fier"}).status_code == 404


def test_a_listed_label_says_what_overrules_it(serve):
    app = serve()

    def overruled(id, **query):
        rows = app.get("labels", ids=id, **query)["labels"]
        return [row.get("overruled") for row in rows]

    app.learn(
        [
            {"id": "a", "text": "one", "labels": ["fire", "birds"], "by": "ann"},
            {"id": "b", "text": "two", "profile": "fire", "match": True},
            {"id": "c", "text": "three", "labels": []},
        ]
    )
    app.learn(
        [
            {"id": "a", "profile": "fire", "match": False},
            {"id": "b", "profile": "birds", "match": True},
            {"id": "d", "text": "three", "profile": "fire", "match": True, "by": "bo"},
        ]
    )
    assert (overruled("a"), overruled("b")) == ([None, {"fire": "label"}], [None, None])
    assert (overruled("c"), overruled("d")) == ([{"fire": "text"}], [None])
    assert overruled("c", profile="birds") == [None]
    app.command("set_group", name="queue", all=True)
    assert overruled("b") == [None, {"fire": "group"}]
    app.command("remove_group", name="queue")
    assert overruled("b") == [None, None]
    assert app.get("labels", limit=1)["authors"] == ["ann", "bo"]
