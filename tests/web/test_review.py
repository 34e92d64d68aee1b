from streamer.web.review_sessions import Holds, Searches
from tests.fixtures.daemons import until
from tests.web.running_app import BIRDS, NDJSON, lines


def test_review_leaves_out_what_is_answered_for_this_profile(app):
    app.learn()
    app.publish(*({"id": name, "text": f"geese {name}"} for name in "abcde"))
    app.learn(
        [
            {"id": "a", "profile": BIRDS, "match": False},
            {"id": "b", "labels": ["fire"]},
            {"id": "c", "profile": "fire", "match": False},
            {"id": "d", "labels": []},
            {"id": "d", "profile": BIRDS, "match": None},
        ]
    )
    queue = app.get("review", profile=BIRDS)
    assert sorted(item["document"]["id"] for item in queue["documents"]) == ["c", "d", "e"]


def test_review_reaches_past_the_recent_scores_and_past_answered_documents(serve):
    app = serve(http={"recent_scores": 20})
    app.learn()
    app.command("edit_glossary", action="set", shorts=["TKOF"], long="takeoff")
    answered = [{"id": f"a{n}", "text": "geese", "labels": [BIRDS]} for n in range(50)]
    feed = [{"id": "oldest", "text": "a swan on TKOF"}, *answered]
    feed += [{"id": f"d{n}", "text": f"coffee {n}"} for n in range(500)]
    app.http.post("/v1/documents", content=lines(feed), headers=NDJSON).raise_for_status()
    app.learn(answered)

    [item] = until(lambda: app.get("review", profile=BIRDS, search="takeoff swan")["documents"])
    assert (item["document"]["id"], item["sampled"]) == ("oldest", False)
    assert item["source"] == {"topic": "documents", "partition": 0, "offset": 0}

    def full_queue():
        reply = app.get("review", profile=BIRDS, limit=6)
        return reply["searched"] == 551 and len(reply["documents"]) == 6 and reply["documents"]

    items = until(full_queue)
    assert not [item for item in items if item["document"]["id"].startswith("a")]
    assert [item["sampled"] for item in items] == [item["reason"] == "random" for item in items]

    app.learn([{"id": "oldest", "profile": BIRDS, "match": True}])
    assert not app.get("review", profile=BIRDS, search="takeoff swan")["documents"]
    app.learn([{"id": "oldest", "profile": BIRDS, "match": None}])
    assert app.get("review", profile=BIRDS, search="takeoff swan")["documents"]


def test_reviewers_get_other_ranked_documents(app):
    app.learn()
    app.publish(*({"id": f"d{n}", "text": f"geese {'x' * n} {'y' * n}"} for n in range(1, 41)))

    def ranked(reviewer):
        items = app.get("review", profile=BIRDS, reviewer=reviewer)["documents"]
        return {item["document"]["id"] for item in items if item["reason"] != "random"}

    ana, bo = ranked("ana"), ranked("bo")
    assert len(ana) == len(bo) == 8
    assert not ana & bo
    assert not ranked("ana") & bo


def test_a_hold_ends_with_the_next_reply_or_with_time():
    now = [0]
    holds = Holds(lambda: now[0])
    holds.give("fire", "ana", ["a"])
    holds.give("fire", "ana", ["b"])
    assert holds.of_others("fire", "bo") == {"b"}
    assert holds.of_others("fire", "ana") == holds.of_others("birds", "bo") == set()
    now[0] = 301
    assert not holds.of_others("fire", "bo")


def test_searches_in_use_are_kept_in_less_room_and_idle_ones_are_dropped():
    now, shares = [0], []
    searches = Searches(lambda: now[0])
    for profile in "abcdefghijkl" * 2:
        searches.get((profile,), shares.append)
    assert (len(shares), shares[5], shares[11]) == (12, 1, 0.5)
    now[0] = 121
    for profile in "mla":
        searches.get((profile,), shares.append)
    assert shares[12:] == [1, 1]


def test_a_document_is_found_by_its_source_in_the_feed_alone(app):
    app.learn()
    app.publish({"id": "a", "text": "ice on the wing"}, {"id": "b", "text": "POLICE met us"})
    [entry] = app.get("scores", search="ice")["scores"]
    source = entry["score"]["source"]
    assert app.get("documents", **source) == entry["document"]
    for change in ({"offset": 2}, {"offset": -1}, {"partition": 99}, {"topic": "labels"}):
        assert app.http.get("/v1/documents", params=source | change).status_code == 404
    refused = app.http.get("/v1/documents", params=source | {"offset": "x"})
    assert refused.json()["detail"] == "`offset` must be a whole number."
