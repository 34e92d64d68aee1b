"""`status` and the metrics of matches, beside a daemon."""

from dataclasses import asdict

from streamer.protocol import status as reading
from streamer.protocol.commands import ImportProfiles, Settle
from streamer.values.document import Document
from streamer.values.edits import SetOptions
from streamer.values.estimate import Estimate, wilson
from streamer.values.label import Label

RULES = {"schema": 1, "profiles": [{"name": "fire", "rules": [{"text": "smoke", "weight": 8}]}]}


def figure(hits, trials):
    return asdict(wilson(hits, trials))


def test_the_interval_is_wilsons():
    assert wilson(8, 10) == Estimate(0.8, 0.4902, 0.9433, 10)
    assert (wilson(0, 3).low, wilson(3, 3).high, wilson(0, 0)) == (0, 1, None)


def test_status_estimates_from_random_documents_and_first_scores_only(
    log_settings, start_daemon, commands_for, until, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)  # On Kafka, a rescore keeps its checkpoint there.
    settings = log_settings
    daemon, cli = start_daemon(settings), commands_for(settings)
    client, metric = daemon.client, daemon.metrics.registry.get_sample_value
    client.ask(ImportProfiles(export=RULES))
    client.send_documents([Document(str(n), f"{'smoke' * (n < 5)} item {n}") for n in range(20)])
    until(lambda: metric("streamer_matches_total", {"profile": "fire"}) == 5)
    until(lambda: cli.json("status")["lag"]["documents"] == 0)

    # New rules would match none of them, but the labels grade what was published first.
    client.ask(SetOptions(profile="fire", threshold=1))
    cli("rescore", "--since", "1h")
    drawn = {"0": True, "1": True, "2": True, "3": False, "10": True, "11": True, "12": False}
    labels = [Label(id, None, "fire", match, sampled=True) for id, match in drawn.items()]
    client.send_labels([*labels, Label("4", None, "fire", False)])
    client.ask(Settle())
    pooled = {"kind": "all", "name": "profiles", "measure": "precision", "statistic": "estimate"}
    until(lambda: metric("streamer_quality", pooled) == 0.75)

    report = cli.json("status", "--by", "month")
    [fire] = report["profiles"]
    assert (report["lag"]["labels"], report["learner"]["active"]) == (0, True)
    assert (fire["documents"], fire["matches"], fire["match_rate"]) == (20, 5, 0.25)
    assert (fire["precision"], fire["recall"]) == (figure(3, 4), figure(3, 5))
    assert report["all"]["precision"] == fire["precision"]
    assert "75% (30%-95%, n=4)" in cli("status", "fire").stdout

    client.send_labels([Label("3", None, "fire", None)])
    client.ask(Settle())
    assert cli.json("status")["profiles"][0]["precision"] == figure(3, 3)
    until(lambda: metric("streamer_quality", pooled) == 1)

    client.ask(SetOptions(profile="fire", retired=True))
    until(lambda: metric("streamer_matches_total", {"profile": "fire"}) is None)


def test_a_busy_period_is_estimated_from_its_latest_scores(
    embedded_settings, start_daemon, cli, until, monkeypatch
):
    daemon = start_daemon(embedded_settings)
    daemon.client.ask(ImportProfiles(export=RULES))
    daemon.client.send_documents([Document(str(n), "smoke" * (n % 4 == 0)) for n in range(400)])
    until(lambda: cli.json("status")["all"]["documents"] == 400)
    monkeypatch.setattr(reading, "_SCORES_READ", 40)
    figures = cli.json("status", "--by", "month")["all"]
    assert (figures["documents"], figures["matches"], figures["estimated"]) == (400, 100, True)
