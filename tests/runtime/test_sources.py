"""The learner need not read the feed to learn from it."""

from streamer.log.open import open_log
from streamer.protocol.commands import Settle
from streamer.runtime.learner.sampling import SamplingReader
from streamer.values.document import Document
from streamer.values.label import Label
from tests.log.reading import changed, numbered, numbers, read_all


def test_a_label_with_a_source_needs_no_feed(log_settings, start_daemon):
    settings = changed(changed(log_settings, "learner", feed="sample"), "kafka", partitions=1)
    daemon, feed = start_daemon(settings), settings.topics.documents
    daemon.client.send_documents([Document(f"d{n}", f"a gull, number {n}") for n in range(3000)])
    record = read_all(daemon.log, feed)[2990]
    labels = [
        Label("d2990", ("bird",), source=record[:3]),
        Label("another", ("bird",), source=record[:3]),
        Label("d2991", ("bird",), source=(settings.state_topic, 0, 0)),
        Label("gone", ("bird",), document=Document("gone", "a goose"), source=(feed, 0, 10**9)),
    ]
    daemon.client.send_labels(labels, "batch")
    outcome = daemon.client.ask(Settle(batch="batch"))
    assert (outcome["applied"], outcome["waiting"], outcome["refused"]) == (2, 2, 0)
    assert daemon.snapshot().profiles["bird"].positives == 2


def test_the_sample_is_whole_for_a_slow_feed_and_bounded_for_a_fast_one(embedded_settings):
    log, now = open_log(embedded_settings), 0
    reader = SamplingReader(log, ["documents"], {}, lambda: now)
    log.writer().write(numbered("documents", 30))
    assert numbers(reader.poll(500, 0)) == list(range(30))
    log.writer().write(numbered("documents", 20_000, first=30))
    assert reader.poll(500, 0) == []
    runs = []
    for now in range(1, 60):  # noqa: B007
        runs.append(numbers(reader.poll(500, 0)))
    assert max(map(len, runs)) == 50
    assert {number // 5000 for run in runs for number in run} == {0, 1, 2, 3, 4}
    assert runs[-1] == []
    log.close()
