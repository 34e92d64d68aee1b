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
        return {item["document"]["id"] for item in items if not item["audit"]}

    ana, bo = ranked("ana"), ranked("bo")
    assert min(len(ana), len(bo)) >= 5
    assert not ana & bo
    assert not ranked("ana") & bo


def test_reviewers_on_different_replicas_start_at_other_documents(kafka_settings, serve):
    first, second = serve(kafka_settings), serve(kafka_settings)
    first.learn()
    first.publish(*({"id": f"d{n}", "text": f"geese {'x' * n} {'y' * n}"} for n in range(1, 15)))
    until(lambda: second.get("status")["profiles"])

    def ranked(app, reviewer):
        items = app.get("review", profile=BIRDS, reviewer=reviewer, limit=14)["documents"]
        return [item["document"]["id"] for item in items if not item["audit"]]

    ana, bo = ranked(first, "ana"), ranked(second, "bo")
    assert [id for id in ana if id in bo] != [id for id in bo if id in ana]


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


def test_an_audit_of_documents_older_than_the_profile_gives_its_quality(serve):
    app = serve()
    feed = [{"id": str(n), "text": f"{'smoke' if n % 20 == 0 else 'tea'} {n}"} for n in range(1200)]
    app.http.post("/v1/documents", content=lines(feed), headers=NDJSON).raise_for_status()
    rules = {"schema": 1, "profiles": [{"name": "fire", "rules": [{"text": "smoke", "weight": 8}]}]}
    app.command("import_profiles", export=rules)
    assert app.get("quality", profile="fire")["precision"] is None

    def answer(item):
        match = int(item["document"]["id"]) % 40 == 0
        return item["document"] | {"profile": "fire", "match": match, "audit": item["audit"]}

    items = app.get("review", profile="fire", audit=True, limit=45)["documents"]
    app.learn(list(map(answer, items)))
    quality = app.get("quality", profile="fire")
    matches = [answer(item)["match"] for item in items if "smoke" in item["document"]["text"]]
    assert quality["precision"]["estimate"] == round(sum(matches) / 39, 4)
    assert app.get("status")["profiles"][0]["quality"] == quality
    assert (
        app.get("status/periods")["profiles"][0]["precision"]["low"] == quality["precision"]["low"]
    )
    series = {"kind": "profile", "name": "fire", "measure": "precision", "statistic": "answers"}
    until(lambda: app.daemon.metrics.registry.get_sample_value("streamer_quality", series) == 39)

    reasons = set()

    def has_every_kind_of_draw():
        [item] = app.get("review", profile="fire", limit=1)["documents"]
        assert bool(item["audit"]) == (item["reason"] in ("random", "audit"))
        reasons.add(item["reason"])
        return {"random", "audit"} <= reasons

    assert any(has_every_kind_of_draw() for _ in range(200))
    for query in ({"group": "fire"}, {"profile": "fire", "audit": True, "search": "tea"}):
        assert app.http.get("/v1/review", params=query).status_code == 422


def test_a_yes_for_the_right_queue_grades_the_wrong_choice_until_it_is_undone(serve):
    app = serve()
    words = {"fire": "smoke", "bird": "geese"}
    profiles = [{"name": n, "rules": [{"text": w, "weight": 8}]} for n, w in words.items()]
    app.command("import_profiles", export={"schema": 1, "profiles": profiles})
    app.command("set_group", name="queue", all=True)
    app.publish(*({"id": str(n), "text": f"smoke {n}"} for n in range(4)))
    queues = enumerate(["fire", "fire", "fire", "bird"])
    app.learn([{"id": str(n), "profile": q, "match": True, "sampled": True} for n, q in queues])

    def precisions():
        found = (
            app.get("quality", **subject) for subject in ({"group": "queue"}, {"profile": "fire"})
        )
        return [each["precision"] and each["precision"]["estimate"] for each in found]

    until(lambda: precisions() == [0.75, 0.75])
    app.command("retract", id="3")
    assert precisions() == [1, 1]
