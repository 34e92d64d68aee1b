from contextlib import closing

from hypothesis import given
from hypothesis import strategies as st

from streamer.abbreviations.glossary import Entry, Glossary
from streamer.log.open import open_log
from streamer.protocol import by_id
from streamer.scoring.scorer import Scorer
from streamer.settings.http import HttpSettings
from streamer.settings.scoring import ScoringSettings
from streamer.values.document import Document
from streamer.values.records import Message
from streamer.web.recent_scores import RecentScores
from streamer.web.score_messages import original_document
from tests.web.running_app import BIRDS

LONG_FORMS = {"rwy": "runway", "str": "straße entlang", "a/c": "aircraft", "long": "l", "ул": "𝒰"}
GLOSSARY = Glossary(1, {short: Entry(short, long) for short, long in LONG_FORMS.items()})
SCORER = Scorer([], GLOSSARY, ScoringSettings())
SHORTS = st.sampled_from(
    [case(s) for s in LONG_FORMS for case in (str.lower, str.upper, str.title)]
)
TEXTS = st.lists(SHORTS | st.text(max_size=4)).map(" ".join)


@given(TEXTS, TEXTS)
def test_the_original_is_recovered_from_its_score(text, title):
    document = Document("d", f"{text} STR", title)
    [score] = SCORER.score([document])
    assert score["expansions"]
    assert original_document(score) == document


def test_the_feed_is_newest_first_with_the_matched_words(trained):
    text = "🐦🐦 GS on the RWY"
    trained.publish({"id": "first", "text": "old text"})
    trained.publish({"id": "second", "text": text, "title": "RWY"})
    newest, older = trained.get("scores", limit=2)["scores"]
    assert newest["document"] == {"id": "second", "text": text, "title": "RWY"}
    assert [text[span["start"] : span["end"]] for span in newest["spans"]] == ["GS"]
    assert (older["score"]["id"], older["spans"]) == ("first", [])
    for query in ({"profile": BIRDS}, {"containing": "gs on"}, {"containing": "geese ON"}):
        assert [e["score"]["id"] for e in trained.get("scores", **query)["scores"]] == ["second"]


def test_what_is_not_a_score_is_passed_over(trained):
    junk = [None, b"{", b"[]", b"{}", b'{"schema": 1, "id": [], "labels": []}']
    junk += [
        b'{"schema": 2, "id": "x", "labels": [], "glossary_version": 1}',
        b'{"schema": 1, "id": "x", "labels": [], "matches": 3}',
    ]
    before = trained.get("scores")
    with closing(trained.daemon.log.writer()) as writer:
        writer.write([Message("scores", None, value) for value in junk])
    assert trained.get("scores") == before


def test_a_score_that_lost_its_text_is_shown_without_it(serve):
    app = serve(embedded={"max_message_bytes": 2000})
    app.command("edit_glossary", action="set", shorts=["RWY"], long="runway")
    app.publish({"id": "long", "text": "RWY " * 400})
    [entry] = app.get("scores")["scores"]
    assert entry["document"] is None
    assert "expanded_text" in entry["score"]["omitted"]


def test_only_the_tail_is_held(log_settings):
    topic = log_settings.topics.scores
    with closing(open_log(log_settings)) as log, closing(log.writer()) as writer:
        log.prepare(log_settings.all_topics())

        def write(values):
            writer.write([Message(topic, b"key", value) for value in values])

        limits = HttpSettings(recent_scores=10, recent_scores_bytes=1000)
        with closing(RecentScores(log, topic, limits)) as recent:
            assert recent.latest(2) == []
            write([b"%d" % n for n in range(500)])
            assert 0 < len(recent.latest(2)) <= 2
            assert [record.value for record in recent.latest()[:3]] == [b"499", b"498", b"497"]
            write([b"more"] * 8)
            assert len(recent.latest()) == 10
            write([b"x" * 400] * 3)
            assert [len(record.value) for record in recent.latest()] == [400, 400]


def test_the_feed_is_searched_by_words_and_read_in_pages(app):
    app.publish(*({"id": f"d{n}", "text": f"row {n}: Smoke in the  cabin"} for n in range(7)))

    def ids(**query):
        return [entry["score"]["id"] for entry in app.get("scores", **query)["scores"]]

    assert ids(search="CABIN 3: smoke") == ids(search='"3: smoke" "the cabin"') == ["d3"]
    assert ids(search='"cabin smoke"') == ids(containing="cabin smoke") == []
    pages = [app.get("scores", limit=3)]
    while older := pages[-1]["older"]:
        pages.append(app.get("scores", limit=3, before=older))
    assert [len(page["scores"]) for page in pages] == [3, 3, 1]
    assert [entry["score"]["id"] for page in pages for entry in page["scores"]] == ids()


def test_a_score_is_found_by_id_beyond_the_recent_ones(serve, monkeypatch):
    monkeypatch.setattr(by_id, "_FIRST_RECORDS", 3)
    app = serve(http={"recent_scores": 5})
    app.learn()
    app.publish({"id": "é/1", "text": "coffee"})
    app.publish({"id": "é/1", "text": "geese"})
    app.publish({"id": "quoting", "text": "é/1"})
    for n in range(20):
        app.publish({"id": f"d{n}", "text": "tea"})
    [found] = app.get("scores", id="é/1")["scores"]
    assert (found["document"]["text"], found["score"]["labels"]) == ("geese", [BIRDS])
    assert app.get("scores", id="absent")["scores"] == []
    assert by_id.latest_document(app.daemon.log, app.daemon.settings, "é/1").text == "geese"


def test_an_unknown_parameter_is_refused_with_the_known_ones(app):
    reply = app.http.get("/v1/scores", params={"ids": "7"})
    assert (reply.status_code, reply.json()["reason"]) == (422, "bad_parameter")
    assert "'ids'. It takes profile," in reply.json()["detail"]
